//! A map whose entries outlive what they describe, since records of its work may still be on their way.

use std::{
    collections::{HashMap, VecDeque},
    hash::Hash,
};

/// Far more than a driver's queues and CUPTI's buffers hold back.
const RETIRED_LIMIT: usize = 1 << 16;

pub(super) struct Retiring<K, V> {
    pub(super) entries: HashMap<K, V>,
    retired: VecDeque<K>,
}

impl<K, V> Default for Retiring<K, V> {
    fn default() -> Self {
        Self { entries: HashMap::new(), retired: VecDeque::new() }
    }
}

impl<K: Hash + Eq, V> Retiring<K, V> {
    /// Gives the entry that has been retired for longest, once there are too many.
    pub(super) fn retire(&mut self, key: K) -> Option<V> {
        if self.entries.contains_key(&key) {
            self.retired.push_back(key);
        }
        let oldest = (self.retired.len() > RETIRED_LIMIT).then(|| self.retired.pop_front())??;
        self.entries.remove(&oldest)
    }
}

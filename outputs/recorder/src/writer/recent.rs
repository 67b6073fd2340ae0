//! A map that forgets what has not been used for long.

use std::{collections::HashMap, mem};

/// A key is forgotten once between this many and twice as many others have come after it.
const REMEMBERED: usize = 1 << 16;

pub(super) struct Recent<V> {
    young: HashMap<u64, V>,
    old: HashMap<u64, V>,
}

impl<V> Default for Recent<V> {
    fn default() -> Self {
        Self { young: HashMap::new(), old: HashMap::new() }
    }
}

impl<V: Copy> Recent<V> {
    /// Gives the value that it replaces.
    pub(super) fn insert(&mut self, key: u64, value: V) -> Option<V> {
        let earlier = self.young.insert(key, value).or_else(|| self.old.remove(&key));
        if self.young.len() >= REMEMBERED {
            mem::swap(&mut self.young, &mut self.old);
            self.young.clear();
        }
        earlier
    }

    pub(super) fn get(&mut self, key: u64) -> Option<V> {
        self.young.get(&key).copied().or_else(|| self.insert(key, *self.old.get(&key)?))
    }
}

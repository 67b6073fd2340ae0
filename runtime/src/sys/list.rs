//! A list that only grows, and is read without a lock.

use super::lock::ColdLock;
use std::sync::OnceLock;

pub(crate) struct List<T: 'static>(OnceLock<&'static Node<T>>);

struct Node<T: 'static> {
    value: T,
    next: List<T>,
}

impl<T> List<T> {
    pub(crate) const fn new() -> Self {
        Self(OnceLock::new())
    }

    /// The entry that matches, or else the empty end of the list.
    #[inline(always)]
    pub(crate) fn search(&self, matches: impl Fn(&T) -> bool) -> Result<&'static T, &Self> {
        let mut list = self;
        while let Some(node) = list.0.get() {
            if matches(&node.value) {
                return Ok(&node.value);
            }
            list = &node.next;
        }
        Err(list)
    }

    /// The entry that matches. If there is none, `make` runs once, under `lock`.
    #[inline(always)]
    pub(crate) fn find_or_add<S: Default>(
        &self,
        matches: impl Fn(&T) -> bool + Copy,
        lock: &ColdLock<S>,
        make: impl FnOnce(&mut S) -> Option<T>,
    ) -> Option<&'static T> {
        self.search(matches).ok().or_else(|| {
            lock.with(|state| match self.search(matches) {
                Ok(value) => Some(value),
                Err(end) => {
                    let node = Box::leak(Box::new(Node { value: make(state)?, next: Self::new() }));
                    Some(&end.0.get_or_init(|| node).value)
                }
            })?
        })
    }
}

impl<T> Default for List<T> {
    fn default() -> Self {
        Self::new()
    }
}

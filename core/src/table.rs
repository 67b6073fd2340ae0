//! A set that only grows, and takes no lock.

use crate::sys::Once;

/// A tree in which each two bits of a hash pick a child, so a million entries are ten deep.
pub struct Table<T: 'static>(Once<Node<T>>);

struct Node<T: 'static> {
    hash: u64,
    value: T,
    children: [Table<T>; 4],
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T> Table<T> {
    /// With no entry.
    pub const fn new() -> Self {
        Self(Once::new())
    }

    /// The entry that has this hash and matches.
    #[inline]
    pub fn find(&self, hash: u64, matches: impl Fn(&T) -> bool) -> Option<&'static T> {
        self.search(hash, matches).ok()
    }

    /// The same, added if there is none. Threads that race may each `make` one, and keep the first.
    #[inline]
    pub fn find_or_add(
        &self,
        hash: u64,
        matches: impl Fn(&T) -> bool,
        make: impl FnOnce() -> T,
    ) -> &'static T {
        self.find(hash, &matches).unwrap_or_else(|| self.add(hash, &matches, make))
    }

    /// Makes it empty again. Those who have an entry keep it.
    pub fn forget(&self) {
        self.0.forget();
    }

    /// The entry, or else the empty place where it belongs.
    #[inline]
    fn search(&self, hash: u64, matches: impl Fn(&T) -> bool) -> Result<&'static T, &Self> {
        let (mut place, mut path) = (self, hash);
        while let Some(node) = place.0.get() {
            if node.hash == hash && matches(&node.value) {
                return Ok(&node.value);
            }
            path = path.rotate_left(2);
            place = &node.children[path as usize % 4];
        }
        Err(place)
    }

    #[cold]
    fn add(&self, hash: u64, matches: impl Fn(&T) -> bool, make: impl FnOnce() -> T) -> &'static T {
        let mut node = Box::new(Node { hash, value: make(), children: [const { Self::new() }; 4] });
        loop {
            match self.search(hash, &matches).map_err(|place| place.0.try_set(node)) {
                Ok(value) | Err((Node { value, .. }, None)) => return value,
                Err((_, Some(refused))) => node = refused,
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Table;
    use std::{cell::Cell, ptr, thread};

    #[test]
    fn racing_threads_share_each_entry_even_where_hashes_collide() {
        let table = Table::new();
        let fill = || -> Vec<&u64> {
            (0..3000).map(|key| table.find_or_add(key / 3, |k| *k == key, || key)).collect()
        };
        let [a, b] = thread::scope(|s| [s.spawn(fill), s.spawn(fill)].map(|t| t.join().unwrap()));
        assert!((0..).zip(a.iter().zip(b)).all(|(key, (a, b))| ptr::eq(*a, b) && *b == key));
        let compared = Cell::new(0);
        assert!(table.find(7, |_| compared.replace(compared.get() + 1) > 9).is_none());
        assert_eq!(compared.get(), 3);
    }
}

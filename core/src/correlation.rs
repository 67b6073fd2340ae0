//! An id of the program's own, such as a request's, which the events made under it carry.

use std::cell::Cell;

thread_local! {
    static CURRENT: Cell<Option<u64>> = const { Cell::new(None) };
    /// How many ids have been entered and not left.
    static DEPTH: Cell<usize> = const { Cell::new(0) };
}

/// The id of the event that the calling thread is making.
#[inline]
pub fn current() -> Option<u64> {
    CURRENT.get()
}

/// Sets the calling thread's id, and gives the one before.
#[inline]
pub fn enter(id: Option<u64>) -> Option<u64> {
    DEPTH.set(DEPTH.get() + 1);
    CURRENT.replace(id)
}

/// Undoes `enter`. In whatever order ids are left, none outlasts the last.
#[cold]
#[inline(never)]
pub fn leave(id: Option<u64>, before: Option<u64>) {
    DEPTH.set(DEPTH.get().saturating_sub(1));
    CURRENT.set(if current() == id { before } else { current() }.filter(|_| DEPTH.get() != 0));
}

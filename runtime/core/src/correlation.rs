//! An id of the program's own, such as a request's, which the events made under it carry.

use std::{cell::Cell, marker::PhantomData};

thread_local!(static CURRENT: Cell<Option<u64>> = const { Cell::new(None) });

/// The id of the event that the calling thread is making.
#[inline]
pub fn current() -> Option<u64> {
    CURRENT.get()
}

/// Sets the calling thread's id until this is dropped.
pub struct Scope(Option<u64>, PhantomData<*const ()>);

impl Scope {
    /// With this id.
    #[inline]
    pub fn enter(id: u64) -> Self {
        Self(CURRENT.replace(Some(id)), PhantomData)
    }
}

impl Drop for Scope {
    #[inline]
    fn drop(&mut self) {
        CURRENT.set(self.0);
    }
}

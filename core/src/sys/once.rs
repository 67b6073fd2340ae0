//! A value that is made once, with no risk of deadlock.

use super::raw_lock::RawLock;
use std::{
    marker::PhantomData,
    ptr,
    sync::atomic::{
        AtomicPtr,
        Ordering::{AcqRel, Acquire, Release},
    },
};

/// A value that is set once, kept for the rest of the run, and read without a lock.
pub struct Once<T: 'static> {
    value: AtomicPtr<T>,
    maker: RawLock,
    _shared: PhantomData<&'static T>,
}

impl<T> Default for Once<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T> Once<T> {
    /// With no value.
    pub const fn new() -> Self {
        Self { value: AtomicPtr::new(ptr::null_mut()), maker: RawLock::new(), _shared: PhantomData }
    }

    /// The value, if it has been set.
    #[inline]
    pub fn get(&self) -> Option<&'static T> {
        // SAFETY: the pointer is null, or to a value that is never freed.
        unsafe { self.value.load(Acquire).as_ref() }
    }

    /// Sets the value without allocating.
    pub fn set_static(&self, value: &'static T) {
        self.value.store(ptr::from_ref(value).cast_mut(), Release);
    }

    /// Never waits. If another thread came first, gives that one's value, and this one back.
    pub fn try_set(&self, value: Box<T>) -> (&'static T, Option<Box<T>>) {
        let new = Box::into_raw(value);
        // SAFETY: what is published is never freed, and what is not is still ours alone.
        unsafe {
            match self.value.compare_exchange(ptr::null_mut(), new, AcqRel, Acquire) {
                Ok(_) => (&*new, None),
                Err(first) => (&*first, Some(Box::from_raw(new))),
            }
        }
    }

    /// Runs `make` on one thread, while the others that want this very value wait. Gives `None`
    /// where waiting would deadlock, and remembers nothing of that.
    #[inline]
    pub fn get_or_make(&self, make: impl FnOnce() -> T) -> Option<&'static T> {
        self.get().or_else(|| self.make(make))
    }

    #[cold]
    fn make(&self, make: impl FnOnce() -> T) -> Option<&'static T> {
        let turn = self.maker.acquire();
        if turn.is_some() && self.get().is_none() {
            self.set_static(Box::leak(Box::new(make())));
        }
        self.get()
    }

    /// Makes it empty again. Those who have the old value keep it.
    pub fn forget(&self) {
        self.value.store(ptr::null_mut(), Release);
    }
}

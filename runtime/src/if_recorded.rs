//! State that exists only while something records.

use gpu_range_core::gate;
use std::mem::ManuallyDrop;

/// An `Option<T>` that is dropped by a call, so that no site carries the code to free it.
pub(crate) struct IfRecorded<T>(ManuallyDrop<Option<T>>);

impl<T> IfRecorded<T> {
    pub(crate) const IDLE: Self = Self::new(None);

    #[inline]
    pub(crate) const fn new(state: Option<T>) -> Self {
        Self(ManuallyDrop::new(state))
    }

    #[inline]
    pub(crate) fn take(&mut self) -> Option<T> {
        self.0.take()
    }

    #[inline]
    pub(crate) fn as_ref(&self) -> Option<&T> {
        self.0.as_ref().filter(|_| gate::COMPILED_IN)
    }
}

impl<T> IfRecorded<Box<T>> {
    #[inline]
    pub(crate) fn get(&self) -> Option<&T> {
        self.as_ref().map(Box::as_ref)
    }
}

impl<T> Drop for IfRecorded<T> {
    #[inline]
    fn drop(&mut self) {
        #[cold]
        #[inline(never)]
        fn drop_out_of_line<T>(_: T) {}

        if gate::COMPILED_IN
            && let Some(state) = self.0.take()
        {
            drop_out_of_line(state);
        }
    }
}

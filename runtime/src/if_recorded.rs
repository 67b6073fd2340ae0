//! State that exists only while something records.

use gpu_range_core::gate;
use std::mem::ManuallyDrop;

/// An `Option<Box<T>>` that is dropped by a call, so that no site carries the code to free it.
pub(crate) struct IfRecorded<T>(ManuallyDrop<Option<Box<T>>>);

impl<T> IfRecorded<T> {
    pub(crate) const IDLE: Self = Self::new(None);

    #[inline]
    pub(crate) const fn new(state: Option<Box<T>>) -> Self {
        Self(ManuallyDrop::new(state))
    }

    #[inline]
    pub(crate) fn take(&mut self) -> Option<Box<T>> {
        self.0.take()
    }

    #[inline]
    pub(crate) fn get(&self) -> Option<&T> {
        self.0.as_deref().filter(|_| gate::COMPILED_IN)
    }
}

impl<T> Drop for IfRecorded<T> {
    #[inline]
    fn drop(&mut self) {
        #[cold]
        #[inline(never)]
        fn drop_out_of_line<T>(_: Box<T>) {}

        if gate::COMPILED_IN
            && let Some(state) = self.0.take()
        {
            drop_out_of_line(state);
        }
    }
}

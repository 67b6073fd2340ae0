//! Thread-local state that other destructors and exit handlers can still use.

use std::{cell::RefCell, mem::ManuallyDrop, thread::LocalKey};

/// The value of a `thread_local!` with no destructor. Free what it holds in
/// [`Output::release_thread`](crate::Output::release_thread).
pub struct NoDropLocal<T>(ManuallyDrop<RefCell<T>>);

impl<T> NoDropLocal<T> {
    /// For `const { .. }`.
    pub const fn new(value: T) -> Self {
        Self(ManuallyDrop::new(RefCell::new(value)))
    }

    /// Gives `None` if the calling thread is using the value already.
    #[inline(always)]
    pub fn with<R>(key: &'static LocalKey<Self>, work: impl FnOnce(&mut T) -> R) -> Option<R> {
        // Taking the address out of `try_with` lets `work` be inlined into the caller.
        // SAFETY: the value has no destructor, so it is valid whenever its thread runs.
        let this = unsafe { &*key.try_with(std::ptr::from_ref).ok()? };
        Some(work(&mut *this.0.try_borrow_mut().ok()?))
    }
}

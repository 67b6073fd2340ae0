//! A lock for rare work.

use super::raw_lock::RawLock;
use std::cell::UnsafeCell;

/// A lock that gives up where a `Mutex` would deadlock.
pub struct ColdLock<T> {
    raw: RawLock,
    value: UnsafeCell<Option<T>>,
}

// SAFETY: only the holder touches the value.
unsafe impl<T: Send> Sync for ColdLock<T> {}

impl<T: Default> ColdLock<T> {
    /// Its value starts as the default.
    #[allow(clippy::new_without_default, reason = "it is for statics")]
    pub const fn new() -> Self {
        Self { raw: RawLock::new(), value: UnsafeCell::new(None) }
    }

    /// Gives `None` if this thread holds the lock already, or the holder is stuck.
    #[cold]
    pub fn with<R>(&self, work: impl FnOnce(&mut T) -> R) -> Option<R> {
        let turn = self.raw.acquire()?;
        // SAFETY: this thread is the holder. An inherited value may be half written, so it is
        // replaced without being read or dropped.
        let value = unsafe {
            if turn.is_inherited {
                self.value.get().write(None);
            }
            &mut *self.value.get()
        };
        Some(work(value.get_or_insert_default()))
    }
}

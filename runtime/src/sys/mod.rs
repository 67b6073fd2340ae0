//! What the runtime needs from the operating system and the processor.

pub(crate) mod clock;
pub(crate) mod env;
pub(crate) mod library;
pub(crate) mod list;
pub(crate) mod lock;
pub(crate) mod terminal;
pub(crate) mod thread_id;

/// Runs `work` and puts `errno` back: the code round a range may be about to read it.
#[inline(always)]
pub(crate) fn keeping_errno<R>(work: impl FnOnce() -> R) -> R {
    #[cfg(any(unix, windows))]
    let saved = errno::errno();
    let result = work();
    #[cfg(any(unix, windows))]
    errno::set_errno(saved);
    result
}

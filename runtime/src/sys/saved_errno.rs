//! Keeps `errno` as the program left it.

/// Runs `work` and puts `errno` back: the code round a range may be about to read it.
#[inline]
pub(crate) fn keeping_errno<R>(work: impl FnOnce() -> R) -> R {
    let _saved = SavedErrno::new();
    work()
}

/// Where the profilers run, each thread finds its `errno` once: asking the C library each time
/// would be a quarter of a range's cost.
#[cfg(target_os = "linux")]
pub(crate) struct SavedErrno(*mut i32, i32);

#[cfg(not(target_os = "linux"))]
pub(crate) struct SavedErrno(#[cfg(any(unix, windows))] errno::Errno);

impl SavedErrno {
    #[inline]
    pub(crate) fn new() -> Self {
        #[cfg(target_os = "linux")]
        // SAFETY: the address is valid for as long as this thread runs.
        unsafe {
            let place = place();
            Self(place, *place)
        }
        #[cfg(not(target_os = "linux"))]
        Self(
            #[cfg(any(unix, windows))]
            errno::errno(),
        )
    }
}

impl Drop for SavedErrno {
    #[inline]
    fn drop(&mut self) {
        #[cfg(target_os = "linux")]
        // SAFETY: the pointer keeps this value on the thread whose `errno` it is.
        unsafe {
            *self.0 = self.1;
        }
        #[cfg(all(any(unix, windows), not(target_os = "linux")))]
        errno::set_errno(self.0);
    }
}

#[cfg(target_os = "linux")]
#[inline]
fn place() -> *mut i32 {
    use std::cell::Cell;
    thread_local!(static PLACE: Cell<*mut i32> = const { Cell::new(std::ptr::null_mut()) });

    #[cold]
    fn find() -> *mut i32 {
        // SAFETY: the call has no preconditions.
        PLACE.set(unsafe { libc::__errno_location() });
        PLACE.get()
    }
    if PLACE.get().is_null() { find() } else { PLACE.get() }
}

//! Keeps `errno` as the program left it.

/// Runs `work` and puts `errno` back: the code round a range may be about to read it.
#[inline]
pub fn keeping_errno<R>(work: impl FnOnce() -> R) -> R {
    let errno = Errno::of_thread();
    let (saved, result) = (errno.get(), work());
    errno.set(saved);
    result
}

pub(crate) use platform::Errno;

#[cfg(target_os = "linux")]
mod platform {
    /// The calling thread's `errno`. Asking for its address each time would be a quarter of a
    /// range's cost.
    #[derive(Clone, Copy)]
    pub(crate) struct Errno(*mut i32);

    impl Errno {
        #[inline]
        pub(crate) fn of_thread() -> Self {
            // SAFETY: the call has no preconditions.
            Self(unsafe { libc::__errno_location() })
        }

        #[inline]
        pub(crate) fn get(self) -> i32 {
            // SAFETY: the pointer keeps this value on the thread whose `errno` it is.
            unsafe { *self.0 }
        }

        #[inline]
        pub(crate) fn set(self, code: i32) {
            // SAFETY: as for `get`.
            unsafe { *self.0 = code }
        }
    }
}

#[cfg(not(target_os = "linux"))]
mod platform {
    #[derive(Clone, Copy)]
    pub(crate) struct Errno;

    impl Errno {
        pub(crate) fn of_thread() -> Self {
            Self
        }

        pub(crate) fn get(self) -> i32 {
            std::io::Error::last_os_error().raw_os_error().unwrap_or(0)
        }

        pub(crate) fn set(self, _code: i32) {
            #[cfg(any(unix, windows))]
            errno::set_errno(errno::Errno(_code));
        }
    }
}

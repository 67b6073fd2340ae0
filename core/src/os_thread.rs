//! Threads as the operating system knows them.

use crate::thread::mute;
use std::{ffi::CStr, io};

/// The id that profilers know the calling thread by.
pub fn id() -> u32 {
    #[cfg(any(target_os = "linux", target_os = "android"))]
    // SAFETY: the call has no preconditions.
    return unsafe { libc::syscall(libc::SYS_gettid) } as u32;
    #[cfg(windows)]
    {
        #[link(name = "kernel32")]
        unsafe extern "system" {
            safe fn GetCurrentThreadId() -> u32;
        }
        GetCurrentThreadId()
    }
    #[cfg(not(any(target_os = "linux", target_os = "android", windows)))]
    return crate::sys::thread_id::number() as u32;
}

/// A thread that starts meanwhile inherits the mask, and so takes none of the program's signals.
pub fn without_signals<R>(work: impl FnOnce() -> R) -> R {
    #[cfg(unix)]
    // SAFETY: zeros are valid for a set of signals, and the mask is put back.
    unsafe {
        let (mut all, mut own) = std::mem::zeroed();
        libc::sigfillset(&mut all);
        libc::pthread_sigmask(libc::SIG_SETMASK, &all, &mut own);
        let result = work();
        libc::pthread_sigmask(libc::SIG_SETMASK, &own, std::ptr::null_mut());
        result
    }
    #[cfg(not(unix))]
    work()
}

/// Starts a thread of an output's own. It takes no signal, and records nothing from its first
/// instruction on: std's threads allocate before they run their closure.
#[cfg(unix)]
pub fn spawn<F: FnOnce() + Send + 'static>(name: &'static CStr, work: F) -> io::Result<()> {
    use std::{ffi::c_void, mem, panic, ptr};
    extern "C" fn run<F: FnOnce()>(start: *mut c_void) -> *mut c_void {
        mute();
        // SAFETY: `spawn` made this box for this thread alone.
        let (_name, work) = *unsafe { Box::<(&CStr, F)>::from_raw(start.cast()) };
        #[cfg(target_os = "linux")]
        // SAFETY: the name is a C string.
        unsafe {
            libc::pthread_setname_np(libc::pthread_self(), _name.as_ptr());
        }
        _ = panic::catch_unwind(panic::AssertUnwindSafe(work));
        ptr::null_mut()
    }
    let start = Box::into_raw(Box::new((name, work)));
    // SAFETY: zeros are a valid `pthread_t`, and the box goes to the thread or is freed.
    unsafe {
        let mut thread = mem::zeroed();
        let error = without_signals(|| {
            libc::pthread_create(&mut thread, ptr::null(), run::<F>, start.cast())
        });
        if error != 0 {
            drop(Box::from_raw(start));
            return Err(io::Error::from_raw_os_error(error));
        }
        libc::pthread_detach(thread);
    }
    Ok(())
}

/// Starts a thread of an output's own, which records nothing.
#[cfg(not(unix))]
pub fn spawn<F: FnOnce() + Send + 'static>(name: &'static CStr, work: F) -> io::Result<()> {
    let builder = std::thread::Builder::new().name(name.to_string_lossy().into_owned());
    builder.spawn(|| (mute(), work())).map(drop)
}

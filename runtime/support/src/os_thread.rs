//! Threads as the operating system knows them.

use gpu_range_core::thread::mute;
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
    return gpu_range_core::sys::thread_id::number() as u32;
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
    // SAFETY: zeros are valid for these C types, and the box goes to the thread or is freed.
    unsafe {
        let (mut all, mut own, mut thread) = mem::zeroed();
        libc::sigfillset(&mut all);
        // A new thread inherits the mask, so no signal finds it unprepared.
        libc::pthread_sigmask(libc::SIG_SETMASK, &all, &mut own);
        let error = libc::pthread_create(&mut thread, ptr::null(), run::<F>, start.cast());
        libc::pthread_sigmask(libc::SIG_SETMASK, &own, ptr::null_mut());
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

//! What a program's own C or Python code does beside gpu-range.

use std::{
    cell::Cell,
    ffi::{CStr, CString, c_void},
    thread,
    time::Duration,
};

fn symbol(library: &str, name: &CStr) -> *mut c_void {
    let path = CString::new(library).unwrap();
    // SAFETY: both are C strings.
    let (handle, address) = unsafe {
        let handle = libc::dlopen(path.as_ptr(), libc::RTLD_NOW);
        (handle, libc::dlsym(handle, name.as_ptr()))
    };
    assert!(!handle.is_null() && !address.is_null(), "no {name:?} in {library}");
    address
}

/// Loads the library, and calls one of its functions.
pub fn call(library: &str, name: &CStr, argument: usize) -> i32 {
    // SAFETY: each function that the tests name takes at most two words.
    let function: extern "C" fn(usize, usize) -> i32 =
        unsafe { std::mem::transmute(symbol(library, name)) };
    function(argument, 0)
}

/// Has a stand-in call back.
pub fn set_hook(library: &str, name: &CStr, hook: extern "C" fn()) {
    // SAFETY: each variable that the tests name is such a pointer.
    unsafe { symbol(library, name).cast::<extern "C" fn()>().write(hook) };
}

/// Runs `work` in an exit handler, on the calling thread if that is the one to exit.
pub fn at_exit(work: fn()) {
    thread_local!(static WORK: Cell<fn()> = const { Cell::new(|| ()) });
    extern "C" fn run() {
        WORK.get()();
    }
    WORK.set(work);
    // SAFETY: the call has no preconditions.
    unsafe { libc::atexit(run) };
}

/// Kills the process if `work` hangs.
pub fn in_time(work: impl FnOnce()) {
    // SAFETY: the call has no preconditions.
    let alarm = |seconds| unsafe { libc::alarm(seconds) };
    alarm(15);
    work();
    alarm(0);
}

/// Forks. The child must get through `work`.
pub fn in_child(work: impl FnOnce()) {
    let mut status = -1;
    // SAFETY: the child only annotates and ends, and `status` is valid for the write.
    unsafe {
        match libc::fork() {
            0 => {
                in_time(work);
                libc::_exit(0)
            }
            child => libc::waitpid(child, &mut status, 0),
        };
    }
    assert_eq!(status, 0);
}

pub fn wait_until(is_ready: impl Fn() -> bool) {
    while !is_ready() {
        thread::sleep(Duration::from_millis(1));
    }
}

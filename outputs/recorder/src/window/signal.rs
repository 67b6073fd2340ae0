//! SIGUSR2, for the window `signal`.

use std::{
    ffi::{c_int, c_void},
    mem, ptr,
    sync::OnceLock,
};

/// What to do, and the handler that was there: the program's, or another copy's of this crate.
static HANDLERS: OnceLock<(fn(), libc::sigaction)> = OnceLock::new();

extern "C" fn handle(signal: c_int, details: *mut libc::siginfo_t, context: *mut c_void) {
    type Plain = extern "C" fn(c_int);
    type Detailed = extern "C" fn(c_int, *mut libc::siginfo_t, *mut c_void);
    let Some((toggle, earlier)) = HANDLERS.get() else { return };
    toggle();
    // SAFETY: the flag says which type the handler has.
    unsafe {
        match earlier.sa_sigaction {
            libc::SIG_DFL | libc::SIG_IGN => {}
            handler if earlier.sa_flags & libc::SA_SIGINFO == 0 => {
                mem::transmute::<usize, Plain>(handler)(signal)
            }
            handler => mem::transmute::<usize, Detailed>(handler)(signal, details, context),
        }
    }
}

pub(super) fn install(toggle: fn()) {
    // SAFETY: zeros are a valid `sigaction`, and the handler touches only atomics.
    unsafe {
        let (mut action, mut earlier): (libc::sigaction, _) = mem::zeroed();
        libc::sigaction(libc::SIGUSR2, ptr::null(), &mut earlier);
        if HANDLERS.set((toggle, earlier)).is_ok() {
            action.sa_sigaction = handle as *const () as usize;
            action.sa_flags = libc::SA_SIGINFO | libc::SA_RESTART;
            libc::sigaction(libc::SIGUSR2, &action, ptr::null_mut());
        }
    }
}

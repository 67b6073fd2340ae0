//! The same workloads for Python to load, beside Proton or torch.profiler.

mod workloads;

use std::ffi::{CStr, c_char};

/// # Safety
/// `command` must be a C string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn run(command: *const c_char) {
    // SAFETY: the caller vouches for it.
    workloads::run(unsafe { CStr::from_ptr(command) }.to_str().unwrap());
}

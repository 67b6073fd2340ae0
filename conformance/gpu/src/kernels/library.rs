//! The same workloads for Python to load, beside Proton or torch.profiler, and ranges for its own.

mod workloads;

use gpu_range::recorder::Recorder;
use std::ffi::{CStr, c_char};

/// # Safety
/// `command` must be a C string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn run(command: *const c_char) {
    // SAFETY: the caller vouches for it.
    workloads::run(unsafe { CStr::from_ptr(command) }.to_str().unwrap());
}

/// # Safety
/// `label` must be a C string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn push(label: *const c_char) {
    // SAFETY: the caller vouches for it.
    let label = unsafe { CStr::from_ptr(label) }.to_str().unwrap();
    gpu_range::push_range!("{label}");
}

#[unsafe(no_mangle)]
pub extern "C" fn pop() {
    gpu_range::pop_range().unwrap();
}

/// Records a call of `work`.
///
/// # Safety
/// `path` must be a C string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn record(path: *const c_char, work: extern "C" fn()) {
    // SAFETY: the caller vouches for it.
    let recorder = Recorder::start(unsafe { CStr::from_ptr(path) }.to_str().unwrap()).unwrap();
    work();
    let losses = recorder.finish().unwrap().gpus.to_string();
    assert!(losses.contains("busy") && !losses.contains("left out"), "{losses}");
}

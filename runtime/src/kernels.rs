//! The feature `cupti`: joins CUPTI's collector to the recorder.

use gpu_range_core::{gate, sys::env};

/// Any recording that starts from now on has GPU work, unless `GPU_RANGE_KERNELS` says no.
pub(crate) fn connect() {
    if gate::COMPILED_IN && env::switch("GPU_RANGE_KERNELS") != Some(false) {
        gpu_range_recorder::collect_with(&gpu_range_cupti::COLLECTOR);
    }
}

/// A program's work before its first annotation, such as loading weights, is recorded too. A
/// library waits for that annotation: its constructor runs under the loader's lock.
#[cfg(target_os = "linux")]
#[used]
#[unsafe(link_section = ".init_array")]
static AT_LOAD: extern "C" fn() = {
    extern "C" fn at_load() {
        connect();
        if gpu_range_core::sys::library::is_in_program() {
            gpu_range_recorder::start_collecting();
        }
    }
    at_load
};

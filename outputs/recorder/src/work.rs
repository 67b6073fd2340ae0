//! The recorder takes GPU work from CUPTI.

use crate::{
    hub::Hub,
    lease,
    output::{self, PLUG},
    record::{self, Tag},
    window,
};
use gpu_range_core::{gate, sys::env, thread::unrecorded};
use gpu_range_device::cupti::{self, Batch, Origin, Recipient};

const SETTING: &str = "GPU_RANGE_KERNELS";

struct Recording;

impl Recipient for Recording {
    fn wants_work(&self) -> bool {
        window::period().is_some() && Hub::get().is_open()
    }

    fn launching(&self, launch: u32) {
        let period = window::period().filter(|_| PLUG.is_recording()).unwrap_or(record::PAUSED);
        let word = period << 32 | u64::from(launch);
        if lease::write(Tag::Launch, [word]).is_none() {
            unrecorded(|| {
                output::with_ring(|ring| ring.write(Tag::Launch, 1, |out| out.put(word)))
            });
        }
    }

    fn captured(&self, origin: Origin) {
        output::with_ring(|ring| ring.write(Tag::Capture, 1, |out| out.put(origin)));
    }

    fn set_capturing(&self, is_capturing: bool) {
        window::set_capturing(is_capturing);
    }

    fn deliver(&self, batch: Batch) {
        Hub::get().write_work(&batch);
    }
}

fn is_wanted() -> bool {
    gate::COMPILED_IN && env::switch(SETTING) != Some(false)
}

/// A recording has begun.
pub(crate) fn start() {
    if unrecorded(is_wanted) {
        cupti::start(&Recording);
    }
}

/// A program's work before its first annotation, such as loading weights, is recorded too. A
/// library waits for that annotation: its constructor runs under the loader's lock.
#[cfg(target_os = "linux")]
#[used]
#[unsafe(link_section = ".init_array")]
static AT_LOAD: extern "C" fn() = {
    extern "C" fn at_load() {
        if is_wanted() && gpu_range_core::sys::library::is_in_program() && output::prepare_run() {
            PLUG.install();
            unrecorded(output::attach_once);
        }
    }
    at_load
};

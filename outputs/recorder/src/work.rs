//! The recorder as a sink for GPU work.

use crate::{
    collector::{self, COLLECTOR},
    hub::Hub,
    lease,
    output::{self, PLUG},
    record::{self, Tag},
    window,
};
use gpu_range_core::thread::unrecorded;
use gpu_range_device::work::{Collector, Sink};

static SINK: Sink = Sink {
    is_wanted: || window::period().is_some() && Hub::get().is_open(),
    launching,
    captured: |origin| {
        _ = output::with_ring(|ring| ring.write(Tag::Capture, 1, |out| out.put(origin)))
    },
    set_capturing: window::set_capturing,
    deliver: |batch| Hub::get().write_work(&batch),
};

fn launching(origin: u32) {
    let period = window::period().filter(|_| PLUG.is_recording()).unwrap_or(record::PAUSED);
    let word = period << 32 | u64::from(origin);
    if lease::write(Tag::Launch, [word]).is_none() {
        unrecorded(|| output::with_ring(|ring| ring.write(Tag::Launch, 1, |out| out.put(word))));
    }
}

/// Has each recording that starts from now on take its GPU work from `collector`.
pub fn collect_with(collector: &'static Collector) {
    COLLECTOR.set_static(collector);
    collector::SINK.set_static(&SINK);
}

/// Starts the recording that `GPU_RANGE_TRACE` asks for without waiting for an annotation, if it
/// will have GPU work.
pub fn start_collecting() {
    if COLLECTOR.get().is_some() && output::prepare_run() {
        PLUG.install();
        unrecorded(output::attach_once);
    }
}

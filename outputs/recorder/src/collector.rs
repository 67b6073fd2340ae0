//! Whoever collects GPU work for the recorder, if anyone does.

use gpu_range_core::sys::Once;
use gpu_range_device::work::{Collector, Sink};

pub(crate) static COLLECTOR: Once<Collector> = Once::new();
/// Where it puts that work.
pub(crate) static SINK: Once<Sink> = Once::new();

/// Without the feature `work`, this and what it calls compile to nothing.
#[inline]
pub(crate) fn with(call: impl FnOnce(&Collector, &Sink)) {
    if cfg!(feature = "work")
        && let Some((collector, sink)) = COLLECTOR.get().zip(SINK.get())
    {
        call(collector, sink);
    }
}

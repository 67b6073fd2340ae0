//! What CUPTI's callbacks and the collector's thread share. No lock here is held across a call
//! into CUPTI that could call back.

use crate::{
    library::{Cupti, Driver},
    records::Reader,
    streams::Streams,
};
use gpu_range_device::work::Sink;
use std::sync::{
    Mutex, OnceLock,
    atomic::{AtomicBool, Ordering::Relaxed},
};

pub(crate) static STATE: OnceLock<State> = OnceLock::new();
/// CUPTI's thread and ours stay behind in a fork, so a child must leave all this alone.
pub(crate) static IS_FORKED: AtomicBool = AtomicBool::new(false);

pub(crate) struct State {
    pub(crate) cupti: Cupti,
    pub(crate) driver: Driver,
    pub(crate) sink: Sink,
    /// Whether a recording has started and not finished.
    pub(crate) is_started: AtomicBool,
    /// Launches wait while this is set, which bounds memory.
    pub(crate) is_behind: AtomicBool,
    pub(crate) has_launched: AtomicBool,
    pub(crate) reader: Mutex<Reader>,
    pub(crate) streams: Mutex<Streams>,
}

impl State {
    #[inline]
    pub(crate) fn get() -> Option<&'static Self> {
        STATE.get().filter(|_| !IS_FORKED.load(Relaxed))
    }

    pub(crate) fn is_on(&self) -> bool {
        self.is_started.load(Relaxed) && (self.sink.is_wanted)()
    }
}

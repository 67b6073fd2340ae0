//! What CUPTI's callbacks and the collector's thread share. No lock here is held across a call
//! into CUPTI that could call back.

use super::{
    allocations::Allocations,
    calls::DriverCall,
    library::Cupti,
    records::Reader,
    streams::Streams,
    work::{Batch, Recipient},
};
use crate::cuda::Driver;
use gpu_range_core::sys::terminal::notice;
use std::sync::{
    Mutex, OnceLock,
    atomic::{
        AtomicBool, AtomicU64,
        Ordering::{Acquire, Relaxed},
    },
};

/// It is set once CUPTI has taken the subscription.
pub(super) static STATE: OnceLock<State> = OnceLock::new();
/// CUPTI's thread and ours stay behind in a fork, so a child must leave all this alone.
pub(super) static IS_FORKED: AtomicBool = AtomicBool::new(false);

pub(super) struct State {
    pub(super) cupti: Cupti,
    pub(super) driver: &'static Driver,
    pub(super) recipient: &'static dyn Recipient,
    /// The subscription's handle.
    pub(super) subscriber: usize,
    /// By id.
    pub(super) calls: Vec<DriverCall>,
    /// Whether a recording has started and not finished.
    pub(super) is_started: AtomicBool,
    /// Whether it waits for its last work.
    pub(super) is_finishing: AtomicBool,
    /// Whether a launch that begins now must get a record.
    pub(super) expects_records: AtomicBool,
    /// Launches wait while this is set, which bounds memory.
    pub(super) is_behind: AtomicBool,
    /// Whether a batch is due even if it has no work, as after a launch.
    pub(super) has_news: AtomicBool,
    /// Why no more records will come. From then on, CUPTI's tracing is left as it is.
    pub(super) stop_cause: OnceLock<String>,
    pub(super) reader: Mutex<Reader>,
    pub(super) streams: Mutex<Streams>,
    pub(super) allocations: Mutex<Allocations>,
    /// Their sum, for those who must not wait for that lock.
    pub(super) live_bytes: AtomicU64,
}

impl State {
    #[inline]
    pub(super) fn get() -> Option<&'static Self> {
        STATE.get().filter(|_| !IS_FORKED.load(Relaxed))
    }

    pub(super) fn is_wanted(&self) -> bool {
        !self.is_finishing.load(Acquire)
            && self.is_started.load(Relaxed)
            && self.recipient.wants_work()
    }

    pub(super) fn has_stopped(&self) -> bool {
        self.stop_cause.get().is_some()
    }

    pub(super) fn stop(&self, cause: &str) {
        if self.stop_cause.set(cause.to_owned()).is_ok() && self.is_started.load(Relaxed) {
            report_loss(self.recipient, cause);
        }
    }
}

pub(super) fn say_why_not(cause: &str) {
    notice(format_args!("no kernels are recorded: {cause}"));
}

/// For a GPU that may be running work, which the trace will lack.
pub(super) fn report_loss(recipient: &dyn Recipient, cause: &str) {
    say_why_not(cause);
    recipient.deliver(Batch { stop_cause: Some(cause.to_owned()), ..Batch::default() });
}

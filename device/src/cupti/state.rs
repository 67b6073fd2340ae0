//! What CUPTI's callbacks and the collector's thread share. No lock here is held across a call
//! into CUPTI that could call back.

use super::work::Recipient;
use super::{library::Cupti, records::Reader, streams::Streams};
use crate::cuda::Driver;
use std::sync::{
    Mutex, OnceLock,
    atomic::{AtomicBool, Ordering::Relaxed},
};

pub(super) static STATE: OnceLock<State> = OnceLock::new();
/// CUPTI's thread and ours stay behind in a fork, so a child must leave all this alone.
pub(super) static IS_FORKED: AtomicBool = AtomicBool::new(false);

pub(super) struct State {
    pub(super) cupti: Cupti,
    pub(super) driver: &'static Driver,
    pub(super) recipient: &'static dyn Recipient,
    /// Whether a recording has started and not finished.
    pub(super) is_started: AtomicBool,
    /// Launches wait while this is set, which bounds memory.
    pub(super) is_behind: AtomicBool,
    pub(super) has_launched: AtomicBool,
    pub(super) reader: Mutex<Reader>,
    pub(super) streams: Mutex<Streams>,
}

impl State {
    #[inline]
    pub(super) fn get() -> Option<&'static Self> {
        STATE.get().filter(|_| !IS_FORKED.load(Relaxed))
    }

    pub(super) fn is_on(&self) -> bool {
        self.is_started.load(Relaxed) && self.recipient.wants_work()
    }
}

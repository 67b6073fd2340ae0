//! Tells the trace the time, so that ranges which never end have an age.

use super::{json::Json, out::Out};
use gpu_range_trace::format::HEARTBEAT;

/// A quiet process tells the time ever more seldom: whenever its silence has grown by this part.
const BEATS_IN_A_SILENCE: u64 = 100;

#[derive(Default)]
pub(super) struct Heartbeat {
    /// The trace has had a range's first event, and not its last.
    pub(super) is_needed: bool,
    /// In this pass, the earliest beginning of an open range that has had no event.
    unannounced: Option<u64>,
    pub(super) latest_event: u64,
    latest_beat: u64,
}

impl Heartbeat {
    /// Takes a thread's latest event, and the beginning of its first range with no event.
    pub(super) fn note_thread(&mut self, latest_event: u64, unannounced: Option<u64>) {
        self.latest_event = self.latest_event.max(latest_event);
        self.unannounced = self.unannounced.into_iter().chain(unannounced).min();
    }

    /// Ends a pass that has noted every thread since `now`.
    pub(super) fn beat(&mut self, now: u64, out: &mut Out) {
        let announced = self.unannounced.take().unwrap_or(now).min(now);
        let rest = now.saturating_sub(self.latest_event) / BEATS_IN_A_SILENCE;
        if self.is_needed && self.latest_beat + rest <= now {
            (self.is_needed, self.latest_beat) = (false, now);
            let text = out.timed_metadata(HEARTBEAT, announced);
            text.raw(r#","dur":"#).time(now - announced).raw("}");
        }
    }
}

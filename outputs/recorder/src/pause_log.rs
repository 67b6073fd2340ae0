//! When recording paused and resumed, on the way to the writer. A signal handler may add to this.

use crate::clock::Ticker;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

/// How many edges may come between two passes of the writer.
const KEPT: u64 = 1 << 14;

/// How many edges there have been. It is odd in a pause.
static COUNT: AtomicU64 = AtomicU64::new(0);
static STAMPS: [AtomicU64; KEPT as usize] = [const { AtomicU64::new(0) }; KEPT as usize];

fn stamp_of_edge(number: u64) -> &'static AtomicU64 {
    &STAMPS[(number % KEPT) as usize]
}

/// Adds an edge if the state has changed. Of callers that race, the last to write looks again.
pub(crate) fn update(is_paused: impl Fn() -> bool) {
    loop {
        let count = COUNT.load(SeqCst);
        if (count % 2 == 1) == is_paused() {
            return;
        }
        stamp_of_edge(count).store(Ticker::get().stamp(), SeqCst);
        _ = COUNT.compare_exchange(count, count + 1, SeqCst, SeqCst);
    }
}

/// The writer's place in the log.
pub(crate) struct PauseLog {
    next: u64,
}

impl PauseLog {
    /// Starts with the pause that is under way, if one is.
    pub(crate) fn from_now() -> Self {
        Self { next: COUNT.load(SeqCst) & !1 }
    }

    /// The next edge's stamp, and whether it starts a pause. Edges that were overwritten become one
    /// pause, whose start has no stamp.
    #[inline]
    pub(crate) fn next(&mut self) -> Option<(Option<u64>, bool)> {
        let (number, stamp) = (self.next, stamp_of_edge(self.next));
        let stamp = (number < COUNT.load(SeqCst)).then(|| stamp.load(SeqCst))?;
        let count = COUNT.load(SeqCst);
        if count - number >= KEPT {
            self.next = (count - KEPT / 2) | 1;
            return Some((None, true));
        }
        self.next += 1;
        Some((Some(stamp), number % 2 == 0))
    }
}

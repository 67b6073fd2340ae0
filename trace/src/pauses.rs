//! When a recording took no events: outside its window, or while it was turned off.

use std::{collections::VecDeque, ops::Range};

/// Beyond this many, the earliest two become one.
const PAUSE_LIMIT: usize = 1 << 14;
const UNENDED: u64 = u64::MAX;

/// The pauses of one process, in order.
#[derive(Default)]
pub struct Pauses {
    all: VecDeque<Range<u64>>,
    latest_end: u64,
}

impl Pauses {
    /// The recording pauses or resumes. Edges must come in order.
    pub fn add(&mut self, time: u64, is_pause: bool) {
        match (self.all.back_mut().filter(|latest| latest.end == UNENDED), is_pause) {
            (None, true) => self.all.push_back(time.max(self.latest_end)..UNENDED),
            (Some(latest), false) => latest.end = time.max(latest.start),
            _ => return,
        }
        if self.all.len() > PAUSE_LIMIT {
            self.all[1].start = self.all[0].start;
            self.all.pop_front();
        }
        self.latest_end = self.all.back().map_or(0, |latest| latest.end);
    }

    /// The first moment in a span at which the recording was paused.
    #[inline(always)]
    pub(crate) fn first_in(&self, span: Range<u64>) -> Option<u64> {
        if self.latest_end <= span.start { None } else { self.search(span) }
    }

    /// Whether the recording was paused all the time from `begin` to `end`.
    #[inline]
    pub fn cover(&self, [begin, end]: [u64; 2]) -> bool {
        let pause = || self.all.get(self.all.partition_point(|pause| pause.end <= end));
        self.latest_end > end && pause().is_some_and(|pause| pause.start <= begin)
    }

    #[cold]
    fn search(&self, span: Range<u64>) -> Option<u64> {
        let pause = self.all.get(self.all.partition_point(|pause| pause.end <= span.start))?;
        Some(pause.start.max(span.start)).filter(|first| *first < span.end)
    }
}

#[cfg(test)]
mod tests {
    use super::{PAUSE_LIMIT, Pauses};

    #[test]
    fn memory_is_bounded_and_no_pause_is_forgotten() {
        let (mut pauses, end) = (Pauses::default(), 40 * PAUSE_LIMIT as u64);
        (10..=end).step_by(10).for_each(|time| pauses.add(time, time % 20 == 10));
        assert_eq!(pauses.all.len(), PAUSE_LIMIT);
        let spans = [0..10, 0..end, 35..36, end - 20..end - 10, end - 20..end, end..end + 1];
        let firsts = [None, Some(10), Some(35), None, Some(end - 10), None];
        assert_eq!(spans.map(|span| pauses.first_in(span)), firsts);
    }
}

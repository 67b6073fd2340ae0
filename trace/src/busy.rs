//! How long a device had any work running, in flat memory.

use std::collections::VecDeque;

/// Work comes nearly in order, so only this many of the latest busy stretches are kept apart.
const STRETCH_LIMIT: usize = 1 << 16;

/// Stretches of time, with each moment counted once.
#[derive(Default)]
pub struct Busy {
    /// In order, and none touches another.
    stretches: VecDeque<(u64, u64)>,
    /// The end of those that are no longer kept.
    floor: u64,
    total: u64,
    /// The latest window of the recording, and when its work began and ended.
    window: Option<(u64, u64, u64)>,
    /// From first work to last, in the windows before that, and where those end.
    earlier_spans: u64,
    earlier_end: u64,
}

impl Busy {
    pub(crate) fn add(&mut self, window: u64, begin: u64, end: u64) {
        let (latest, first, last) = self.window.get_or_insert((window, begin, end));
        if window > *latest && begin > *last {
            self.earlier_spans += *last - *first;
            (*latest, *first, self.earlier_end) = (window, begin, *last);
        }
        if window >= *latest && begin >= self.earlier_end {
            *first = begin.min(*first);
        }
        *last = end.max(*last);
        self.cover([begin, end]);
    }

    /// Adds a stretch, and says how much of it is new.
    pub fn cover(&mut self, [mut begin, mut end]: [u64; 2]) -> u64 {
        let before = self.total;
        // What is this late may overlap work that is forgotten. It counts in full.
        self.total = self.total.saturating_add(end.min(self.floor).saturating_sub(begin));
        begin = begin.max(self.floor);
        if begin >= end {
            return self.total - before;
        }
        let from = match self.stretches.back() {
            Some((_, last)) if *last >= begin => self.stretches.partition_point(|s| s.1 < begin),
            _ => self.stretches.len(),
        };
        while let Some(&(first, last)) = self.stretches.get(from).filter(|next| next.0 <= end) {
            (begin, end) = (begin.min(first), end.max(last));
            self.stretches.remove(from);
            self.total -= last - first;
        }
        self.stretches.insert(from, (begin, end));
        self.total = self.total.saturating_add(end - begin);
        if self.stretches.len() > STRETCH_LIMIT
            && let Some((_, last)) = self.stretches.pop_front()
        {
            self.floor = last;
        }
        self.total - before
    }

    /// The busy time, and the time from the first work to the last in each window.
    pub(crate) fn times(&self) -> (u64, u64) {
        let span = self.earlier_spans + self.window.map_or(0, |(_, first, last)| last - first);
        (self.total.min(span), span)
    }
}

#[cfg(test)]
mod tests {
    use super::{Busy, STRETCH_LIMIT};
    use proptest::{prelude::*, test_runner::RngSeed};

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(15), ..Default::default() })]

        #[test]
        fn overlapping_work_counts_once_in_any_order(work in prop::collection::vec((0..200u64, 0..30u64), 1..30)) {
            let mut busy = Busy::default();
            work.iter().for_each(|(begin, length)| busy.add(1, *begin, begin + length));
            let is_busy = |time: &u64| work.iter().any(|(begin, length)| (*begin..begin + length).contains(time));
            let first = work.iter().map(|(begin, _)| begin).min().unwrap();
            let last = work.iter().map(|(begin, length)| begin + length).max().unwrap();
            prop_assert_eq!(busy.times(), ((0..230).filter(is_busy).count() as u64, last - first));
        }
    }

    #[test]
    fn memory_is_bounded_and_the_time_between_windows_is_left_out() {
        let (mut busy, count) = (Busy::default(), 2 * STRETCH_LIMIT as u64);
        for (window, start) in [(1, 0), (2, 1 << 40)] {
            (0..count).for_each(|index| busy.add(window, start + 4 * index, start + 4 * index + 3));
        }
        assert_eq!(busy.stretches.len(), STRETCH_LIMIT);
        assert_eq!(busy.times(), (6 * count, 8 * count - 2));
    }
}

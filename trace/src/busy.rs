//! How long a device had any work running, in flat memory.

use std::collections::VecDeque;

/// Work comes nearly in order, so only this many of the latest busy stretches are kept apart.
const STRETCH_LIMIT: usize = 1 << 16;

#[derive(Default)]
pub(crate) struct Busy {
    /// In order, and none touches another.
    stretches: VecDeque<(u64, u64)>,
    /// The end of those that are no longer kept, and their time.
    settled: (u64, u64),
    /// The latest window of the recording, and when its work began and ended.
    window: Option<(u64, u64, u64)>,
    /// From first work to last, in the windows before that, and where those end.
    earlier_spans: u64,
    earlier_end: u64,
}

impl Busy {
    pub(crate) fn add(&mut self, window: u64, mut begin: u64, mut end: u64) {
        let (latest, first, last) = self.window.get_or_insert((window, begin, end));
        if window > *latest && begin > *last {
            self.earlier_spans += *last - *first;
            (*latest, *first, self.earlier_end) = (window, begin, *last);
        }
        if window >= *latest && begin >= self.earlier_end {
            *first = begin.min(*first);
        }
        *last = end.max(*last);

        // What is this late may overlap work that is forgotten. It counts in full.
        let (floor, settled) = &mut self.settled;
        *settled = settled.saturating_add(end.min(*floor).saturating_sub(begin));
        begin = begin.max(*floor);
        if begin >= end {
            return;
        }
        let from = match self.stretches.back() {
            Some((_, last)) if *last >= begin => self.stretches.partition_point(|s| s.1 < begin),
            _ => self.stretches.len(),
        };
        while let Some(&(first, last)) = self.stretches.get(from).filter(|next| next.0 <= end) {
            (begin, end) = (begin.min(first), end.max(last));
            self.stretches.remove(from);
        }
        self.stretches.insert(from, (begin, end));
        if self.stretches.len() > STRETCH_LIMIT
            && let Some((first, last)) = self.stretches.pop_front()
        {
            self.settled = (last, self.settled.1.saturating_add(last - first));
        }
    }

    /// The busy time, and the time from the first work to the last in each window.
    pub(crate) fn times(&self) -> (u64, u64) {
        let span = self.earlier_spans + self.window.map_or(0, |(_, first, last)| last - first);
        let kept = self.stretches.iter().map(|(first, last)| last - first).sum();
        (self.settled.1.saturating_add(kept).min(span), span)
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

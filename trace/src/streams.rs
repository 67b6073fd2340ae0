//! The time that ranges took on their streams, with recursion counted once.

use std::collections::{HashMap, VecDeque};

/// How many ranges are kept for a row on one track, in case a later one encloses them.
const RANGE_LIMIT: usize = 4096;
/// Past this many rows on tracks, all start afresh.
const TRACK_LIMIT: usize = 4096;

/// A process and one of its GPU tracks, numbered as the caller likes.
pub type Track = [u64; 2];

/// By row and track, the beginning and length of the latest outermost ranges, in order.
#[derive(Default)]
pub(crate) struct Streams(HashMap<(usize, Track), VecDeque<(u64, u64)>>);

impl Streams {
    /// Takes a range, after those inside it. Gives how much of it they have not counted.
    pub(crate) fn add(&mut self, row: usize, track: Track, begin: u64, length: u64) -> u64 {
        if self.0.len() > TRACK_LIMIT {
            self.0.clear();
        }
        let (latest, mut uncounted) = (self.0.entry((row, track)).or_default(), length);
        // By its middle, since a GPU's events are coarse.
        let is_inside = |(first, inner): &&(u64, u64)| {
            first.saturating_add(inner / 2).checked_sub(begin).is_some_and(|offset| offset < length)
        };
        while let Some((_, inner)) = latest.back().filter(is_inside) {
            uncounted = uncounted.saturating_sub(*inner);
            latest.pop_back();
        }
        if latest.len() == RANGE_LIMIT {
            latest.pop_front();
        }
        latest.push_back((begin, length));
        uncounted
    }
}

#[cfg(test)]
mod tests {
    use super::Streams;

    #[test]
    fn a_row_counts_each_moment_of_a_track_once() {
        let mut streams = Streams::default();
        let ranges = [
            (0, 0, 0, 10),
            (0, 0, 20, 5),
            (0, 0, 26, 3),
            (1, 0, 19, 12),
            (0, 1, 19, 12),
            (0, 0, 18, 14),
        ];
        let added =
            ranges.map(|(row, track, begin, length)| streams.add(row, [0, track], begin, length));
        assert_eq!(added, [10, 5, 3, 12, 12, 6]);
        assert_eq!(streams.add(0, [0, 0], 0, 40), 16);
    }
}

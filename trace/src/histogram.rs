//! Percentiles within 2%, in flat memory.

use std::{fmt, iter};

/// A power of two is split into `1 << PRECISION` buckets.
const PRECISION: u32 = 5;

/// The lengths of a row's ranges, in nanoseconds.
#[derive(Clone, Default)]
pub struct Histogram {
    /// The bucket that `counts` starts at.
    first: usize,
    counts: Vec<u64>,
    pub(crate) sum: u64,
    pub(crate) max: u64,
}

impl Histogram {
    #[inline]
    pub(crate) fn add(&mut self, length: u64) {
        (self.sum, self.max) = (self.sum.saturating_add(length), self.max.max(length));
        let shift = (length | 1).ilog2().saturating_sub(PRECISION);
        let bucket = ((shift as usize) << PRECISION) + (length >> shift) as usize;
        if bucket.wrapping_sub(self.first) >= self.counts.len() {
            self.widen(bucket);
        }
        self.counts[bucket - self.first] += 1;
    }

    #[cold]
    fn widen(&mut self, bucket: usize) {
        if self.counts.is_empty() {
            self.first = bucket;
        }
        self.counts.splice(..0, iter::repeat_n(0, self.first.saturating_sub(bucket)));
        self.first = self.first.min(bucket);
        self.counts.resize(self.counts.len().max(bucket - self.first + 1), 0);
    }

    pub(crate) fn count(&self) -> u64 {
        self.counts.iter().sum()
    }

    /// The middle and the count of each bucket that holds any, the shortest first.
    fn buckets(&self) -> impl Iterator<Item = (u64, u64)> {
        let middle = |bucket: u64| {
            let shift = (bucket >> PRECISION).saturating_sub(1);
            (((bucket - (shift << PRECISION)) << shift) + (1 << shift >> 1)).min(self.max)
        };
        let used = (self.first as u64..).zip(&self.counts).filter(|(_, count)| **count != 0);
        used.map(move |(bucket, count)| (middle(bucket), *count))
    }

    /// Lengths in seconds, each with how many ranges it stands for. They add up to the true sum.
    pub fn samples(&self) -> impl Iterator<Item = (f64, u64)> {
        let rough: f64 = self.buckets().map(|(length, count)| length as f64 * count as f64).sum();
        let scale = self.sum as f64 / rough.max(1.0) / 1e9;
        self.buckets().map(move |(length, count)| (length as f64 * scale, count))
    }

    /// The middle of the bucket that holds the length of this rank, counted from 1.
    pub(crate) fn at(&self, rank: u64) -> u64 {
        let mut seen = 0;
        let reaches_rank = |(_, count): &(u64, u64)| {
            seen += count;
            seen >= rank
        };
        let bucket = (rank < self.count()).then(|| self.buckets().find(reaches_rank)).flatten();
        bucket.map_or(self.max, |(length, _)| length)
    }

    /// What has been added to `earlier` to make this. The longest is exact only if it is a new record.
    pub(crate) fn since(&self, earlier: &Self) -> Self {
        let mut added = Self { sum: self.sum.saturating_sub(earlier.sum), ..self.clone() };
        for (bucket, count) in (self.first..).zip(&mut added.counts) {
            let before = earlier.counts.get(bucket.wrapping_sub(earlier.first));
            *count = count.saturating_sub(before.copied().unwrap_or(0));
        }
        if self.max <= earlier.max {
            added.max = added.buckets().last().map_or(0, |(length, _)| length);
        }
        added
    }
}

impl fmt::Debug for Histogram {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} lengths", self.count())
    }
}

#[cfg(test)]
mod tests {
    use super::Histogram;
    use proptest::{prelude::*, test_runner::RngSeed};

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), ..Default::default() })]

        #[test]
        fn every_rank_of_an_interval_is_within_two_percent(earlier in lengths(0), mut later in lengths(1)) {
            let mut histogram = Histogram::default();
            earlier.iter().for_each(|length| histogram.add(*length));
            let before = histogram.clone();
            later.iter().for_each(|length| histogram.add(*length));
            let interval = histogram.since(&before);
            later.sort();
            for (rank, length) in (1..).zip(&later) {
                prop_assert!(interval.at(rank).abs_diff(*length) <= length / 50);
            }
            let (sum, count) = interval.samples().fold((0.0, 0), |(sum, all), (seconds, count)| {
                (sum + seconds * 1e9 * count as f64, all + count)
            });
            prop_assert_eq!(count, later.len() as u64);
            prop_assert!((sum - later.iter().sum::<u64>() as f64).abs() <= sum * 1e-9);
        }
    }

    fn lengths(fewest: usize) -> impl Strategy<Value = Vec<u64>> {
        let length = (any::<u64>(), 8..64_u32).prop_map(|(length, shift)| length >> shift);
        prop::collection::vec(length, fewest..40)
    }
}

//! Percentiles within 2%, in flat memory.

use std::iter;

/// A power of two is split into `1 << PRECISION` buckets.
const PRECISION: u32 = 5;

#[derive(Default)]
pub(crate) struct Histogram {
    /// The bucket that `counts` starts at.
    first: usize,
    counts: Vec<u64>,
    pub(crate) max: u64,
}

impl Histogram {
    #[inline]
    pub(crate) fn add(&mut self, length: u64) {
        self.max = self.max.max(length);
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

    /// The middle of the bucket that holds the length of this rank, counted from 1.
    pub(crate) fn at(&self, rank: u64) -> u64 {
        if rank >= self.count() {
            return self.max;
        }
        let mut seen = 0;
        let reaches_rank = |count: &u64| {
            seen += count;
            seen >= rank
        };
        let bucket = (self.first + self.counts.iter().position(reaches_rank).unwrap_or(0)) as u64;
        let shift = (bucket >> PRECISION).saturating_sub(1);
        (((bucket - (shift << PRECISION)) << shift) + (1 << shift >> 1)).min(self.max)
    }
}

#[cfg(test)]
mod tests {
    use super::Histogram;
    use proptest::{prelude::*, test_runner::RngSeed};

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), ..Default::default() })]

        #[test]
        fn every_rank_is_within_two_percent(lengths in prop::collection::vec((any::<u64>(), 0..64u32), 1..40)) {
            let mut lengths: Vec<_> = lengths.iter().map(|(length, shift)| length >> shift).collect();
            let mut histogram = Histogram::default();
            lengths.iter().for_each(|length| histogram.add(*length));
            lengths.sort();
            for (rank, length) in (1..).zip(lengths) {
                prop_assert!(histogram.at(rank).abs_diff(length) <= length / 50);
            }
        }
    }
}

//! Where one thread has been, and what held it up, for as long as a gap may need to know.

use crate::writer::gpu_lane::Stay;
use gpu_range_device::cupti::Stall;
use gpu_range_trace::NodeId;
use std::collections::{BTreeMap, VecDeque};

/// The oldest calls are forgotten, which only understates a finding.
const CALL_LIMIT: usize = 1 << 16;

#[derive(Clone, Copy)]
pub(super) struct Call {
    pub(super) stall: Stall,
    pub(super) node: NodeId,
    pub(super) span: [u64; 2],
}

#[derive(Default)]
pub(super) struct History {
    stays: VecDeque<Stay>,
    /// How many of them came out of the last folding.
    folded: usize,
    /// Where the thread has been since.
    pub(super) node: NodeId,
    /// By their ends.
    calls: VecDeque<Call>,
}

impl History {
    pub(super) fn add_stay(&mut self, stay: Stay) {
        self.stays.push_back(stay);
    }

    pub(super) fn add_call(&mut self, call: Call) {
        let place = match self.calls.back() {
            Some(last) if last.span[1] > call.span[1] => self.first_call_after(call.span[1]),
            _ => self.calls.len(),
        };
        self.calls.insert(place, call);
        if self.calls.len() > CALL_LIMIT {
            self.calls.pop_front();
        }
    }

    fn first_call_after(&self, time: u64) -> usize {
        self.calls.partition_point(|call| call.span[1] <= time)
    }

    fn first_stay_after(&self, time: u64) -> usize {
        self.stays.partition_point(|stay| stay.end <= time)
    }

    /// Cuts a span into the parts that passed in one node.
    pub(super) fn parts_of(
        &self,
        [mut begin, end]: [u64; 2],
    ) -> impl Iterator<Item = (NodeId, [u64; 2])> {
        let stays = self.stays.range(self.first_stay_after(begin)..).copied();
        stays.chain([Stay { node: self.node, end }]).map_while(move |stay| {
            let part = [begin, stay.end.min(end)];
            begin = part[1];
            (part[0] < end).then_some((stay.node, part))
        })
    }

    pub(super) fn calls_ending_in(&self, [begin, end]: [u64; 2]) -> impl Iterator<Item = &Call> {
        self.calls.range(self.first_call_after(begin)..).take_while(move |call| call.span[1] <= end)
    }

    pub(super) fn forget_before(&mut self, time: u64) {
        let forgotten = self.first_stay_after(time);
        self.folded = self.folded.saturating_sub(forgotten);
        self.stays.drain(..forgotten);
        self.calls.drain(..self.first_call_after(time));
    }

    /// Once there are twice `kept` new stays, the older ones become one for each node. Each node's
    /// time stays exact across any of the `cuts`, which are where a long gap may begin.
    pub(super) fn fold(&mut self, kept: usize, cuts: impl Iterator<Item = u64>) {
        if self.stays.len() <= self.folded + 2 * kept {
            return;
        }
        // The first stay has no known beginning, so it is left as it is.
        let (first, last) = (self.stays[0], self.stays[self.stays.len() - kept - 1]);
        let mut edges: Vec<_> = cuts.filter(|cut| (first.end..last.end).contains(cut)).collect();
        edges.extend([first.end, last.end]);
        edges.sort_unstable();
        let mut stays = VecDeque::from([first]);
        for edges in edges.windows(2) {
            let (mut sums, mut end) = (BTreeMap::<NodeId, u64>::new(), edges[0]);
            for (node, [begin, end]) in self.parts_of([edges[0], edges[1]]) {
                *sums.entry(node).or_default() += end - begin;
            }
            for (node, length) in sums {
                end += length;
                stays.push_back(Stay { node, end });
            }
        }
        self.folded = stays.len();
        stays.extend(self.stays.range(self.stays.len() - kept..));
        self.stays = stays;
    }
}

#[cfg(test)]
mod tests {
    use super::{History, Stay};
    use proptest::{prelude::*, test_runner::RngSeed};

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(23), ..Default::default() })]

        #[test]
        fn a_long_gap_is_shared_out_exactly_in_bounded_memory(
            stays in prop::collection::vec((0..4usize, 0..9u64), 1..300),
            gap_begin in 0..400u64,
        ) {
            let (mut history, mut end, mut expected) = (History::default(), 0, [0; 4]);
            for (node, length) in stays {
                expected[node] += (end + length).max(gap_begin) - end.max(gap_begin);
                end += length;
                history.add_stay(Stay { node, end });
                history.fold(5, [gap_begin].into_iter());
                prop_assert!(history.stays.len() <= 1 + 2 * 4 + 2 * 5);
            }
            let mut found = [0; 4];
            history.parts_of([gap_begin, end]).for_each(|(node, [begin, end])| found[node] += end - begin);
            prop_assert_eq!(found, expected);
        }
    }
}

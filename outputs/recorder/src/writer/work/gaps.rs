//! Finds the gaps in each device's work, which comes late and not quite in order.

use gpu_range_trace::Piece;
use std::collections::BTreeMap;

/// How much work may wait for what could have run before it.
const WAITING_LIMIT: usize = 1 << 17;

pub(super) struct Launched {
    pub(super) piece: Piece,
    pub(super) thread: u32,
    pub(super) time: u64,
}

#[derive(Default)]
struct Device {
    waiting: Vec<Launched>,
    /// Of the work that has been gone through: its latest window, and its end.
    latest: Option<(Option<u64>, u64)>,
}

#[derive(Default)]
pub(super) struct Gaps(BTreeMap<usize, Device>);

impl Gaps {
    pub(super) fn add(&mut self, work: Launched) {
        self.0.entry(work.piece.device).or_default().waiting.push(work);
    }

    /// Gives each gap that no later work can fill, with the work that ends it. No work is still
    /// due that was launched before `complete_until`.
    pub(super) fn settle(
        &mut self,
        complete_until: u64,
        mut give: impl FnMut([u64; 2], &Launched),
    ) {
        for Device { waiting, latest } in self.0.values_mut() {
            waiting.sort_by_key(|work| work.piece.begin);
            let certain = waiting.partition_point(|work| work.piece.begin <= complete_until);
            for work in waiting.drain(..certain.max(waiting.len().saturating_sub(WAITING_LIMIT))) {
                let Piece { window, begin, length, .. } = work.piece;
                let (last_window, end) = latest.get_or_insert((window, begin));
                // Past the limit, an older launch that is still due may well be running meanwhile.
                if begin > *end && window <= *last_window && work.time <= complete_until {
                    give([*end, begin], &work);
                }
                *last_window = if begin > *end { window.max(*last_window) } else { *last_window };
                *end = (begin + length).max(*end);
            }
        }
    }

    /// Where each device's next gap may begin.
    pub(super) fn ends(&self) -> impl Iterator<Item = u64> {
        let end = |device: &Device| {
            device
                .latest
                .map(|(_, end)| end)
                .or(device.waiting.first().map(|work| work.piece.begin))
        };
        self.0.values().filter_map(end)
    }
}

#[cfg(test)]
mod tests {
    use super::{Gaps, Launched};
    use gpu_range_trace::{Key, Piece, ROOT, Table};
    use proptest::{prelude::*, test_runner::RngSeed};

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(23), ..Default::default() })]

        #[test]
        fn the_gaps_add_up_to_the_idle_time_in_any_order(
            work in prop::collection::vec((0..2usize, 0..300u64, 1..30u64), 1..40),
        ) {
            let (mut table, mut gaps, mut idle) = (Table::default(), Gaps::default(), 0);
            let row = table.row(Key::labelled("work"));
            let node = table.node(ROOT, row);
            [0, 1].into_iter().for_each(|_| _ = table.work.device(None, String::new()));
            for (index, &(device, begin, length)) in work.iter().enumerate() {
                let piece = Piece { node, first_of: 0, device, window: Some(1), begin, length };
                table.add_work(piece);
                gaps.add(Launched { piece, thread: 0, time: begin });
                let due = work[index + 1..].iter().map(|(_, begin, _)| *begin).min();
                gaps.settle(due.unwrap_or(u64::MAX), |[begin, end], _| idle += end - begin);
            }
            prop_assert_eq!(u128::from(idle), table.work.gpus().idle().as_nanos());
        }
    }
}

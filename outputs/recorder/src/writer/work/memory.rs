//! How much device memory was live at each moment, and the counter that shows it.

use crate::writer::{json::Json, out::prefix, timeline::Timeline};
use gpu_range_device::cupti;
use gpu_range_trace::{Pauses, format};

/// The counter has the highest and the last value of each such stretch.
const TICK: u64 = 1_000_000;

pub(super) struct Memory {
    /// Each time and the bytes from then on. The first is from before this pass.
    changes: Vec<(u64, u64)>,
    /// The counter's latest value.
    shown: u64,
}

impl Default for Memory {
    fn default() -> Self {
        Self { changes: vec![(0, cupti::live_bytes().unwrap_or(0))], shown: 0 }
    }
}

impl Memory {
    pub(super) fn add(&mut self, time: u64, live: u64) {
        self.changes.push((time, live));
    }

    /// Rings are read one by one. Call this before asking anything.
    pub(super) fn sort(&mut self) {
        self.changes.sort_by_key(|(time, _)| *time);
    }

    fn latest_at(&self, time: u64) -> usize {
        self.changes.partition_point(|change| change.0 <= time).saturating_sub(1)
    }

    pub(super) fn peak_in(&self, [begin, end]: [u64; 2]) -> u64 {
        let changes = &self.changes[self.latest_at(begin)..];
        let later = changes[1..].iter().take_while(|(time, _)| *time < end);
        later.fold(changes[0].1, |peak, (_, live)| peak.max(*live))
    }

    /// Writes the counter up to `now`, and forgets that time. A window that opens with no change
    /// gets its value at a launch.
    pub(super) fn end_pass(
        &mut self,
        now: u64,
        launch: Option<u64>,
        pauses: &Pauses,
        timeline: &mut Timeline,
    ) {
        let latest = self.latest_at(now);
        if timeline.out.is_wanted() {
            let mut samples = self.changes[1..=latest].to_vec();
            samples.retain(|(time, _)| !pauses.cover([*time; 2]));
            samples.extend(launch.map(|time| (time, self.peak_in([time; 2]))));
            samples.sort_by_key(|(time, _)| *time);
            for tick in samples.chunk_by(|a, b| a.0 / TICK == b.0 / TICK) {
                let highest = tick.iter().max_by_key(|(_, live)| *live);
                highest
                    .into_iter()
                    .chain(tick.last())
                    .for_each(|sample| self.show(*sample, timeline));
            }
        }
        self.changes.drain(..latest);
    }

    fn show(&mut self, (time, live): (u64, u64), timeline: &mut Timeline) {
        if std::mem::replace(&mut self.shown, live) != live {
            timeline.add_text(time, [time; 2], |text| {
                text.raw(prefix(format::FIRST_WORK_TRACK)).time(time).raw(r#","ph":"C","name":"#);
                text.string(format::MEMORY).raw(r#","args":{"bytes":"#).integer(live).raw("}}");
            });
        }
    }
}

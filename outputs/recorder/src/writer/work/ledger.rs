//! Gives each piece of work to its ranges.

use super::{
    amounts::Amounts,
    gaps::Launched,
    kernel_names::KernelNames,
    launches::{Launch, Launches},
    losses::LossLog,
    outside::Outside,
    threads::Threads,
    tracks::Tracks,
};
use crate::writer::{
    json::Json,
    lane::Lane,
    out::Out,
    scope::{Chain, outwards},
    timeline::Timeline,
};
use gpu_range_core::notice_once;
use gpu_range_device::cupti::{Batch, Origin, Size, Untimed, Work};
use gpu_range_trace::{Losses, Pauses, Piece, Table, format};
use std::{
    collections::{BTreeMap, HashMap},
    mem,
    time::Instant,
};

#[derive(Default)]
pub(crate) struct Ledger {
    pub(super) launches: Launches,
    pub(super) captures: HashMap<Origin, Chain>,
    tracks: Tracks,
    kernel_names: KernelNames,
    /// By ordinal: each device's number in the table, and its name.
    devices: BTreeMap<u32, (usize, String)>,
    outside: Outside,
    pub(super) threads: Threads,
    /// The window's period when the latest work was launched.
    period: u64,
    /// How much work has come that is not recorded. The time round it is not known to be idle.
    unrecorded: u64,
    pub(crate) amounts: Amounts,
    pub(crate) losses: LossLog,
}

/// Where work is written and counted, and the moment that times count from.
type Books<'a> = (&'a mut Timeline, &'a mut Table, Instant);

impl Ledger {
    /// Every lane has been read up to `now`.
    pub(crate) fn end_pass<'a>(
        &mut self,
        lanes: impl Iterator<Item = &'a mut Lane>,
        now: u64,
        pauses: &Pauses,
        timeline: &mut Timeline,
        table: &mut Table,
    ) {
        self.threads.end_pass(lanes, now, pauses, timeline);
        self.threads.gains.write(&mut self.outside, timeline, table);
    }

    /// Every ring must have been read since the batch was made.
    pub(crate) fn take(&mut self, batch: &Batch, (timeline, table, zero): Books) {
        let out = &mut timeline.out;
        for (ordinal, name) in &batch.devices {
            self.name_device(*ordinal, format!("GPU {ordinal} ({name})"), out, table);
        }
        for (stream, name) in &batch.streams {
            let device = self.devices.get(&stream.device).map_or("", |(_, name)| name);
            self.tracks.name(*stream, format!("{name} on {device}"), out);
        }
        for work in &batch.work {
            self.add(work, (timeline, table, zero));
            timeline.out.flush_if_full();
        }
        if let Some(until) = batch.complete_until {
            self.settle((until - zero).as_nanos() as u64, timeline, table);
        }
        let mut losses = Losses { dropped: batch.dropped, ..Losses::default() };
        for (origin, cause) in &batch.untimed {
            let launch = self.launches.take(*origin);
            if launch.as_ref().is_none_or(|launch| launch.window.is_some()) {
                match cause {
                    Untimed::Unfinished => losses.unfinished += 1,
                    Untimed::NotMeasured => losses.untimed += 1,
                }
            }
            launch.into_iter().for_each(|launch| self.launches.put_back(*origin, launch));
        }
        for origin in &batch.forgotten {
            self.captures.remove(origin);
            self.launches.take(*origin);
        }
        losses.cause.clone_from(&batch.stop_cause);
        self.losses.count(losses, self.launches.awaited, table);
        self.tracks.close_idle(timeline);
    }

    fn settle(&mut self, complete_until: u64, timeline: &mut Timeline, table: &mut Table) {
        self.threads.settle(complete_until);
        self.threads.gains.write(&mut self.outside, timeline, table);
    }

    pub(crate) fn finish(&mut self, timeline: &mut Timeline, table: &mut Table) {
        self.settle(u64::MAX, timeline, table);
        self.tracks.close_all(timeline);
    }

    fn name_device(&mut self, ordinal: u32, name: String, out: &mut Out, table: &mut Table) {
        let known = self.devices.get(&ordinal);
        if known.is_none_or(|(_, known)| *known != name) {
            let number = table.work.device(known.map(|(number, _)| *number), name.clone());
            let text = out.metadata(format::DEVICE).raw(r#""id":"#).integer(ordinal);
            text.raw(r#","name":"#).string(&name).raw("}}");
            self.devices.insert(ordinal, (number, name));
        }
    }

    fn add(&mut self, work: &Work, books: Books) {
        let mut launch = self.launches.take(work.launch).unwrap_or_else(|| {
            notice_once!(
                "some GPU work came with no known launch, and counts as outside any range"
            );
            Launch { window: Some(self.period), ..Launch::default() }
        });
        self.unrecorded += u64::from(launch.window.is_none());
        if let Some(period) = launch.window {
            self.period = period;
            launch.stall = launch.stall.or(work.stall);
            self.threads.stalled_in(&mut launch);
            let chain = match work.capture.and_then(|origin| self.captures.get(&origin)) {
                Some(captured) => {
                    launch.replay.get_or_insert_default().chain(&launch.chain, captured, books.1)
                }
                None => launch.chain.clone(),
            };
            self.write(work, &chain, &mut launch, books);
        }
        if !work.is_alone || work.stall.is_some() {
            self.launches.put_back(work.launch, launch);
        }
    }

    fn write(
        &mut self,
        work: &Work,
        chain: &Chain,
        launch: &mut Launch,
        (timeline, table, zero): Books,
    ) {
        let Some((device, _)) = self.devices.get(&work.stream.device) else { return };
        let (device, node) = (*device, chain.as_ref().map_or(launch.node, |scope| scope.node));
        let node = self.outside.owner(node, &launch.name, table);
        let first_of = self.amounts.start_runs(chain, timeline, table);
        let begin = (work.begin - zero).as_nanos() as u64;
        let length = (work.end - work.begin).as_nanos() as u64;
        let window = self.period + self.unrecorded;
        let piece = Piece { node, first_of, device, window: Some(window), begin, length };
        let mut count = |piece, table: &mut Table| {
            table.add_work(piece);
            self.threads.gaps.add(Launched { piece, thread: launch.thread, time: launch.time });
        };
        if !timeline.out.is_wanted() {
            return count(piece, table);
        }
        timeline.out.define_node(node, table);
        let track = self.tracks.free_at(work.stream, begin, &mut timeline.out);
        let begin = track.place(chain, begin, length, timeline);
        count(Piece { begin, ..piece }, table);

        // Work belongs with the call that launched it, though that may have ended before it ran.
        let call = timeline.flight.as_mut().and_then(|flight| {
            outwards(&launch.chain).find(|scope| flight.is_call(scope.range.row, table))
        });
        let since = call.map_or(begin, |call| call.range.begin.min(begin));
        let name = self.kernel_names.members(&work.name, timeline);
        timeline.add_text(since, [begin, begin + length], |text| {
            text.raw(&track.prefix).span(begin, begin + length);
            text.raw(r#","work":["#).integer(node).raw(",").integer(first_of).raw(",");
            text.integer(work.stream.device).raw(",").integer(window).raw("]").raw(name);
            write_size(work.size, text);
        });
        if let (true, Some(scope)) = (mem::take(&mut launch.needs_arrow), launch.chain.as_deref())
            && timeline.is_direct()
        {
            let (out, flows) = (&mut timeline.out, &mut timeline.renderer.flows);
            // Perfetto would tie an arrow that starts later to a nested range which has ended.
            let arrow = scope
                .arrow
                .get_or_init(|| flows.start((launch.thread, scope.range.begin + 1), out));
            flows.finish(*arrow, (track.number as u32, begin + length.min(1)), out);
        }
    }
}

fn write_size(size: Size, text: &mut Vec<u8>) {
    match size {
        Size::Threads { grid, block } => {
            for (opening, [x, y, z]) in
                [(r#","cat":"kernel","args":{"grid":["#, grid), (r#"],"block":["#, block)]
            {
                text.raw(opening).integer(x).raw(",").integer(y).raw(",").integer(z);
            }
            text.raw("]}}")
        }
        Size::Bytes(bytes) => {
            text.raw(r#","cat":"memory","args":{"bytes":"#).integer(bytes).raw("}}")
        }
    };
}

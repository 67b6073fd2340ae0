//! Gives each piece of work to its ranges.

use super::{
    gaps::Launched,
    history::Call,
    kernel_names::KernelNames,
    launches::{Launch, Launches},
    open_chain::open_chain,
    outside::Outside,
    threads::Threads,
    tracks::Tracks,
};
use crate::{
    record::{LaunchCall, Tag},
    ring::Unread,
    writer::{
        gpu_lane::OpenCall,
        json::Json,
        lane::Lane,
        members::Members,
        out::Out,
        scope::{Chain, outwards},
        timeline::Timeline,
    },
};
use gpu_range_core::{Value, notice_once};
use gpu_range_device::cupti::{Batch, Origin, Size, Stall, Untimed, Work};
use gpu_range_trace::{Losses, Pauses, Piece, Table, format};
use std::{
    collections::{BTreeMap, HashMap},
    mem,
    time::Instant,
};

#[derive(Default)]
pub(crate) struct Ledger {
    launches: Launches,
    captures: HashMap<Origin, Chain>,
    tracks: Tracks,
    kernel_names: KernelNames,
    /// By ordinal: each device's number in the table, and its name.
    devices: BTreeMap<u32, (usize, String)>,
    outside: Outside,
    threads: Threads,
    /// The window's period when the latest work was launched.
    period: u64,
    /// How much work has come that is not recorded. The time round it is not known to be idle.
    unrecorded: u64,
    /// What the table has been told so far.
    dropped: u64,
    missing: u64,
    /// What the trace has yet to be told.
    untold: Losses,
}

/// Where work is written and counted, and the moment that times count from.
type Books<'a> = (&'a mut Timeline, &'a mut Table, Instant);

impl Ledger {
    /// Reads what a thread has told of its calls of the driver.
    pub(crate) fn read(
        &mut self,
        tag: Tag,
        time: u64,
        words: &mut Unread,
        lane: &mut Lane,
        members: &mut Members,
        table: &mut Table,
    ) -> Option<()> {
        match tag {
            Tag::Launch => {
                let chain = open_chain(lane, members, table);
                self.note_launch(LaunchCall::from_word(words.next()?), time, chain, lane);
            }
            Tag::Capture => {
                _ = self.captures.insert(words.next()?, open_chain(lane, members, table))
            }
            Tag::Stall => {
                let stall =
                    [Stall::Waiting, Stall::Allocating, Stall::Loading][words.next()? as usize];
                lane.gpu.call = Some(OpenCall::Stall { stall, begin: time, counted_until: time });
            }
            Tag::Returned => self.note_return(time, lane),
            _ => self.threads.memory_changed(lane, time, [words.next()?, words.next()?]),
        }
        Some(())
    }

    /// Keeps a thread's open ranges for the GPU work that it launches now.
    fn note_launch(&mut self, call: LaunchCall, time: u64, chain: Chain, lane: &mut Lane) {
        let LaunchCall { origin, window, needs_record } = call;
        let launch = Launch {
            node: lane.node,
            name: chain.is_none().then(|| lane.name.clone()).flatten(),
            chain,
            window,
            thread: lane.thread,
            time,
            needs_arrow: true,
            is_awaited: needs_record && window.is_some(),
            ..Launch::default()
        };
        self.launches.add(origin.into(), launch);
        lane.gpu.call = Some(OpenCall::Launch(origin.into()));
        if window.is_some() {
            self.threads.launched(lane, time);
        }
    }

    fn note_return(&mut self, time: u64, lane: &mut Lane) {
        match lane.gpu.call.take() {
            Some(OpenCall::Stall { stall, begin, counted_until }) => {
                let call = Call { stall, node: lane.node, span: [begin, time.max(begin)] };
                self.threads.stalled(lane.thread, &lane.name, call, counted_until);
            }
            Some(OpenCall::Launch(origin)) => {
                let Some(launch) = self.launches.get(origin) else { return };
                launch.returned_at = Some(time.max(launch.time));
                count_stall(launch, &mut self.threads);
            }
            None => {}
        }
    }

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
        self.count_losses(Losses { cause: batch.stop_cause.clone(), ..losses }, table);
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

    /// A launch is missing until its record comes, so a trace that is cut short still counts it.
    fn count_losses(&mut self, mut losses: Losses, table: &mut Table) {
        self.dropped += losses.dropped;
        let missing = self.launches.awaited.saturating_sub(self.dropped);
        losses.missing = missing as i64 - mem::replace(&mut self.missing, missing) as i64;
        self.untold.add(&losses);
        table.work.add_losses(losses);
    }

    pub(crate) fn tell_losses(&mut self, out: &mut Out) {
        let losses = mem::take(&mut self.untold);
        if losses == Losses::default() {
            return;
        }
        let text = out.metadata(format::LOST).raw(r#""dropped":"#).integer(losses.dropped);
        text.raw(r#","unfinished":"#).integer(losses.unfinished);
        text.raw(r#","untimed":"#).integer(losses.untimed);
        text.raw(r#","missing":"#).integer(losses.missing);
        losses.cause.iter().for_each(|cause| _ = text.raw(r#","cause":"#).string(cause));
        text.raw("}}");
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
            count_stall(&mut launch, &mut self.threads);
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
        let first_of = start_runs(chain, timeline, table);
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

/// Counts a launch's call as a stall, once it is known both to have returned and to be one.
fn count_stall(launch: &mut Launch, threads: &mut Threads) {
    if let Some(stall) = launch.stall
        && let Some(end) = launch.returned_at.take()
    {
        let call = Call { stall, node: launch.node, span: [launch.time, end] };
        threads.stalled(launch.thread, &launch.name, call, launch.time);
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

/// Counts the fields of those ranges that have had no work before, and says how many they are.
fn start_runs(chain: &Chain, timeline: &mut Timeline, table: &mut Table) -> usize {
    let mut count = 0;
    for scope in outwards(chain).take_while(|scope| scope.starts_running()) {
        count += 1;
        let amounts @ [flops, bytes] = scope.range.amounts;
        if amounts != [0.0; 2] {
            table.work.add_amounts(scope.node, amounts);
        }
        // With only some of the range's work, a rate would be wrong.
        if amounts != [0.0; 2] && timeline.is_direct() {
            let out = &mut timeline.out;
            out.define_node(scope.node, table);
            let text = out.metadata(format::AMOUNTS).raw(r#""node":"#).integer(scope.node);
            text.raw(r#","flops":"#).value(Value::F64(flops));
            text.raw(r#","bytes":"#).value(Value::F64(bytes)).raw("}}");
        }
    }
    count
}

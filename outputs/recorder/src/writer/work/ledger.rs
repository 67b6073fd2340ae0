//! Gives each piece of work to its ranges.

use super::{
    kernel_names::KernelNames,
    launches::{Launch, Launches},
    open_chain::open_chain,
    tracks::Tracks,
};
use crate::{
    record::{LaunchCall, Tag},
    writer::{
        json::Json,
        lane::Lane,
        members::Members,
        out::Out,
        scope::{Chain, outwards},
        timeline::Timeline,
    },
};
use gpu_range_core::{Value, notice_once};
use gpu_range_device::cupti::{Batch, Origin, Size, Untimed, Work};
use gpu_range_trace::{Key, Losses, NodeId, Piece, ROOT, Table, format};
use std::{
    collections::{BTreeMap, HashMap},
    mem,
    sync::Arc,
    time::Instant,
};

/// The work of threads with further names shares the row of those with none.
const OUTSIDE_ROWS: usize = 256;

#[derive(Default)]
pub(crate) struct Ledger {
    launches: Launches,
    captures: HashMap<Origin, Chain>,
    tracks: Tracks,
    kernel_names: KernelNames,
    /// By ordinal: each device's number in the table, and its name.
    devices: BTreeMap<u32, (usize, String)>,
    /// By the name of the threads.
    outside: HashMap<Arc<str>, NodeId>,
    window: u64,
    /// What the table has been told so far.
    dropped: u64,
    missing: u64,
    /// What the trace has yet to be told.
    untold: Losses,
}

/// Where work is written and counted, and the moment that times count from.
type Books<'a> = (&'a mut Timeline, &'a mut Table, Instant);

impl Ledger {
    /// Keeps a thread's open ranges for the GPU work that it launches or captures now.
    pub(crate) fn note_origin(
        &mut self,
        tag: Tag,
        word: u64,
        lane: &mut Lane,
        members: &mut Members,
        table: &mut Table,
    ) {
        let chain = open_chain(lane, members, table);
        if tag == Tag::Capture {
            self.captures.insert(word, chain);
            return;
        }
        let LaunchCall { origin, window, needs_record } = LaunchCall::from_word(word);
        let name = chain.is_none().then(|| lane.name.clone()).flatten();
        let (thread, is_awaited) = (Some(lane.thread), needs_record && window.is_some());
        self.launches.add(
            origin.into(),
            Launch { chain, node: lane.node, name, window, thread, replay: None, is_awaited },
        );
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

    pub(crate) fn finish(&mut self, timeline: &mut Timeline) {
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

    /// The node for work that no range owns.
    fn outside(&mut self, thread: Option<&Arc<str>>, table: &mut Table) -> NodeId {
        let has_row = |name: &&Arc<str>| {
            self.outside.len() < OUTSIDE_ROWS || self.outside.contains_key(*name)
        };
        let name =
            thread.filter(has_row).filter(|name| ***name != *"main").cloned().unwrap_or_default();
        *self.outside.entry(name).or_insert_with_key(|name| {
            let label =
                if name.is_empty() { format::OUTSIDE.into() } else { format::outside_on(name) };
            let row = table.row(Key::labelled(&label));
            table.node(ROOT, row)
        })
    }

    fn add(&mut self, work: &Work, books: Books) {
        let mut launch = self.launches.take(work.launch).unwrap_or_else(|| {
            notice_once!(
                "some GPU work came with no known launch, and counts as outside any range"
            );
            Launch { window: Some(self.window), ..Launch::default() }
        });
        if let Some(window) = launch.window {
            self.window = window;
            let chain = match work.capture.and_then(|origin| self.captures.get(&origin)) {
                Some(captured) => {
                    launch.replay.get_or_insert_default().chain(&launch.chain, captured, books.1)
                }
                None => launch.chain.clone(),
            };
            self.write(work, &chain, &mut launch, books);
        }
        if !work.is_alone {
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
        let node = if node == ROOT { self.outside(launch.name.as_ref(), table) } else { node };
        let first_of = start_runs(chain, timeline, table);
        let begin = (work.begin - zero).as_nanos() as u64;
        let length = (work.end - work.begin).as_nanos() as u64;
        let piece = Piece { node, first_of, device, window: Some(self.window), begin, length };
        if !timeline.out.is_wanted() {
            return table.add_work(piece);
        }
        timeline.out.define_node(node, table);
        let track = self.tracks.free_at(work.stream, begin, &mut timeline.out);
        let begin = track.place(chain, begin, length, timeline);
        table.add_work(Piece { begin, ..piece });

        // Work belongs with the call that launched it, though that may have ended before it ran.
        let call = timeline.flight.as_mut().and_then(|flight| {
            outwards(&launch.chain).find(|scope| flight.is_call(scope.range.row, table))
        });
        let since = call.map_or(begin, |call| call.range.begin.min(begin));
        let name = self.kernel_names.members(&work.name, timeline);
        timeline.add_text(since, [begin, begin + length], |text| {
            text.raw(&track.prefix).span(begin, begin + length);
            text.raw(r#","work":["#).integer(node).raw(",").integer(first_of).raw(",");
            text.integer(work.stream.device).raw(",").integer(self.window).raw("]").raw(name);
            write_size(work.size, text);
        });
        if let Some((thread, scope)) = launch.thread.take().zip(launch.chain.as_deref())
            && timeline.is_direct()
        {
            let (out, flows) = (&mut timeline.out, &mut timeline.renderer.flows);
            // Perfetto would tie an arrow that starts later to a nested range which has ended.
            let arrow =
                scope.arrow.get_or_init(|| flows.start((thread, scope.range.begin + 1), out));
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

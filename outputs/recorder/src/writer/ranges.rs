//! The ranges' events, and what a reader needs besides to make the same table of them.

use super::{
    event::{Event, Part, Pushed, Shape, Started},
    json::Json,
    lane::{Lane, Open},
    reader::{Begun, Half, Reader},
};
use crate::{record, ring::Unread};
use gpu_range_trace::{Frame, Kind, NodeId, ROOT, Times, format};

/// A range open for this long gets a begin event, so that it shows if the process is killed.
const LINGERING_NANOSECONDS: u64 = 200_000_000;

impl Reader {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn push(
        &mut self,
        lane: &mut Lane,
        words: &mut Unread,
        is_hidden: bool,
    ) -> Option<()> {
        let details = lane.details.len();
        let site = record::read_hit(words, &mut lane.details)?;
        let row = self.rows.of(site, &lane.details[details..], Kind::PushPop, &mut self.table);
        if !is_hidden {
            self.note_visit(lane, details);
        }
        let (outer, node) = (lane.node, self.table.node(lane.node, row));
        lane.stack.push(
            Open { site, node, outer, details, is_hidden },
            row,
            lane.latest,
            &self.pauses,
        );
        lane.node = node;
        Some(())
    }

    /// Takes the innermost range off, which has ended unless it `is_open`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn pop(&mut self, lane: &mut Lane, is_open: bool) -> Option<()> {
        let Frame { data: open, begin, .. } = *lane.stack.frames().last()?;
        let Open { site, node, .. } = open;
        let depth = lane.stack.frames().len() - 1;
        if open.is_hidden {
            lane.stack.discard(lane.latest);
        } else {
            let (_, times) = lane.stack.pop(lane.latest, &self.pauses)?;
            let part = if depth < lane.announced { Part::End } else { Part::Whole };
            let shape = Shape::Pushed(Pushed { site, node, times, is_open }, part);
            let event = Event { thread: lane.thread, begin, end: lane.latest, shape };
            self.timeline.add(event, &lane.details[open.details..], &self.table);
            self.count(node, times, is_open);
        }
        lane.details.truncate(open.details);
        (lane.node, lane.announced) = (open.outer, lane.announced.min(depth));
        Some(())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn count(&mut self, node: NodeId, times: Times, is_open: bool) {
        if is_open { self.table.add_open(node, times) } else { self.table.add(node, times) }
    }

    pub(super) fn start(&mut self, lane: &mut Lane, words: &mut Unread) -> Option<()> {
        let (id, mut details) = (words.next()?, Vec::new());
        let site = record::read_hit(words, &mut details)?;
        let row = self.rows.of(site, &details, Kind::StartEnd, &mut self.table);
        let range = Started { site, node: self.table.node(ROOT, row), id, is_open: false };
        let (thread, time, shape) = (lane.thread, lane.latest, Shape::Started(range, Part::Begin));
        self.timeline.add(Event { thread, begin: time, end: time, shape }, &details, &self.table);
        self.pair(id, Half::Start(Begun { range, time, details }), thread);
        Some(())
    }

    /// Keeps the first half of a start/end range, and ends it on getting the second.
    pub(super) fn pair(&mut self, id: u64, half: Half, thread: u32) {
        match (self.halves.remove(&id), half) {
            (Some(Half::Start(begun)), Half::End { time })
            | (Some(Half::End { time }), Half::Start(begun)) => self.end(begun, time, thread),
            (_, half) => _ = self.halves.insert(id, half),
        }
    }

    fn end(&mut self, Begun { range, time: begin, details }: Begun, end: u64, thread: u32) {
        let (end, shape) = (end.max(begin + 1), Shape::Started(range, Part::End));
        self.timeline.add(Event { thread, begin, end, shape }, &details, &self.table);
        self.count(range.node, Times::whole(end - begin), range.is_open);
    }

    /// The recorder made the thread wait from `begin` until its latest record.
    #[cold]
    pub(super) fn wait(&mut self, lane: &mut Lane, begin: u64) {
        let (begin, end) = (begin.min(lane.latest), lane.latest);
        lane.stack.wait(begin, end, &self.pauses);
        self.table.add_wait(end - begin);
        let event = Event { thread: lane.thread, begin, end, shape: Shape::Wait(lane.node) };
        self.timeline.add(event, &[], &self.table);
    }

    /// The recording pauses or resumes. No later event may have been read yet.
    pub(super) fn pause(&mut self, time: u64, is_pause: bool) {
        self.pauses.add(time, is_pause);
        let name = if is_pause { format::PAUSE } else { format::RESUME };
        self.timeline.out.timed_metadata(name, time).raw("}");
    }

    pub(super) fn announce_lingering(&mut self, lane: &mut Lane, now: u64) {
        while let Some(&Frame { data: open, begin, .. }) = lane.stack.frames().get(lane.announced)
            && begin + LINGERING_NANOSECONDS < now
        {
            let (times, known) = lane.stack.so_far(lane.announced);
            let range = Pushed { site: open.site, node: open.node, times, is_open: false };
            let shape = Shape::Pushed(range, known.map_or(Part::BlindBegin, |_| Part::Begin));
            let event = Event { thread: lane.thread, begin, end: known.unwrap_or(begin), shape };
            if !open.is_hidden {
                self.timeline.add(event, lane.details_of(lane.announced), &self.table);
            }
            lane.announced += 1;
        }
        self.heartbeat.is_needed |= lane.announced != 0;
        let young = lane.stack.frames().get(lane.announced);
        self.heartbeat.note_thread(lane.latest, young.map(|frame| frame.begin));
    }

    /// Ends a pass that has read and announced every thread's ranges up to `now`.
    pub(super) fn tell_time(&mut self, now: u64) {
        self.heartbeat.is_needed |= !self.halves.is_empty();
        self.heartbeat.beat(now, &mut self.timeline.out);
    }

    /// Gives up a thread's open ranges.
    #[cold]
    pub(super) fn abandon(&mut self, lane: &mut Lane, now: u64) {
        lane.latest = now.max(lane.latest);
        while self.pop(lane, true).is_some() {}
    }

    pub(super) fn abandon_started(&mut self, now: u64) {
        for half in std::mem::take(&mut self.halves).into_values() {
            if let Half::Start(mut begun) = half {
                begun.range.is_open = true;
                self.end(begun, now, std::process::id());
            }
        }
    }
}

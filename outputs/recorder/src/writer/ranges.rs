//! Ranges as they begin and end.

use super::{
    event::{Event, Part, Pushed, Shape, Started},
    json::Json,
    lane::{Lane, Open},
    reader::{Begun, Half, Reader},
};
use crate::{
    details,
    record::{self, Path},
    ring::Unread,
};
use gpu_range_trace::{Frame, Kind, NodeId, ROOT, Times, format};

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
        lane.enter(node);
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
            let host = lane.host_of(depth).map(|host| host as u32);
            let (_, times) = lane.stack.pop(lane.latest, &self.pauses)?;
            let part = if depth < lane.announced { Part::End } else { Part::Whole };
            let shape = Shape::Pushed(Pushed { site, node, host, times, is_open }, part);
            let event = Event { thread: lane.thread, begin, end: lane.latest, shape };
            self.timeline.add(event, &lane.details[open.details..], &self.table);
            self.count(node, &event, times, is_open);
        }
        lane.details.truncate(open.details);
        lane.announced = lane.announced.min(depth);
        lane.enter(open.outer);
        Some(())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn count(&mut self, node: NodeId, event: &Event, times: Times, is_open: bool) {
        if is_open {
            self.table.add_open(node, times)
        } else {
            self.table.add(node, times)
        }
        if let Some(flight) = &mut self.timeline.flight
            && flight.is_call(self.table.place(node).1, &self.table)
        {
            flight.call_ended(event.thread, [event.begin, event.end]);
        }
    }

    /// A path that is forgotten, or from another recording, leads to the top.
    pub(super) fn adopt(&mut self, lane: &mut Lane, path: Path) {
        lane.nodes_before.push(lane.node);
        lane.enter(self.paths.get(path).unwrap_or(ROOT));
    }

    pub(super) fn start(&mut self, lane: &mut Lane, words: &mut Unread) -> Option<()> {
        let (id, mut details) = (words.next()?, Vec::new());
        let site = record::read_hit(words, &mut details)?;
        let row = self.rows.of(site, &details, Kind::StartEnd, &mut self.table);
        let range = Started { site, node: self.table.node(ROOT, row), id, is_open: false };
        let mut begun =
            Begun { range, time: lane.latest, details, thread: lane.thread, is_announced: false };
        if self.timeline.is_direct() {
            begun.announce(&mut self.timeline, &self.table);
        }
        let mut end = None;
        if let Some(Half::Early { end: early_end, fields }) = self.halves.remove(&id) {
            fields.iter().for_each(|(site, details)| begun.add_fields(site, details));
            end = early_end;
        }
        match end {
            Some(end) => self.count_started(begun, end, lane.thread),
            None => _ = self.halves.insert(id, Half::Start(begun)),
        }
        Some(())
    }

    pub(super) fn add_fields(&mut self, lane: &mut Lane, words: &mut Unread) -> Option<()> {
        let (id, mut added) = (words.next()?, Vec::new());
        let site = record::read_hit(words, &mut added)?;
        if id != record::INNERMOST {
            match self.halves.entry(id).or_insert(Half::NOTHING) {
                Half::Start(begun) => begun.add_fields(site, &added),
                Half::Early { fields, .. } => fields.push((site, added)),
            }
        } else if let Some(Frame { data: open, .. }) = lane.stack.frames().last() {
            let joined =
                details::joined((open.site, &lane.details[open.details..]), (site, &added));
            lane.details.splice(open.details.., joined);
            #[cfg(feature = "work")]
            self.ledger.amounts.follow_added_fields(lane, &mut self.timeline, &mut self.table);
        }
        Some(())
    }

    pub(super) fn end(&mut self, id: u64, time: u64, thread: u32) {
        match self.halves.remove(&id).unwrap_or(Half::NOTHING) {
            Half::Start(begun) => self.count_started(begun, time, thread),
            Half::Early { fields, .. } => {
                _ = self.halves.insert(id, Half::Early { end: Some(time), fields })
            }
        }
    }

    fn count_started(&mut self, begun: Begun, end: u64, thread: u32) {
        let Begun { range, time: begin, details, .. } = begun;
        let (part, thread) =
            if begun.is_announced { (Part::End, thread) } else { (Part::Whole, begun.thread) };
        let (end, shape) = (end.max(begin + 1), Shape::Started(range, part));
        let event = Event { thread, begin, end, shape };
        self.timeline.add(event, &details, &self.table);
        self.count(range.node, &event, Times::whole(end - begin), range.is_open);
    }

    /// The recorder made the thread wait from `begin` until its latest record.
    #[cold]
    pub(super) fn wait(&mut self, lane: &mut Lane, begin: u64) {
        let (begin, end) = (begin.min(lane.latest), lane.latest);
        lane.stack.wait(begin, end, &self.pauses);
        self.table.add_wait(end - begin);
        #[cfg(feature = "work")]
        if lane.gpu.is_followed {
            let row = self.table.row(gpu_range_trace::Key::labelled(format::WAIT));
            lane.gpu.note_stay(lane.node, begin);
            lane.gpu.note_stay(self.table.node(ROOT, row), end);
        }
        let event = Event {
            thread: lane.thread,
            begin,
            end,
            shape: Shape::Wait(lane.stack.frames().last().map_or(ROOT, |open| open.data.node)),
        };
        self.timeline.add(event, &[], &self.table);
    }

    /// The recording pauses or resumes. No later event may have been read yet.
    pub(super) fn pause(&mut self, time: u64, is_pause: bool) {
        self.pauses.add(time, is_pause);
        let name = if is_pause { format::PAUSE } else { format::RESUME };
        if self.timeline.out.is_whole() {
            self.timeline.out.timed_metadata(name, time).raw("}");
        }
    }

    /// Gives up a thread's open ranges.
    #[cold]
    pub(super) fn abandon(&mut self, lane: &mut Lane, now: u64) {
        lane.latest = now.max(lane.latest);
        while self.pop(lane, true).is_some() {}
        lane.enter(ROOT);
        lane.nodes_before.clear();
    }

    pub(super) fn abandon_started(&mut self, now: u64) {
        for half in std::mem::take(&mut self.halves).into_values() {
            if let Half::Start(mut begun) = half {
                begun.range.is_open = true;
                self.count_started(begun, now, std::process::id());
            }
        }
    }
}

//! Ranges that stay open get a begin event, so that they show in a hang or after a kill.

use super::{
    event::{Event, Part, Pushed, Shape},
    lane::Lane,
    reader::{Half, Reader},
};
use gpu_range_trace::Frame;

const LINGERING_NANOSECONDS: u64 = 200_000_000;

impl Reader {
    /// Ends a pass that has read every thread's records up to `now`.
    pub(super) fn announce_lingering<'a>(
        &mut self,
        lanes: impl Iterator<Item = &'a mut Lane>,
        now: u64,
    ) {
        let hang = self.timeline.flight.as_ref().map(|flight| flight.latest_hang());
        if !self.timeline.out.has_room() || hang == Some(None) {
            return;
        }
        lanes.for_each(|lane| self.announce_in(lane, now));
        self.heartbeat.is_needed |= !self.halves.is_empty();
        if let Some(begin) = hang.flatten() {
            for half in self.halves.values_mut() {
                if let Half::Start(begun) = half
                    && !begun.is_announced
                    && self
                        .timeline
                        .flight
                        .as_ref()
                        .is_some_and(|flight| flight.is_hang(begun.time))
                {
                    begun.announce(&mut self.timeline, &self.table);
                }
            }
            // What the other threads do is not written, so to the trace they are silent.
            self.heartbeat.latest_event = begin;
        }
        self.heartbeat.beat(now, &mut self.timeline.out);
    }

    fn announce_in(&mut self, lane: &mut Lane, now: u64) {
        while let Some(&Frame { data: open, begin, .. }) = lane.stack.frames().get(lane.announced)
            && begin + LINGERING_NANOSECONDS < now
        {
            let (times, known) = lane.stack.so_far(lane.announced);
            let known = known.filter(|_| self.timeline.out.is_whole());
            let range =
                Pushed { site: open.site, node: open.node, host: None, times, is_open: false };
            let shape = Shape::Pushed(range, known.map_or(Part::BlindBegin, |_| Part::Begin));
            let event = Event { thread: lane.thread, begin, end: known.unwrap_or(begin), shape };
            if !open.is_hidden {
                self.timeline.add(event, lane.details_of(lane.announced), &self.table);
                self.tell_name(lane);
            }
            lane.announced += 1;
        }
        self.heartbeat.is_needed |= lane.announced != 0;
        let young = lane.stack.frames().get(lane.announced);
        self.heartbeat.note_thread(lane.latest, young.map(|frame| frame.begin));
    }

    /// Tells the flight recorder of the calls that have been open for long.
    pub(super) fn look_for_hangs<'a>(
        &mut self,
        lanes: impl Iterator<Item = &'a mut Lane>,
        now: u64,
    ) {
        let pushed =
            lanes.flat_map(|lane| lane.stack.frames()).filter(|frame| !frame.data.is_hidden);
        let pushed = pushed.map(|frame| (frame.begin, frame.data.node));
        let open = pushed.chain(self.begun().map(|begun| (begun.time, begun.range.node)));
        let mut old: Vec<_> =
            open.filter(|(begin, _)| begin + LINGERING_NANOSECONDS < now).collect();
        // The longest has the first claim on the ration.
        old.sort_unstable();
        let Some(flight) = &mut self.timeline.flight else { return };
        for (begin, node) in old {
            if flight.is_call(self.table.place(node).1, &self.table) {
                flight.call_lingers(begin, now);
            }
        }
    }
}

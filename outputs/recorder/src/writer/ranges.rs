//! The ranges' events, and what a reader needs besides to make the same table of them.

use super::{
    events::{Events, Half, Lane, Open},
    json::Json,
    out::prefix,
    rendered::mark_as_open,
};
use crate::ring::Unread;
use gpu_range_core::Value;
use gpu_range_trace::{Frame, Kind, NodeId, ROOT, Times, format};

/// A range open for this long gets a begin event, so that it shows if the process is killed.
const LINGERING_NANOSECONDS: u64 = 200_000_000;

impl Events {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn push(
        &mut self,
        lane: &mut Lane,
        words: &mut Unread,
        is_hidden: bool,
    ) -> Option<()> {
        let rendered = self.hit(lane, words, Some(Kind::PushPop))?;
        if !is_hidden {
            self.note_visit(lane, &rendered);
        }
        let (row, node) = (rendered.row, self.table.node(lane.node(), rendered.row));
        lane.stack.push(Open { rendered, node, is_hidden }, row, lane.latest, &self.pauses);
        Some(())
    }

    /// Takes the innermost range off, which `has_ended` unless it is only given up.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn pop(
        &mut self,
        lane: &mut Lane,
        result: Option<Value>,
        has_ended: bool,
    ) -> Option<()> {
        if lane.stack.frames().last()?.data.is_hidden {
            lane.stack.discard(lane.latest)?.data.rendered.release(&mut lane.text);
            lane.announced = lane.announced.min(lane.stack.frames().len());
            return Some(());
        }
        let (Frame { data: open, begin, .. }, times) = lane.stack.pop(lane.latest, &self.pauses)?;
        self.out.define_node(open.node, &self.table);
        let text = self.out.text.raw(&lane.prefix);
        if lane.stack.frames().len() < lane.announced {
            lane.announced = lane.stack.frames().len();
            text.time(lane.latest).raw(r#","ph":"E""#);
        } else {
            text.time(begin).raw(r#","ph":"X","dur":"#).time(lane.latest - begin);
        }
        write_times(text, open.node, times, (r#","unseen":"#, times.unseen()));
        self.finish_event(lane, &open.rendered, result.map(|value| ("return", value)));
        self.count(open.node, times, has_ended);
        Some(())
    }

    /// Counts the range whose event has just been written.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn count(&mut self, node: NodeId, times: Times, has_ended: bool) {
        if has_ended {
            self.table.add(node, times);
        } else {
            self.table.add_open(node, times);
            mark_as_open(&mut self.out.text);
        }
    }

    pub(super) fn start(&mut self, lane: &mut Lane, words: &mut Unread) -> Option<()> {
        let (id, hit) = (words.next()?, self.hit(lane, words, Some(Kind::StartEnd))?);
        let (time, node) = (lane.latest, self.table.node(ROOT, hit.row));
        let mut rest = Vec::with_capacity(128);
        rest.raw(r#""id2":{"local":""#).integer(id).raw(r#""},"node":"#).integer(node).raw(",");
        // Viewers match the two ends by category and id.
        if hit.site.domain().or(hit.site.category()).is_none() {
            rest.raw(r#""cat":"#).string(format::NO_CATEGORY).raw(",");
        }
        self.renderer.write(&mut rest, &hit, &lane.text, None);
        hit.release(&mut lane.text);
        self.out.define_node(node, &self.table);
        self.out.text.raw(&lane.prefix).time(time).raw(r#","ph":"b","#).raw(&rest);
        self.pair(id, Half::Start { time, node, rest }, &lane.prefix, true);
        Some(())
    }

    /// Keeps the first half of a start/end range, and writes its end on getting the second.
    pub(super) fn pair(&mut self, id: u64, half: Half, prefix: &[u8], has_ended: bool) {
        match (self.halves.remove(&id), half) {
            (Some(Half::Start { time: start, node, rest }), Half::End { time })
            | (Some(Half::End { time }), Half::Start { time: start, node, rest }) => {
                let length = time.saturating_sub(start).max(1);
                self.out.text.raw(prefix).time(start + length).raw(r#","ph":"e","#).raw(rest);
                self.count(node, Times::whole(length), has_ended);
            }
            (_, half) => _ = self.halves.insert(id, half),
        }
    }

    /// The recorder made the thread wait from `begin` until its latest record.
    #[cold]
    pub(super) fn wait(&mut self, lane: &mut Lane, begin: u64) {
        let (begin, node) = (begin.min(lane.latest), lane.node());
        lane.stack.wait(begin, lane.latest, &self.pauses);
        self.table.add_wait(lane.latest - begin);
        self.out.define_node(node, &self.table);
        let text = self.out.text.raw(&lane.prefix).time(begin).raw(r#","ph":"X","dur":"#);
        text.time(lane.latest - begin).raw(r#","wait_in":"#).integer(node);
        text.raw(r#","name":"#).string(format::WAIT).raw("}");
    }

    /// The recording pauses or resumes. No later event may have been read yet.
    pub(super) fn pause(&mut self, time: u64, is_pause: bool) {
        self.pauses.add(time, is_pause);
        self.out
            .timed_metadata(if is_pause { format::PAUSE } else { format::RESUME }, time)
            .raw("}");
    }

    pub(super) fn announce_lingering(&mut self, lane: &mut Lane, now: u64) {
        while let Some(Frame { data: open, begin, .. }) = lane.stack.frames().get(lane.announced)
            && begin + LINGERING_NANOSECONDS < now
        {
            let (times, known) = lane.stack.so_far(lane.announced);
            lane.announced += 1;
            if open.is_hidden {
                continue;
            }
            self.out.define_node(open.node, &self.table);
            let text = self.out.text.raw(&lane.prefix).time(*begin).raw(r#","ph":"B""#);
            known.into_iter().for_each(|known| _ = text.raw(r#","known":"#).time(known - begin));
            write_times(text, open.node, times, (r#","self":"#, times.own));
            self.renderer.write(text, &open.rendered, &lane.text, None);
        }
        self.heartbeat.is_needed |= lane.announced != 0;
        let young = lane.stack.frames().get(lane.announced);
        self.heartbeat.note_thread(lane.latest, young.map(|frame| frame.begin));
    }

    /// Ends a pass that has read and announced every thread's ranges up to `now`.
    pub(super) fn tell_time(&mut self, now: u64) {
        self.heartbeat.is_needed |= !self.halves.is_empty();
        self.heartbeat.beat(now, &mut self.out);
    }

    /// Gives up a thread's open ranges.
    #[cold]
    pub(super) fn abandon(&mut self, lane: &mut Lane, now: u64) {
        lane.latest = now.max(lane.latest);
        while self.pop(lane, None, false).is_some() {}
    }

    pub(super) fn abandon_started(&mut self, now: u64) {
        let prefix = prefix(std::process::id().into());
        for id in self.halves.keys().copied().collect::<Vec<_>>() {
            self.pair(id, Half::End { time: now }, &prefix, false);
        }
    }
}

/// The members from which a reader makes the same table. `other` is one more that may be zero.
#[inline(always)]
fn write_times(text: &mut Vec<u8>, node: NodeId, times: Times, other: (&str, u64)) {
    text.raw(r#","node":"#).integer(node);
    if times.nested != 0 {
        text.raw(r#","nested":"#).time(times.nested);
    }
    if times.recursive | times.waited | other.1 != 0 {
        let rare = [(r#","recursive":"#, times.recursive), (r#","waited":"#, times.waited), other];
        for (member, time) in rare.into_iter().filter(|(_, time)| *time != 0) {
            text.raw(member).time(time);
        }
    }
    text.raw(",");
}

//! One record at a time becomes a trace event, and counts in the table.

#[cfg(feature = "work")]
use super::work::{Chain, Ledger, Range, Scope, outwards};
use super::{
    flows::{Flows, Visit},
    json::Json,
    out::{Out, prefix},
    rendered::{Rendered, Renderer},
};
use crate::{
    clock::Clock,
    record::{self, Tag},
    ring::Unread,
};
use gpu_range_core::{Value, ValueType};
use gpu_range_trace::{
    Kind, NodeId, ROOT, Table,
    format::{FIRST_GPU_TRACK, NO_CATEGORY},
};
use std::collections::BTreeMap;

/// A range open for this long gets a begin event, so that it shows if the process is killed.
const LINGERING_NANOSECONDS: u64 = 200_000_000;

/// What is known of one thread.
pub(super) struct Lane {
    thread: u32,
    prefix: Vec<u8>,
    open: Vec<Open>,
    /// How many of `open` have had a begin event written.
    announced: usize,
    /// The members of the open ranges that have details.
    text: Vec<u8>,
    latest: u64,
    /// The ranges that were open at its latest launch.
    #[cfg(feature = "work")]
    chain: Chain,
}

struct Open {
    rendered: Rendered,
    node: NodeId,
    begin: u64,
    nested: u64,
    /// It was opened outside the window, for the sake of a graph.
    is_hidden: bool,
}

impl Lane {
    pub(super) fn new(thread: u32) -> Self {
        let (open, announced, text, latest) = Default::default();
        Self {
            thread,
            prefix: prefix(thread.into()),
            open,
            announced,
            text,
            latest,
            #[cfg(feature = "work")]
            chain: None,
        }
    }

    /// The node of the innermost open range, to which what the thread does now belongs.
    #[inline(always)]
    fn node(&self) -> NodeId {
        self.open.last().map_or(ROOT, |open| open.node)
    }
}

/// One end of a start/end range. The other may come from any ring, in either order.
enum Half {
    Start { time: u64, node: NodeId, rest: Vec<u8> },
    End { time: u64 },
}

pub(super) struct Events {
    pub(super) out: Out,
    pub(super) clock: Clock,
    pub(super) table: Table,
    pub(super) flows: Flows,
    #[cfg(feature = "work")]
    pub(super) ledger: Ledger,
    renderer: Renderer,
    halves: BTreeMap<u64, Half>,
}

impl Events {
    pub(super) fn new(out: Out, clock: Clock) -> Self {
        let (table, flows, renderer, halves) = Default::default();
        Self {
            out,
            clock,
            table,
            flows,
            #[cfg(feature = "work")]
            ledger: Ledger::default(),
            renderer,
            halves,
        }
    }

    /// Handles one record, if there is one.
    #[inline(always)]
    pub(super) fn read(&mut self, lane: &mut Lane, words: &mut Unread) -> Option<()> {
        let (tag, stamp) = record::split_head(words.next()?);
        #[cfg(feature = "work")]
        if matches!(tag, Tag::Launch | Tag::Capture) {
            return self.origin(lane, words, tag);
        }
        // Equal times would leave viewers to guess which range is inside which.
        lane.latest = self.clock.time(stamp).max(lane.latest + 1);
        match tag {
            Tag::Push | Tag::HiddenPush => self.push(lane, words, tag == Tag::HiddenPush)?,
            Tag::Pop => self.pop(lane, None),
            Tag::Return => self.pop(lane, Some(record::read_detail(words, &mut Vec::new())?.1)),
            Tag::Start => self.start(lane, words)?,
            Tag::End => self.pair(words.next()?, Half::End { time: lane.latest }, &lane.prefix),
            Tag::Mark => self.mark(lane, words)?,
            Tag::Counter => self.counter(lane, words)?,
            Tag::Gpu => self.gpu_range(lane, words)?,
            Tag::Name => self.name(lane, words)?,
            Tag::Launch | Tag::Capture => return None,
        }
        self.out.flush_if_full();
        Some(())
    }

    #[inline(always)]
    fn hit(&mut self, lane: &mut Lane, words: &mut Unread, kind: Option<Kind>) -> Option<Rendered> {
        self.renderer.read(words, kind, &mut lane.text, &mut self.table)
    }

    /// Ends the event that is being written.
    #[inline(always)]
    fn finish_event(&mut self, lane: &mut Lane, hit: &Rendered, last: Option<(&str, Value)>) {
        self.renderer.write(&mut self.out.text, hit, &lane.text, last);
        hit.release(&mut lane.text);
    }

    #[inline(always)]
    fn note_visit(&mut self, lane: &Lane, hit: &Rendered) {
        if let Some(id) = hit.correlation
            && lane.open.last().is_none_or(|outer| outer.rendered.correlation != Some(id))
        {
            self.flows.add(Visit { id, thread: lane.thread, time: lane.latest });
        }
    }

    #[inline(always)]
    fn push(&mut self, lane: &mut Lane, words: &mut Unread, is_hidden: bool) -> Option<()> {
        let rendered = self.hit(lane, words, Some(Kind::PushPop))?;
        if !is_hidden {
            self.note_visit(lane, &rendered);
        }
        let node = self.table.node(lane.node(), rendered.row);
        lane.open.push(Open { rendered, node, begin: lane.latest, nested: 0, is_hidden });
        Some(())
    }

    /// Ends the innermost range. There is none if it began before the recording did.
    #[inline(always)]
    fn pop(&mut self, lane: &mut Lane, result: Option<Value>) {
        let Some(open) = lane.open.pop() else { return };
        if open.is_hidden {
            lane.announced = lane.announced.min(lane.open.len());
            return open.rendered.release(&mut lane.text);
        }
        let length = lane.latest - open.begin;
        self.table.add(open.node, length, open.nested);
        if let Some(outer) = lane.open.last_mut() {
            outer.nested += length;
        }
        self.out.define_node(open.node, &self.table);
        let text = self.out.text.raw(&lane.prefix);
        if lane.open.len() < lane.announced {
            lane.announced = lane.open.len();
            text.time(lane.latest).raw(r#","ph":"E""#);
        } else {
            text.time(open.begin).raw(r#","ph":"X","dur":"#).time(length);
        }
        open.write_place(text);
        self.finish_event(lane, &open.rendered, result.map(|value| ("return", value)));
    }

    fn start(&mut self, lane: &mut Lane, words: &mut Unread) -> Option<()> {
        let (id, hit) = (words.next()?, self.hit(lane, words, Some(Kind::StartEnd))?);
        let (time, node) = (lane.latest, self.table.node(ROOT, hit.row));
        let mut rest = Vec::with_capacity(128);
        rest.raw(r#""id2":{"local":""#).integer(id).raw(r#""},"node":"#).integer(node).raw(",");
        // Viewers match the two ends by category and id.
        if hit.site.domain().or(hit.site.category()).is_none() {
            rest.raw(r#""cat":"#).string(NO_CATEGORY).raw(",");
        }
        self.renderer.write(&mut rest, &hit, &lane.text, None);
        hit.release(&mut lane.text);
        self.out.define_node(node, &self.table);
        self.out.text.raw(&lane.prefix).time(time).raw(r#","ph":"b","#).raw(&rest);
        self.pair(id, Half::Start { time, node, rest }, &lane.prefix);
        Some(())
    }

    /// Keeps the first half of a start/end range, and writes its end on getting the second.
    fn pair(&mut self, id: u64, half: Half, prefix: &[u8]) {
        match (self.halves.remove(&id), half) {
            (Some(Half::Start { time: start, node, rest }), Half::End { time })
            | (Some(Half::End { time }), Half::Start { time: start, node, rest }) => {
                let length = time.saturating_sub(start).max(1);
                self.table.add(node, length, 0);
                self.out.text.raw(prefix).time(start + length).raw(r#","ph":"e","#).raw(rest);
            }
            (_, half) => _ = self.halves.insert(id, half),
        }
    }

    fn mark(&mut self, lane: &mut Lane, words: &mut Unread) -> Option<()> {
        let hit = self.hit(lane, words, None)?;
        self.note_visit(lane, &hit);
        self.out.text.raw(&lane.prefix).time(lane.latest).raw(r#","ph":"i","s":"t","#);
        self.finish_event(lane, &hit, None);
        Some(())
    }

    fn counter(&mut self, lane: &mut Lane, words: &mut Unread) -> Option<()> {
        let sample = match record::value_of(ValueType::from_number(words.next()?)?, words.next()?) {
            // A plot needs a number, and Perfetto reads no integer this large.
            Value::U64(large) if large > i64::MAX as u64 => Value::F64(large as f64),
            sample => sample,
        };
        let hit = self.hit(lane, words, None)?;
        let text = self.out.text.raw(&lane.prefix).time(lane.latest).raw(r#","ph":"C","#);
        // Viewers give a track to each name and id, whatever the category.
        hit.site.domain().iter().for_each(|name| _ = text.raw(r#""id":"#).string(name).raw(","));
        self.finish_event(lane, &hit, Some(("value", sample)));
        Some(())
    }

    fn gpu_range(&mut self, lane: &mut Lane, words: &mut Unread) -> Option<()> {
        let (track, begin, end) = (words.next()?, words.next()?, words.next()?);
        let (hit, length) =
            (self.hit(lane, words, Some(Kind::PushPop))?, end.saturating_sub(begin));
        self.table.add_gpu(hit.row, length);
        self.out.define_row(hit.row, &self.table);
        let text = self.out.text.raw(prefix(FIRST_GPU_TRACK + track)).time(begin);
        text.raw(r#","ph":"X","dur":"#).time(length).raw(r#","row":"#).integer(hit.row).raw(",");
        self.finish_event(lane, &hit, None);
        Some(())
    }

    fn name(&mut self, lane: &Lane, words: &mut Unread) -> Option<()> {
        let (track, mut buffer) = (words.next()?, Vec::new());
        let (_, Value::Str(name)) = record::read_detail(words, &mut buffer)? else { return None };
        match track {
            record::THIS_THREAD => self.out.name_track(&lane.prefix, name),
            track => self.out.name_track(&prefix(FIRST_GPU_TRACK + track), name),
        }
        Some(())
    }

    /// Keeps the open ranges for the GPU work that the thread launches or captures now.
    #[cfg(feature = "work")]
    fn origin(&mut self, lane: &mut Lane, words: &mut Unread, tag: Tag) -> Option<()> {
        let is_open = |scope: &&std::sync::Arc<Scope>| {
            lane.open.get(scope.depth).is_some_and(|open| open.begin == scope.range.begin)
        };
        let mut chain = outwards(&lane.chain).find(is_open).cloned();
        let mut members = Vec::with_capacity(128);
        for Open { rendered, begin, .. } in &lane.open[chain.as_ref().map_or(0, |s| s.depth + 1)..]
        {
            members.clear();
            self.renderer.write(&mut members, rendered, &lane.text, None);
            let (row, members, amounts) = (rendered.row, members[..].into(), rendered.amounts);
            let range = Range { row, begin: *begin, members, amounts };
            chain = Some(Scope::nest(chain, range, &mut self.table));
        }
        lane.chain.clone_from(&chain);
        let word = words.next()?;
        if tag == Tag::Capture {
            self.ledger.captured(word, chain);
        } else {
            let period = Some(word >> 32).filter(|period| *period != record::PAUSED);
            self.ledger.launched((word as u32).into(), chain, period, lane.thread);
        }
        Some(())
    }

    pub(super) fn announce_lingering(&mut self, lane: &mut Lane, now: u64) {
        while let Some(open) = lane.open.get(lane.announced)
            && open.begin + LINGERING_NANOSECONDS < now
        {
            lane.announced += 1;
            if open.is_hidden {
                continue;
            }
            self.out.define_node(open.node, &self.table);
            let text = self.out.text.raw(&lane.prefix).time(open.begin).raw(r#","ph":"B""#);
            open.write_place(text);
            self.renderer.write(text, &open.rendered, &lane.text, None);
        }
    }

    pub(super) fn pop_all(&mut self, lane: &mut Lane, now: u64) {
        while !lane.open.is_empty() {
            lane.latest = now.max(lane.latest + 1);
            self.pop(lane, None);
        }
    }

    pub(super) fn end_all(&mut self, now: u64) {
        let prefix = prefix(std::process::id().into());
        for id in self.halves.keys().copied().collect::<Vec<_>>() {
            self.pair(id, Half::End { time: now }, &prefix);
        }
    }
}

impl Open {
    /// The members from which a reader makes the same table.
    #[inline(always)]
    fn write_place(&self, text: &mut Vec<u8>) {
        text.raw(r#","node":"#).integer(self.node);
        if self.nested != 0 {
            text.raw(r#","nested":"#).time(self.nested);
        }
        text.raw(",");
    }
}

//! One record at a time becomes a trace event, and counts in the table.

#[cfg(feature = "work")]
use super::work::{Chain, Ledger, Range, Scope, outwards};
use super::{
    flows::{Flows, Visit},
    heartbeat::Heartbeat,
    json::Json,
    out::{Out, prefix},
    rendered::{Rendered, Renderer},
};
use crate::{
    clock::Clock,
    pause_log::PauseLog,
    record::{self, Tag},
    ring::Unread,
};
use gpu_range_core::{Value, ValueType};
use gpu_range_trace::{Kind, NodeId, Pauses, ROOT, Stack, Table, format::FIRST_GPU_TRACK};
use std::collections::BTreeMap;

/// What is known of one thread.
pub(super) struct Lane {
    thread: u32,
    pub(super) prefix: Vec<u8>,
    pub(super) stack: Stack<Open>,
    /// How many of the open ranges have had a begin event written.
    pub(super) announced: usize,
    /// The members of the open ranges that have details.
    pub(super) text: Vec<u8>,
    pub(super) latest: u64,
    /// The ranges that were open at its latest launch.
    #[cfg(feature = "work")]
    chain: Chain,
}

impl Lane {
    pub(super) fn new(thread: u32) -> Self {
        let (stack, announced, text, latest) = Default::default();
        Self {
            thread,
            prefix: prefix(thread.into()),
            stack,
            announced,
            text,
            latest,
            #[cfg(feature = "work")]
            chain: None,
        }
    }

    /// The node of the innermost open range, to which what the thread does now belongs.
    #[inline(always)]
    pub(super) fn node(&self) -> NodeId {
        self.stack.frames().last().map_or(ROOT, |open| open.data.node)
    }
}

/// An open push/pop range.
pub(super) struct Open {
    pub(super) rendered: Rendered,
    pub(super) node: NodeId,
    /// It was opened outside the window, for the sake of a graph.
    pub(super) is_hidden: bool,
}

/// One end of a start/end range. The other may come from any ring, in either order.
pub(super) enum Half {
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
    pub(super) renderer: Renderer,
    pub(super) halves: BTreeMap<u64, Half>,
    pub(super) heartbeat: Heartbeat,
    pub(super) pauses: Pauses,
    pause_log: PauseLog,
}

impl Events {
    pub(super) fn new(out: Out, clock: Clock) -> Box<Self> {
        let (table, flows, renderer, halves, heartbeat, pauses) = Default::default();
        Box::new(Self {
            out,
            clock,
            table,
            flows,
            #[cfg(feature = "work")]
            ledger: Ledger::default(),
            renderer,
            halves,
            heartbeat,
            pauses,
            pause_log: PauseLog::from_now(),
        })
    }

    /// Call this before reading records that were published since the last call.
    #[inline]
    pub(super) fn read_pauses(&mut self) {
        while let Some((stamp, is_pause)) = self.pause_log.next() {
            let time = stamp.map_or(0, |stamp| self.clock.time(stamp));
            self.pause(time, is_pause);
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
        let (earliest, time) = (lane.latest + 1, self.clock.time(stamp));
        lane.latest = time.max(earliest);
        match tag {
            Tag::Push | Tag::HiddenPush => self.push(lane, words, tag == Tag::HiddenPush)?,
            Tag::Pop => _ = self.pop(lane, None, true),
            Tag::Return => {
                self.pop(lane, Some(record::read_detail(words, &mut Vec::new())?.1), true);
            }
            Tag::Start => self.start(lane, words)?,
            // It was stamped before any wait that it follows.
            Tag::End => self.pair(words.next()?, Half::End { time }, &lane.prefix, true),
            Tag::Wait => {
                let begin = self.clock.time(words.next()?);
                self.wait(lane, begin.max(earliest));
            }
            Tag::Abandon => self.abandon(lane, time),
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
    pub(super) fn hit(
        &mut self,
        lane: &mut Lane,
        words: &mut Unread,
        kind: Option<Kind>,
    ) -> Option<Rendered> {
        self.renderer.read(words, kind, &mut lane.text, &mut self.table)
    }

    /// Ends the event that is being written.
    #[inline(always)]
    pub(super) fn finish_event(
        &mut self,
        lane: &mut Lane,
        hit: &Rendered,
        last: Option<(&str, Value)>,
    ) {
        self.renderer.write(&mut self.out.text, hit, &lane.text, last);
        hit.release(&mut lane.text);
    }

    #[inline(always)]
    pub(super) fn note_visit(&mut self, lane: &Lane, hit: &Rendered) {
        if let Some(id) = hit.correlation
            && lane
                .stack
                .frames()
                .last()
                .is_none_or(|outer| outer.data.rendered.correlation != Some(id))
        {
            self.flows.add(Visit { id, thread: lane.thread, time: lane.latest });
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
        self.table.add_gpu(hit.row, [0, track], begin, length);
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
            lane.stack.frames().get(scope.depth).is_some_and(|open| open.begin == scope.range.begin)
        };
        let mut chain = outwards(&lane.chain).find(is_open).cloned();
        let mut members = Vec::with_capacity(128);
        for frame in &lane.stack.frames()[chain.as_ref().map_or(0, |s| s.depth + 1)..] {
            let rendered = &frame.data.rendered;
            members.clear();
            self.renderer.write(&mut members, rendered, &lane.text, None);
            let (row, members, amounts) = (rendered.row, members[..].into(), rendered.amounts);
            let range = Range { row, begin: frame.begin, members, amounts };
            chain = Some(Scope::nest(chain, range, &mut self.table));
        }
        lane.chain.clone_from(&chain);
        let word = words.next()?;
        if tag == Tag::Capture {
            self.ledger.captured(word, chain);
        } else {
            self.ledger.launched(record::LaunchCall::from_word(word), chain, lane.thread);
        }
        Some(())
    }
}

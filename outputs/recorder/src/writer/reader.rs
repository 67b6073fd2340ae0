//! One record at a time counts in the table, and becomes an event of the timeline.

#[cfg(feature = "work")]
use super::work::Ledger;
use super::{
    event::{Event, Part, Shape, Started},
    heartbeat::Heartbeat,
    lane::Lane,
    out::{name_track, prefix},
    recent::Recent,
    rows::Rows,
    timeline::Timeline,
};
use crate::{
    clock::Clock,
    details,
    pause_log::PauseLog,
    record::{self, Tag},
    ring::Unread,
};
use gpu_range_core::Site;
use gpu_range_trace::{Kind, NodeId, Pauses, ROOT, Table, format::FIRST_GPU_TRACK};
use std::collections::BTreeMap;

/// One end of a start/end range. The other may come from any ring, in either order.
pub(super) enum Half {
    Start(Begun),
    /// What has come before the start.
    Early {
        end: Option<u64>,
        fields: Vec<(&'static Site, Vec<u64>)>,
    },
}

pub(super) struct Begun {
    pub(super) range: Started,
    pub(super) time: u64,
    pub(super) details: Vec<u64>,
    pub(super) thread: u32,
    /// It has had a begin event.
    pub(super) is_announced: bool,
}

impl Half {
    pub(super) const NOTHING: Self = Self::Early { end: None, fields: Vec::new() };
}

impl Begun {
    pub(super) fn add_fields(&mut self, site: &'static Site, added: &[u64]) {
        self.details = details::joined((self.range.site, &self.details), (site, added));
    }

    pub(super) fn announce(&mut self, timeline: &mut Timeline, table: &Table) {
        let (thread, time, shape) =
            (self.thread, self.time, Shape::Started(self.range, Part::Begin));
        timeline.add(Event { thread, begin: time, end: time, shape }, &self.details, table);
        self.is_announced = true;
    }
}

pub(super) struct Reader {
    pub(super) timeline: Timeline,
    pub(super) clock: Clock,
    pub(super) table: Table,
    pub(super) rows: Rows,
    #[cfg(feature = "work")]
    pub(super) ledger: Ledger,
    pub(super) halves: BTreeMap<u64, Half>,
    /// The node of each path that has been lent.
    pub(super) paths: Recent<NodeId>,
    pub(super) heartbeat: Heartbeat,
    pub(super) pauses: Pauses,
    pause_log: PauseLog,
}

impl Reader {
    pub(super) fn new(timeline: Timeline, clock: Clock) -> Box<Self> {
        let (table, rows, halves, paths, heartbeat, pauses) = Default::default();
        Box::new(Self {
            timeline,
            clock,
            table,
            rows,
            #[cfg(feature = "work")]
            ledger: Ledger::default(),
            halves,
            paths,
            heartbeat,
            pauses,
            pause_log: PauseLog::from_now(),
        })
    }

    /// The start/end ranges that are open.
    pub(super) fn begun(&self) -> impl Iterator<Item = &Begun> {
        self.halves
            .values()
            .filter_map(|half| if let Half::Start(begun) = half { Some(begun) } else { None })
    }

    /// Call this before reading records that were published since the last call.
    #[inline]
    pub(super) fn read_pauses(&mut self) {
        while let Some((stamp, is_pause)) = self.pause_log.next() {
            let time = stamp.map_or(0, |stamp| self.clock.time(stamp));
            self.pause(time, is_pause);
        }
    }

    /// Handles one record. Gives `None` if there is none, or if another lane is to be read next.
    #[inline(always)]
    pub(super) fn read(&mut self, lane: &mut Lane, words: &mut Unread) -> Option<()> {
        let head = words.next()?;
        if let Some(stamp) = record::stamp_if(Tag::Push, head) {
            self.advance(lane, stamp);
            self.push(lane, words, false)
        } else if let Some(stamp) = record::stamp_if(Tag::Pop, head) {
            self.advance(lane, stamp);
            self.pop(lane, false);
            Some(())
        } else {
            let (tag, stamp) = record::split_head(head);
            self.read_other(tag, stamp, lane, words)
        }
    }

    /// Gives the record's time. The lane's may be later: equal times would leave viewers to guess
    /// which range is inside which.
    #[inline(always)]
    fn advance(&mut self, lane: &mut Lane, stamp: u64) -> u64 {
        let time = self.clock.time(stamp);
        lane.latest = time.max(lane.latest + 1);
        time
    }

    #[inline(never)]
    fn read_other(
        &mut self,
        tag: Tag,
        stamp: u64,
        lane: &mut Lane,
        words: &mut Unread,
    ) -> Option<()> {
        #[cfg(feature = "work")]
        if matches!(tag, Tag::Launch | Tag::Capture | Tag::Stall | Tag::Returned | Tag::Memory) {
            let (time, members) = (self.clock.time(stamp), &mut self.timeline.renderer.members);
            return self.ledger.read(tag, time, words, lane, members, &mut self.table);
        }
        let (earliest, time) = (lane.latest + 1, self.advance(lane, stamp));
        match tag {
            Tag::HiddenPush => self.push(lane, words, true)?,
            Tag::Return => {
                record::read_details(words, &mut lane.details)?;
                self.pop(lane, false);
            }
            Tag::Start => self.start(lane, words)?,
            // It was stamped before any wait that it follows.
            Tag::End => self.end(words.next()?, time, lane.thread),
            Tag::Wait => {
                let begin = self.clock.time(words.next()?);
                self.wait(lane, begin.max(earliest));
            }
            Tag::Abandon => self.abandon(lane, time),
            Tag::Mark => self.instant(lane, words, Shape::Mark)?,
            Tag::Counter => self.instant(lane, words, Shape::Counter)?,
            Tag::Gpu => self.gpu_range(words)?,
            Tag::Name => self.name(lane, words)?,
            Tag::Lend => {
                let path = words.next()?;
                self.paths.insert(path, lane.node);
                if lane.wanted.take_if(|wanted| *wanted == path).is_some() {
                    return None;
                }
            }
            Tag::Adopt => match words.next()? {
                path if path == record::NO_PATH || self.paths.get(path).is_some() => {
                    self.adopt(lane, path)
                }
                path => {
                    lane.awaited = Some(path);
                    return None;
                }
            },
            Tag::Fields => self.add_fields(lane, words)?,
            Tag::Leave => {
                let before = lane.nodes_before.pop().unwrap_or(ROOT);
                lane.enter(before);
            }
            Tag::Push | Tag::Pop | Tag::Launch | Tag::Capture => return None,
            Tag::Stall | Tag::Returned | Tag::Memory => return None,
        }
        Some(())
    }

    /// For a new hit, whose details start here.
    #[inline(always)]
    pub(super) fn note_visit(&mut self, lane: &Lane, start: usize) {
        if start != lane.details.len()
            && self.timeline.out.is_wanted()
            && let Some(id) = lane.new_id(start)
        {
            let (thread, time) = (lane.thread, lane.latest);
            self.timeline.add(
                Event { thread, begin: time, end: time, shape: Shape::Visit(id) },
                &[],
                &self.table,
            );
        }
    }

    fn instant(
        &mut self,
        lane: &mut Lane,
        words: &mut Unread,
        shape: fn(&'static Site) -> Shape,
    ) -> Option<()> {
        let (start, thread, time) = (lane.details.len(), lane.thread, lane.latest);
        let shape = shape(record::read_hit(words, &mut lane.details)?);
        self.note_visit(lane, start);
        let event = Event { thread, begin: time, end: time, shape };
        self.timeline.add(event, &lane.details[start..], &self.table);
        lane.details.truncate(start);
        Some(())
    }

    fn gpu_range(&mut self, words: &mut Unread) -> Option<()> {
        let (track, begin, mut details) = (words.next()?, words.next()?, Vec::new());
        let (end, site) = (words.next()?.max(begin), record::read_hit(words, &mut details)?);
        let row = self.rows.of(site, &details, Kind::PushPop, &mut self.table);
        self.table.add_gpu(row, [0, track], begin, end - begin);
        let (thread, shape) = ((FIRST_GPU_TRACK + track) as u32, Shape::OnGpu(site, row));
        self.timeline.add(Event { thread, begin, end, shape }, &details, &self.table);
        Some(())
    }

    fn name(&mut self, lane: &mut Lane, words: &mut Unread) -> Option<()> {
        let (track, mut details) = (words.next()?, Vec::new());
        record::read_details(words, &mut details)?;
        let name = details::label(&details)?;
        if track != record::THIS_THREAD {
            self.timeline.out.name_track(&prefix(FIRST_GPU_TRACK + track), name);
            return Some(());
        }
        lane.name = Some(name.into());
        lane.untold_since.get_or_insert(lane.latest);
        if self.timeline.is_direct() {
            self.tell_name(lane);
        }
        Some(())
    }

    pub(super) fn tell_name(&mut self, lane: &mut Lane) {
        if let (Some(_), Some(name)) = (lane.untold_since.take(), &lane.name) {
            self.timeline.out.name_track(&prefix(lane.thread.into()), name);
        }
    }

    /// Every lane has been read up to `now`.
    #[cfg(feature = "work")]
    pub(super) fn end_pass<'a>(&mut self, lanes: impl Iterator<Item = &'a mut Lane>, now: u64) {
        self.ledger.end_pass(lanes, now, &self.pauses, &mut self.timeline, &mut self.table);
    }

    /// The thread has ended, or the recording has.
    pub(super) fn close_lane(&mut self, lane: &mut Lane, now: u64) {
        let end = if lane.stack.frames().is_empty() { lane.latest } else { now.max(lane.latest) };
        self.abandon(lane, now);
        #[cfg(feature = "work")]
        {
            lane.gpu.has_ended = true;
        }
        if let (Some(since), Some(name), true) =
            (lane.untold_since.take(), &lane.name, self.timeline.out.is_wanted())
        {
            let write = |text: &mut Vec<u8>| name_track(text, &prefix(lane.thread.into()), name);
            self.timeline.add_text(since, [since, end], write);
        }
    }
}

//! The writer's work: records from the rings become trace events and the summary's rows.

use crate::{
    clock::{Clock, Scale},
    file::cannot_write,
    json::Json,
    record::{self, Tag},
    rendered::{Rendered, Renderer},
    ring::{Ring, Unread},
    summary::{Summary, Table},
};
use gpu_range_core::{Value, sys::terminal::notice};
use std::{
    collections::BTreeMap,
    env,
    fs::File,
    io::{self, Write},
    path::PathBuf,
    process,
    sync::Arc,
};

const WRITE_BYTES: usize = 256 << 10;
/// A range open for this long gets a begin event, so that it shows if the process is killed.
const LINGERING_NANOSECONDS: u64 = 200_000_000;
/// Above any real thread id.
const FIRST_GPU_TRACK: u64 = 0x7000_0000;

/// One thread's records.
#[derive(Default)]
struct Lane {
    /// What opens each of its events, up to the timestamp.
    prefix: Vec<u8>,
    open: Vec<Open>,
    /// How many of `open` have had a begin event written.
    announced: usize,
    /// The members of the open ranges that have details.
    text: Vec<u8>,
    latest: u64,
}

struct Open {
    rendered: Rendered,
    begin: u64,
    in_children: u64,
}

/// One end of a start/end range. The other may come from any ring, in either order.
enum Half {
    Start { time: u64, row: usize, rest: Vec<u8> },
    End { time: u64 },
}

pub(crate) struct Trace {
    lanes: Vec<(Arc<Ring>, Lane)>,
    clock: Clock,
    events: Events,
}

struct Events {
    out: Vec<u8>,
    file: io::Result<File>,
    path: PathBuf,
    scale: Scale,
    renderer: Renderer,
    halves: BTreeMap<u64, Half>,
    table: Table,
}

fn prefix(thread: u64) -> Vec<u8> {
    format!(",\n{{\"pid\":{},\"tid\":{thread},\"ts\":", process::id()).into()
}

impl Trace {
    pub(crate) fn new(file: File, path: PathBuf, clock: Clock) -> Self {
        let (mut out, renderer, halves, table): (Vec<u8>, _, _, _) = Default::default();
        let program = env::current_exe().unwrap_or_default();
        // The array form, which viewers open even without its closing bracket.
        out.raw("[\n{\"pid\":")
            .integer(process::id())
            .raw(r#","ph":"M","name":"process_name","args":{"name":"#);
        out.string(&program.file_name().unwrap_or_default().to_string_lossy()).raw("}}");
        let events =
            Events { out, file: Ok(file), path, scale: clock.scale(), renderer, halves, table };
        Self { lanes: Vec::new(), clock, events }
    }

    pub(crate) fn add_thread(&mut self, ring: Arc<Ring>) {
        let lane = Lane { prefix: prefix(ring.thread.into()), ..Lane::default() };
        self.lanes.push((ring, lane));
    }

    pub(crate) fn read_rings(&mut self) {
        let events = &mut self.events;
        self.lanes.retain_mut(|(ring, lane)| {
            let is_closed = ring.is_closed();
            let mut words = ring.unread();
            events.scale = self.clock.scale();
            while events.read(lane, &mut words).is_some() {
                if events.out.len() >= WRITE_BYTES {
                    events.flush();
                }
            }
            if is_closed {
                events.close_all(lane)
            } else {
                events.announce_lingering(lane)
            }
            if ring.is_synchronous {
                events.flush();
            }
            !is_closed
        });
        events.flush();
    }

    pub(crate) fn finish(self) -> io::Result<Summary> {
        let Self { lanes, clock, mut events } = self;
        events.scale = clock.scale();
        for (ring, mut lane) in lanes {
            ring.close();
            events.close_all(&mut lane);
        }
        let (time, prefix) = (events.scale.nanoseconds, prefix(process::id().into()));
        for id in events.halves.keys().copied().collect::<Vec<_>>() {
            events.pair(id, Half::End { time }, &prefix);
        }
        events.out.raw("\n]\n");
        events.flush();
        events.file.map(|_| events.table.summary(events.path))
    }
}

impl Events {
    fn flush(&mut self) {
        if let Ok(file) = &mut self.file
            && let Err(error) = file.write_all(&self.out)
        {
            let error = cannot_write(&self.path, &error);
            notice(format_args!("{error}; recording has stopped"));
            crate::PLUG.set_attached(false);
            self.file = Err(error);
        }
        self.out.clear();
    }

    /// Handles one record, if there is one.
    #[inline(always)]
    fn read(&mut self, lane: &mut Lane, words: &mut Unread) -> Option<()> {
        let (tag, ticks) = record::split_head(words.next()?);
        // Equal times would leave viewers to guess which range is inside which.
        lane.latest = self.scale.time(ticks).max(lane.latest + 1);
        match tag {
            Tag::Push => {
                let rendered = self.renderer.read(words, &mut lane.text, &mut self.table)?;
                lane.open.push(Open { rendered, begin: lane.latest, in_children: 0 });
            }
            Tag::Pop => self.close(lane, None),
            _ => self.read_other(lane, words, tag)?,
        }
        Some(())
    }

    fn read_other(&mut self, lane: &mut Lane, words: &mut Unread, tag: Tag) -> Option<()> {
        let time = lane.latest;
        match tag {
            Tag::Return => {
                record::read_site(words)?;
                self.close(lane, Some(record::read_detail(words, &mut Vec::new())?.1));
            }
            Tag::Start => {
                let id = words.next()?;
                let rendered = self.renderer.read(words, &mut lane.text, &mut self.table)?;
                // Viewers match the two ends by category and id.
                let category =
                    if self.renderer.has_categories(&rendered) { "" } else { r#""cat":"range","# };
                let mut rest = Vec::with_capacity(128);
                rest.raw(r#""id2":{"local":""#).integer(id).raw("\"},").raw(category);
                self.renderer.write(&mut rest, &rendered, &lane.text, None);
                rendered.release(&mut lane.text);
                self.out.raw(&lane.prefix).time(time).raw(r#","ph":"b","#).raw(&rest);
                self.pair(id, Half::Start { time, row: rendered.row, rest }, &lane.prefix);
            }
            Tag::End => {
                let (id, _site) = (words.next()?, words.next());
                self.pair(id, Half::End { time }, &lane.prefix);
            }
            Tag::Gpu => {
                let (track, begin, end) = (words.next()?, words.next()?, words.next()?);
                self.out
                    .raw(prefix(FIRST_GPU_TRACK + track))
                    .time(begin)
                    .raw(r#","ph":"X","dur":"#)
                    .time(end - begin)
                    .raw(",");
                let row = self.copy_rendered(lane, words)?;
                self.table.add_gpu(row, end - begin);
            }
            Tag::Name => {
                match words.next()? {
                    record::THIS_THREAD => self.out.raw(&lane.prefix),
                    track => self.out.raw(prefix(FIRST_GPU_TRACK + track)),
                };
                self.out.raw(r#"0,"ph":"M","name":"thread_name","args":{"name":"#);
                self.out.value(record::read_detail(words, &mut Vec::new())?.1).raw("}}");
            }
            _ => {
                let phase =
                    if tag == Tag::Counter { r#","ph":"C","# } else { r#","ph":"i","s":"t","# };
                self.out.raw(&lane.prefix).time(time).raw(phase);
                self.copy_rendered(lane, words)?;
            }
        }
        Some(())
    }

    /// Ends the event being written with the record's rendered, and gives that rendered's row.
    fn copy_rendered(&mut self, lane: &mut Lane, words: &mut Unread) -> Option<usize> {
        let rendered = self.renderer.read(words, &mut lane.text, &mut self.table)?;
        self.renderer.write(&mut self.out, &rendered, &lane.text, None);
        rendered.release(&mut lane.text);
        Some(rendered.row)
    }

    /// Ends the innermost range. There is none if it began before the recording did.
    #[inline(always)]
    fn close(&mut self, lane: &mut Lane, result: Option<Value>) {
        let Some(Open { rendered, begin, in_children }) = lane.open.pop() else { return };
        let length = lane.latest - begin;
        self.table.add(rendered.row, length, length - in_children);
        if let Some(parent) = lane.open.last_mut() {
            parent.in_children += length;
        }
        self.out.raw(&lane.prefix);
        if lane.open.len() < lane.announced {
            lane.announced = lane.open.len();
            self.out.time(lane.latest).raw(r#","ph":"E","#);
        } else {
            self.out.time(begin).raw(r#","ph":"X","dur":"#).time(length).raw(",");
        }
        self.renderer.write(&mut self.out, &rendered, &lane.text, result);
        rendered.release(&mut lane.text);
    }

    fn close_all(&mut self, lane: &mut Lane) {
        while !lane.open.is_empty() {
            lane.latest = self.scale.nanoseconds.max(lane.latest + 1);
            self.close(lane, None);
        }
    }

    fn announce_lingering(&mut self, lane: &mut Lane) {
        while let Some(open) = lane.open.get(lane.announced)
            && open.begin + LINGERING_NANOSECONDS < self.scale.nanoseconds
        {
            lane.announced += 1;
            self.out.raw(&lane.prefix).time(open.begin).raw(r#","ph":"B","#);
            self.renderer.write(&mut self.out, &open.rendered, &lane.text, None);
        }
    }

    /// Keeps the first half of a start/end range, and writes its end on getting the second.
    fn pair(&mut self, id: u64, half: Half, prefix: &[u8]) {
        match (self.halves.remove(&id), half) {
            (Some(Half::Start { time: start, row, rest }), Half::End { time })
            | (Some(Half::End { time }), Half::Start { time: start, row, rest }) => {
                let length = time.saturating_sub(start).max(1);
                self.table.add(row, length, length);
                self.out.raw(prefix).time(start + length).raw(r#","ph":"e","#).raw(rest);
            }
            (_, half) => _ = self.halves.insert(id, half),
        }
    }
}

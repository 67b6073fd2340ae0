//! The writer's work: records from the rings become trace events and the summary's rows.

use super::{
    clock::{Clock, Scale},
    file::cannot_write,
    json::{self, Json},
    record::{self, Tag},
    ring::{Ring, Unread},
    summary::{Summary, Table},
};
use crate::{Site, Value, control::gate, site::Trait, sys::terminal::notice};
use std::{
    collections::HashMap,
    fs::File,
    io::{self, Write},
    path::PathBuf,
    sync::Arc,
};

const WRITE_BYTES: usize = 256 << 10;
/// A range open for this long gets a begin event, so that it shows if the process is killed.
const LINGERING_NANOSECONDS: u64 = 200_000_000;
/// Above any real thread id.
const FIRST_GPU_TRACK: u64 = 0x7000_0000;

/// One thread's records.
struct Lane {
    ring: Arc<Ring>,
    /// What opens each of its events, up to the timestamp.
    prefix: Vec<u8>,
    open: Vec<Open>,
    /// How many of `open` have had a begin event written.
    announced: usize,
    /// The members of the open ranges that have details.
    members: Vec<u8>,
    latest: u64,
}

struct Open {
    subject: Subject,
    begin: u64,
    in_children: u64,
}

/// What a record is about.
#[derive(Clone, Copy)]
struct Subject {
    site: usize,
    row: usize,
    /// Where its `name`, `cat` and `args` start in the lane's `members`, unless they are the site's.
    members: Option<usize>,
    has_args: bool,
}

struct KnownSite {
    site: &'static Site,
    row: usize,
    /// Its `name` and `cat` members.
    members: Vec<u8>,
    categories: Vec<u8>,
    /// Each value's name, as a key.
    keys: Vec<Vec<u8>>,
}

/// One end of a start/end range. The other may come from any ring, in either order.
enum Half {
    Start { time: u64, row: usize, members: Vec<u8> },
    End { time: u64 },
}

pub(super) struct Trace {
    lanes: Vec<Lane>,
    events: Events,
}

struct Events {
    out: Vec<u8>,
    file: io::Result<File>,
    path: PathBuf,
    clock: Clock,
    scale: Scale,
    sites: Vec<Option<KnownSite>>,
    halves: HashMap<u64, Half>,
    table: Table,
    text: Vec<u8>,
}

fn prefix(thread: u64) -> Vec<u8> {
    format!(",\n{{\"pid\":{},\"tid\":{thread},\"ts\":", std::process::id()).into()
}

impl Trace {
    pub(super) fn new(file: File, path: PathBuf, clock: Clock) -> Self {
        // The array form, which viewers open even without its closing bracket.
        let mut out = format!(
            "[\n{{\"pid\":{},\"ph\":\"M\",\"name\":\"process_name\",\"args\":{{\"name\":",
            std::process::id()
        )
        .into_bytes();
        let program = std::env::current_exe().unwrap_or_default();
        out.string(&program.file_name().unwrap_or_default().to_string_lossy()).raw("}}");
        let (sites, halves, table, text) = Default::default();
        let events = Events {
            out,
            file: Ok(file),
            path,
            clock,
            scale: clock.scale(),
            sites,
            halves,
            table,
            text,
        };
        Self { lanes: Vec::new(), events }
    }

    pub(super) fn add_thread(&mut self, ring: Arc<Ring>) {
        let prefix = prefix(ring.thread.into());
        self.lanes.push(Lane {
            ring,
            prefix,
            open: Vec::new(),
            announced: 0,
            members: Vec::new(),
            latest: 0,
        });
    }

    pub(super) fn read_rings(&mut self) {
        let events = &mut self.events;
        self.lanes.retain_mut(|lane| {
            let (ring, is_closed) = (lane.ring.clone(), lane.ring.is_closed());
            let mut words = ring.unread();
            events.scale = events.clock.scale();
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
            !is_closed
        });
        events.flush();
    }

    pub(super) fn finish(self) -> io::Result<Summary> {
        let Self { lanes, mut events } = self;
        events.scale = events.clock.scale();
        for mut lane in lanes {
            lane.ring.close();
            events.close_all(&mut lane);
        }
        let now = events.scale.nanoseconds;
        for id in events.halves.keys().copied().collect::<Vec<_>>() {
            events.pair(id, Half::End { time: now }, &prefix(std::process::id().into()));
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
            gate::set_attached(gate::RECORDER, false);
            self.file = Err(error);
        }
        self.out.clear();
    }

    /// Handles one record, if there is one.
    #[inline(always)]
    fn read(&mut self, lane: &mut Lane, words: &mut Unread) -> Option<()> {
        let (tag, ticks) = record::split_head(words.next()?);
        // Equal times would leave viewers to guess which range is inside which.
        let time = self.scale.time(ticks).max(lane.latest + 1);
        lane.latest = time;
        match tag {
            Tag::Push => {
                let subject = self.read_subject(lane, words)?;
                lane.open.push(Open { subject, begin: time, in_children: 0 });
            }
            Tag::Pop => self.close(lane, time, &[]),
            _ => self.read_other(lane, words, tag, time)?,
        }
        Some(())
    }

    fn read_other(
        &mut self,
        lane: &mut Lane,
        words: &mut Unread,
        tag: Tag,
        time: u64,
    ) -> Option<()> {
        let kept = lane.members.len();
        match tag {
            Tag::Return => {
                words.next();
                let mut result = br#""return":"#.to_vec();
                result.value(record::read_detail(words, &mut self.text)?.1);
                self.close(lane, time, &result);
            }
            Tag::Start => {
                let (id, subject) = (words.next()?, self.read_subject(lane, words)?);
                let mut members = members(&self.sites, lane, &subject).to_vec();
                // Viewers match the two ends by category and id.
                if self.sites[subject.site].as_ref()?.categories.is_empty() {
                    members.splice(..0, *br#""cat":"range","#);
                }
                members.raw(if subject.has_args { "}" } else { "" });
                self.out
                    .raw(&lane.prefix)
                    .time(time)
                    .raw(r#","ph":"b","id":""#)
                    .integer(id)
                    .raw("\",")
                    .raw(&members)
                    .raw("}");
                self.pair(id, Half::Start { time, row: subject.row, members }, &lane.prefix);
            }
            Tag::End => {
                let (id, _) = (words.next()?, words.next());
                self.pair(id, Half::End { time }, &lane.prefix);
            }
            Tag::Gpu => {
                let (track, begin, end) = (words.next()?, words.next()?, words.next()?);
                let subject = self.read_subject(lane, words)?;
                self.table.add_gpu(subject.row, end - begin);
                self.out
                    .raw(prefix(FIRST_GPU_TRACK + track))
                    .time(begin)
                    .raw(r#","ph":"X","dur":"#)
                    .time(end - begin)
                    .raw(",");
                self.finish_event(lane, &subject, &[]);
            }
            Tag::Name => {
                let track = words.next()?;
                let prefix = if track == record::THIS_THREAD {
                    lane.prefix.clone()
                } else {
                    prefix(FIRST_GPU_TRACK + track)
                };
                let (_, name) = record::read_detail(words, &mut self.text)?;
                self.out
                    .raw(prefix)
                    .raw(r#"0,"ph":"M","name":"thread_name","args":{"name":"#)
                    .value(name)
                    .raw("}}");
            }
            _ => {
                let subject = self.read_subject(lane, words)?;
                let phase =
                    if tag == Tag::Counter { r#","ph":"C","# } else { r#","ph":"i","s":"t","# };
                self.out.raw(&lane.prefix).time(time).raw(phase);
                self.finish_event(lane, &subject, &[]);
            }
        }
        lane.members.truncate(kept);
        Some(())
    }

    #[inline(always)]
    fn read_subject(&mut self, lane: &mut Lane, words: &mut Unread) -> Option<Subject> {
        let (site, details) = record::read_site(words)?;
        let row = match self.sites.get(site.id() as usize) {
            Some(Some(known)) => known.row,
            _ => self.learn(site),
        };
        let subject = Subject { site: site.id() as usize, row, members: None, has_args: false };
        if details == 0 { Some(subject) } else { self.read_details(lane, words, subject, details) }
    }

    fn read_details(
        &mut self,
        lane: &mut Lane,
        words: &mut Unread,
        mut subject: Subject,
        count: usize,
    ) -> Option<Subject> {
        let (known, members) = (self.sites[subject.site].as_ref()?, &mut lane.members);
        subject.members = Some(members.len());
        for position in 0..count {
            match record::read_detail(words, &mut self.text)? {
                (record::LABEL, Value::Str(label)) => {
                    members.raw(r#""name":"#).string(label).raw(&known.categories);
                    if known.site.is(Trait::NamedPerHit) {
                        subject.row = self.table.run_time_row(label).unwrap_or(subject.row);
                    }
                }
                (index, value) => {
                    if position == 0 {
                        members.raw(&known.members);
                    }
                    members.raw(if subject.has_args { "," } else { r#","args":{"# });
                    members.raw(&known.keys[index]).value(value);
                    subject.has_args = true;
                }
            }
        }
        Some(subject)
    }

    #[cold]
    fn learn(&mut self, site: &'static Site) -> usize {
        let id = site.id() as usize;
        let key = |name: &&str| Vec::new().string(name).raw(":").clone();
        let (categories, row) = (json::categories(site), self.table.row(site.label()));
        let members = Vec::new().raw(r#""name":"#).string(site.label()).raw(&categories).clone();
        self.sites.resize_with(self.sites.len().max(id + 1), || None);
        self.sites[id] = Some(KnownSite {
            site,
            row,
            members,
            categories,
            keys: site.spec.value_names.iter().map(key).collect(),
        });
        row
    }

    /// Writes the subject's members, which must be the lane's last, and `result` among its `args`.
    #[inline(always)]
    fn finish_event(&mut self, lane: &Lane, subject: &Subject, result: &[u8]) {
        self.out.raw(members(&self.sites, lane, subject));
        match (subject.has_args, result.is_empty()) {
            (false, true) => self.out.raw("}"),
            (true, true) => self.out.raw("}}"),
            (has_args, false) => {
                self.out.raw(if has_args { "," } else { r#","args":{"# }).raw(result).raw("}}")
            }
        };
    }

    /// Ends the innermost range. There is none if it began before the recording did.
    #[inline(always)]
    fn close(&mut self, lane: &mut Lane, time: u64, result: &[u8]) {
        let Some(Open { subject, begin, in_children }) = lane.open.pop() else { return };
        let length = time - begin;
        self.table.add(subject.row, length, length - in_children);
        if let Some(parent) = lane.open.last_mut() {
            parent.in_children += length;
        }
        if lane.open.len() < lane.announced {
            lane.announced = lane.open.len();
            self.out.raw(&lane.prefix).time(time).raw(r#","ph":"E","#);
        } else {
            self.out.raw(&lane.prefix).time(begin).raw(r#","ph":"X","dur":"#).time(length).raw(",");
        }
        self.finish_event(lane, &subject, result);
        if let Some(start) = subject.members {
            lane.members.truncate(start);
        }
    }

    fn close_all(&mut self, lane: &mut Lane) {
        while !lane.open.is_empty() {
            lane.latest = self.scale.nanoseconds.max(lane.latest + 1);
            self.close(lane, lane.latest, &[]);
        }
    }

    fn announce_lingering(&mut self, lane: &mut Lane) {
        while let Some(open) = lane.open.get(lane.announced)
            && open.begin + LINGERING_NANOSECONDS < self.scale.nanoseconds
        {
            lane.announced += 1;
            let next = lane.open[lane.announced..].iter().find_map(|inner| inner.subject.members);
            let members = match open.subject.members {
                Some(start) => &lane.members[start..next.unwrap_or(lane.members.len())],
                None => members(&self.sites, lane, &open.subject),
            };
            self.out.raw(&lane.prefix).time(open.begin).raw(r#","ph":"B","#).raw(members);
            self.out.raw(if open.subject.has_args { "}}" } else { "}" });
        }
    }

    /// Keeps the first half of a start/end range, and writes its end on getting the second.
    fn pair(&mut self, id: u64, half: Half, prefix: &[u8]) {
        match (self.halves.remove(&id), half) {
            (Some(Half::Start { time: start, row, members }), Half::End { time })
            | (Some(Half::End { time }), Half::Start { time: start, row, members }) => {
                let length = time.saturating_sub(start).max(1);
                self.table.add(row, length, length);
                self.out
                    .raw(prefix)
                    .time(start + length)
                    .raw(r#","ph":"e","id":""#)
                    .integer(id)
                    .raw("\",")
                    .raw(members)
                    .raw("}");
            }
            (_, half) => _ = self.halves.insert(id, half),
        }
    }
}

#[inline(always)]
fn members<'a>(sites: &'a [Option<KnownSite>], lane: &'a Lane, subject: &Subject) -> &'a [u8] {
    match (subject.members, &sites[subject.site]) {
        (Some(start), _) => &lane.members[start..],
        (None, known) => known.as_ref().map_or(&[], |known| &known.members),
    }
}

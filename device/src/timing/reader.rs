//! The thread that reads finished events, and places them on the host's clock.

use super::context::Context;
use crate::{
    cuda::{self, Driver, Handle, Result},
    error::Error,
    stream::Stream,
};
use gpu_range_core::{
    Api, Hit, Named, OwnedHit, Site, names, notice_once, os_thread,
    sys::{Once, terminal::notice},
};
use std::{
    collections::{HashMap, VecDeque},
    sync::{
        Arc,
        atomic::{Ordering::Acquire, fence},
        mpsc::{self, Receiver, Sender},
    },
    time::{Duration, Instant},
};

const POLL_INTERVAL: Duration = Duration::from_millis(5);
/// The driver gives times as `f32` milliseconds, which are precise only near an anchor.
const ANCHOR_LIFE: Duration = Duration::from_millis(500);
/// Past this many tracks, the idle ones' numbers are used again.
const TRACK_LIMIT: usize = 1024;
/// How long a snapshot waits for the reader, which the driver may hold up.
const POLL_LIMIT: Duration = Duration::from_secs(1);
/// How long the end of a recording waits for the GPU to catch up.
const DRAIN_LIMIT: Duration = Duration::from_secs(10);

/// Who takes the times.
#[derive(Clone, Copy)]
pub struct Recipient {
    /// Takes a range, the number and name of its track, and its begin and end.
    pub range: fn(&Hit, u32, &str, (Instant, Instant)),
    /// Takes a function that hands over what the GPU has finished, or waits for the rest too.
    pub collect_with: fn(fn(bool)),
}

pub(super) fn report(error: &Error) {
    notice_once!("a `stream` range has no GPU time: {error}");
}

/// Ranges nest only within one thread, so threads that share a stream get a track each.
#[derive(Clone, Copy)]
pub(super) struct TrackKey {
    pub(super) context: &'static Context,
    pub(super) stream: Handle,
    pub(super) thread: u64,
}

impl TrackKey {
    fn id(&self) -> (u64, Handle, u64) {
        (self.context.id, self.stream, self.thread)
    }
}

pub(super) enum Edge {
    Begin,
    /// The stream keeps its context alive until the range has been read.
    End {
        site: &'static Site,
        hit: Box<OwnedHit>,
        stream: Stream,
    },
}

pub(super) struct Point {
    /// `None` if it could not be recorded, which drops the range.
    pub(super) event: Option<Handle>,
    pub(super) edge: Edge,
}

enum Message {
    Point(TrackKey, Point),
    /// Is dropped once every point so far is with the recorder.
    Drain(Arc<()>),
    /// The same for the points that the GPU has passed.
    Poll(Arc<()>),
}

/// The way to the reader.
pub(super) struct Mailbox {
    sender: Sender<Message>,
    process: u32,
}

static MAILBOX: Once<Mailbox> = Once::new();

impl Mailbox {
    /// `None` in a forked child, which has no reader, and in which CUDA does not work.
    pub(super) fn get() -> Option<&'static Self> {
        MAILBOX.get().filter(|mailbox| mailbox.process == std::process::id())
    }

    /// Starting a thread is slow, so this comes before a range's first event.
    pub(super) fn start(driver: &'static Driver, recipient: Recipient) -> Option<&'static Self> {
        MAILBOX.get_or_make(|| {
            let (sender, messages) = mpsc::channel();
            _ = os_thread::spawn(c"gpu-range GPU", move || {
                const RELAXED: i32 = 2;
                // Otherwise a query from this thread would break another's graph capture.
                _ = driver.exchange_capture_mode(&mut { RELAXED });
                Reader::default().run(&messages, recipient);
            });
            (recipient.collect_with)(collect);
            Self { sender, process: std::process::id() }
        });
        Self::get()
    }

    pub(super) fn send(&self, track: TrackKey, point: Point) {
        _ = self.sender.send(Message::Point(track, point));
    }
}

/// It polls, since waiting on a channel would use up the park token of the user's thread.
fn collect(waits_for_gpu: bool) {
    let Some(mailbox) = Mailbox::get() else { return };
    let (token, start) = (Arc::new(()), Instant::now());
    let message = if waits_for_gpu { Message::Drain } else { Message::Poll };
    _ = mailbox.sender.send(message(token.clone()));
    while Arc::strong_count(&token) > 1 {
        if !waits_for_gpu && start.elapsed() > POLL_LIMIT {
            return notice_once!(
                "the driver is slow to answer, so some GPU times are left to a later snapshot"
            );
        }
        if start.elapsed() > DRAIN_LIMIT {
            return notice(format_args!("the GPU is still busy, so its last ranges are left out"));
        }
        std::thread::sleep(Duration::from_micros(200));
    }
    fence(Acquire);
}

#[derive(Default)]
struct Reader {
    tracks: HashMap<(u64, Handle, u64), Track>,
    anchors: HashMap<u64, Anchor>,
    /// Of tracks that have been forgotten.
    free_ids: Vec<u32>,
}

struct Track {
    id: u32,
    key: TrackKey,
    unread: VecDeque<Point>,
    /// When each open range began.
    open: Vec<Option<Instant>>,
    latest: Option<Instant>,
}

impl Reader {
    fn run(mut self, messages: &Receiver<Message>, recipient: Recipient) {
        let mut tokens = Vec::new();
        loop {
            let is_idle = self.tracks.values().all(|track| track.unread.is_empty());
            let first = is_idle.then(|| {
                tokens.clear();
                messages.recv().ok()
            });
            // Waking for each message would cost its sender a system call.
            std::thread::sleep(POLL_INTERVAL);
            let mut polls = Vec::new();
            for message in first.flatten().into_iter().chain(messages.try_iter().take(1 << 16)) {
                match message {
                    Message::Point(key, point) => self.track(key).unread.push_back(point),
                    Message::Drain(token) => tokens.push(token),
                    Message::Poll(token) => polls.push(token),
                }
            }
            for track in self.tracks.values_mut().filter(|track| !track.unread.is_empty()) {
                let anchor = self.anchors.entry(track.key.context.id).or_default();
                if let Err(error) = track.read(anchor, recipient) {
                    report(&error);
                    track.unread.clear();
                    track.open.clear();
                }
            }
        }
    }

    fn track(&mut self, key: TrackKey) -> &mut Track {
        // Threads and streams come and go.
        if self.tracks.len() >= TRACK_LIMIT && !self.tracks.contains_key(&key.id()) {
            let is_idle = |track: &Track| track.unread.is_empty() && track.open.is_empty();
            self.free_ids.extend(
                self.tracks.extract_if(|_, track| is_idle(track)).map(|(_, track)| track.id),
            );
        }
        let next_id = self.tracks.len() as u32;
        let new = || {
            let id = self.free_ids.pop().unwrap_or(next_id);
            Track { id, key, unread: VecDeque::new(), open: Vec::new(), latest: None }
        };
        self.tracks.entry(key.id()).or_insert_with(new)
    }
}

impl Track {
    /// Reads the points that the GPU has passed.
    fn read(&mut self, anchor: &mut Anchor, recipient: Recipient) -> Result<()> {
        let (context, name) = (self.key.context, self.name());
        if !context.is_alive() {
            return Err(Error { message: "its context is gone".into(), code: None });
        }
        // Dropping the last of these destroys the context, which must not be current then.
        let mut streams = Vec::new();
        context.driver.within(context.handle, || {
            while let Some(point) = self.unread.front() {
                let time = match point.event.map(|event| (event, context.driver.event_query(event)))
                {
                    Some((_, Err(error))) if error.code == Some(cuda::NOT_READY) => break,
                    Some((event, result)) => {
                        let time = result.and_then(|()| anchor.place(context, event))?;
                        context.return_event(event);
                        // A new anchor may move the clock back a little. Order must survive that.
                        self.latest =
                            Some(time).max(self.latest.map(|t| t + Duration::from_nanos(1)));
                        self.latest
                    }
                    None => None,
                };
                match self.unread.pop_front().map(|point| point.edge) {
                    Some(Edge::End { site, hit, stream }) => {
                        streams.push(stream);
                        if let Some(span) = self.open.pop().flatten().zip(time) {
                            hit.with(site, |hit| (recipient.range)(hit, self.id, &name, span));
                        }
                    }
                    _ => self.open.push(time),
                }
            }
            Ok(())
        })
    }

    fn name(&self) -> String {
        let TrackKey { context: Context { gpu, .. }, stream, .. } = self.key;
        let device = gpu
            .cuda_ordinal
            .map(Named::Device)
            .and_then(names::given)
            .unwrap_or_else(|| gpu.name.clone());
        let stream = names::given(Named::Stream(Api::Cuda, stream))
            .unwrap_or_else(|| format!("stream {stream:#x}"));
        format!("{stream} on {device} ({})", gpu.pci().unwrap_or_default())
    }
}

/// An event whose time is known on both clocks.
#[derive(Default)]
struct Anchor {
    stream: Handle,
    current: Option<(Handle, Instant)>,
}

impl Anchor {
    fn place(&mut self, context: &Context, event: Handle) -> Result<Instant> {
        let (anchor, time) = match self.current {
            Some(current @ (_, time)) if time.elapsed() < ANCHOR_LIFE => current,
            _ => self.renew(context)?,
        };
        let milliseconds = cuda::get(|time| context.driver.event_elapsed(time, anchor, event))?;
        let distance =
            Duration::try_from_secs_f64(f64::from(milliseconds.abs()) / 1e3).unwrap_or_default();
        Ok(if milliseconds < 0.0 {
            time.checked_sub(distance).unwrap_or(time)
        } else {
            time + distance
        })
    }

    /// Of several round trips to the GPU, the shortest brackets its event best.
    fn renew(&mut self, context: &Context) -> Result<(Handle, Instant)> {
        const NON_BLOCKING: u32 = 1;
        let driver = context.driver;
        if self.stream == 0 {
            driver.stream_create(&mut self.stream, NON_BLOCKING)?;
        }
        let mut trips = Vec::new();
        for _ in 0..5 {
            let (event, sent) = (context.take_event()?, Instant::now());
            driver.event_record(event, self.stream)?;
            driver.event_wait(event)?;
            trips.push((sent.elapsed(), event, sent));
        }
        trips.sort();
        let (length, event, sent) = trips.remove(0);
        let spare = trips
            .into_iter()
            .map(|(_, event, _)| event)
            .chain(self.current.map(|(event, _)| event));
        spare.for_each(|event| context.return_event(event));
        Ok(*self.current.insert((event, sent + length)))
    }
}

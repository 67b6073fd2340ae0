//! Feeds the writer with made-up records at made-up times, for tests of its figures.

use crate::{
    clock::stamp_of,
    file::{Destination, TraceFile},
    record::{self, Tag},
    ring::{MOST_WORDS, Ring},
    window::Window,
    writer::{Arrival, Trace},
};
use gpu_range_core::Site;
use gpu_range_trace::Summary;
use std::{
    collections::HashMap,
    io,
    path::Path,
    sync::{Arc, atomic::Ordering::Release, mpsc::Sender},
};

/// What a thread does.
#[derive(Clone, Copy)]
pub enum Step {
    Push(&'static Site),
    Pop,
    /// With the range's id.
    Start(&'static Site, u64),
    End(u64),
    /// It has waited for the recorder since this time.
    WaitedSince(u64),
    /// It ends, with its ranges open.
    Abandon,
}

/// A recording. Its times are in nanoseconds, and must grow.
pub struct Script {
    trace: Trace,
    arrivals: Sender<Arrival>,
    rings: HashMap<u32, Arc<Ring>>,
}

impl Script {
    /// The window may be empty, or start with `slow:`.
    pub fn start(path: &Path, window: &str) -> io::Result<Self> {
        let window = Window::parse(window).map_err(io::Error::other)?;
        let (trace, arrivals) =
            Trace::create(Some(TraceFile::claim(&Destination::at(path))?), window)?;
        Ok(Self { trace, arrivals, rings: HashMap::new() })
    }

    pub fn record(&mut self, time: u64, thread: u32, step: Step) {
        let ring = self.rings.entry(thread).or_insert_with(|| {
            let ring = Ring::new(MOST_WORDS).expect("no memory");
            _ = self.arrivals.send(Arrival { number: thread.into(), thread, ring: ring.clone() });
            ring
        });
        let (tag, body) = match step {
            Step::Push(site) => (Tag::Push, vec![record::site_word(site)]),
            Step::Pop => (Tag::Pop, vec![]),
            Step::Start(site, id) => (Tag::Start, vec![id, record::site_word(site)]),
            Step::End(id) => (Tag::End, vec![id]),
            Step::WaitedSince(begin) => (Tag::Wait, vec![stamp_of(begin)]),
            Step::Abandon => (Tag::Abandon, vec![]),
        };
        assert!(body.len() < ring.room(), "the ring is full: call `write` more often");
        let mut cursor = ring.end();
        cursor.put(record::head(tag, stamp_of(time)));
        body.into_iter().for_each(|word| cursor.put(word));
        ring.written().store(cursor.position, Release);
    }

    pub fn set_paused(&mut self, time: u64, is_paused: bool) {
        self.trace.set_time(time, Some(is_paused));
    }

    /// Makes a pass of the writer's thread.
    pub fn write(&mut self, time: u64) {
        self.trace.set_time(time, None);
        self.trace.write_all();
    }

    pub fn snapshot(&mut self, time: u64) -> Summary {
        self.write(time);
        self.trace.summary()
    }

    pub fn finish(mut self, time: u64) -> io::Result<Summary> {
        self.trace.set_time(time, None);
        let (summary, path) = self.trace.finish();
        path.map(|_| summary)
    }
}

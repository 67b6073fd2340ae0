//! A trace that is being written, and the rings that feed it. Whoever holds it may work on it.

use super::{
    lane::Lane,
    out::{Out, opening},
    reader::{Begun, Reader},
    timeline::Timeline,
};
use crate::{clock::Clock, file::TraceFile, ring::Ring};
use gpu_range_trace::{Summary, Times};
use std::{
    collections::BTreeMap,
    io,
    path::PathBuf,
    sync::{
        Arc,
        mpsc::{self, Receiver, Sender},
    },
    time::Instant,
};

/// A thread's first ring.
pub(crate) struct Arrival {
    /// No other arrival has it.
    pub(crate) number: u64,
    pub(crate) thread: u32,
    pub(crate) ring: Arc<Ring>,
}

pub(crate) struct Trace {
    lanes: BTreeMap<u64, (Arc<Ring>, Lane)>,
    arrivals: Receiver<Arrival>,
    /// Boxed, like its file: a debug build copies it at each move, on a stack that may be small.
    reader: Box<Reader>,
}

impl Trace {
    /// With no file, it only counts. Gives the way in for new threads too.
    pub(crate) fn create(mut file: Option<Box<TraceFile>>) -> io::Result<(Self, Sender<Arrival>)> {
        let (clock, (sender, arrivals)) = (Clock::start(), mpsc::channel());
        if let Some(file) = &mut file {
            file.begin(opening(&file.destination, clock.origin))?;
        }
        let reader = Reader::new(Timeline::new(Out::new(file)), clock);
        Ok((Self { lanes: BTreeMap::new(), arrivals, reader }, sender))
    }

    /// The moment that its times count from.
    pub(crate) fn zero(&self) -> Instant {
        self.reader.clock.zero()
    }

    /// Why its file can no longer be written.
    pub(crate) fn failure(&self) -> Option<&io::Error> {
        self.reader.timeline.out.failure.as_ref()
    }

    pub(crate) fn with_file(&mut self, work: fn(&mut TraceFile) -> io::Result<()>) {
        self.reader.timeline.out.with_file(|file, _| work(file));
    }

    /// Stops its clock at `time`, at which the recording may pause or resume.
    #[cfg(feature = "script")]
    pub(crate) fn set_time(&mut self, time: u64, is_pause: Option<bool>) {
        self.reader.clock.stop_at(time);
        is_pause.into_iter().for_each(|is_pause| self.reader.pause(time, is_pause));
    }

    fn take_arrivals(&mut self) {
        for Arrival { number, thread, ring } in self.arrivals.try_iter() {
            self.lanes.insert(number, (ring, Lane { thread, ..Lane::default() }));
        }
    }

    /// Puts one thread's events in the file.
    pub(crate) fn write_one(&mut self, number: u64) {
        if !self.lanes.contains_key(&number) {
            self.take_arrivals();
        }
        if let Some((ring, lane)) = self.lanes.get_mut(&number) {
            read(&mut self.reader, ring, lane);
            self.reader.timeline.out.flush();
        }
    }

    /// Puts every thread's events in the file.
    pub(crate) fn write_all(&mut self) {
        let began = self.reader.clock.now();
        self.take_arrivals();
        let reader = &mut self.reader;
        reader.read_pauses();
        self.lanes.retain(|_, (ring, lane)| {
            let goes_on = read(reader, ring, lane);
            if goes_on {
                reader.announce_lingering(lane, began)
            } else {
                reader.abandon(lane, began)
            }
            goes_on
        });
        reader.tell_time(began);
        reader.timeline.flows.link(began, &mut reader.timeline.out);
        reader.timeline.out.flush();
    }

    /// Every launch in the batch is in a ring by now, so those are read first.
    #[cfg(feature = "work")]
    pub(crate) fn write_work(&mut self, batch: &gpu_range_device::cupti::Batch) {
        self.write_all();
        let Reader { ledger, timeline, table, clock, .. } = &mut *self.reader;
        ledger.take(batch, (&mut timeline.out, table, &mut timeline.flows, clock.zero()));
        timeline.out.flush();
    }

    /// The table, up to the latest pass.
    pub(crate) fn summary(&mut self) -> Summary {
        let (now, mut open) = (self.reader.clock.now(), Vec::new());
        for (_, lane) in self.lanes.values().filter(|(_, lane)| !lane.stack.frames().is_empty()) {
            let (mut stack, now) = (lane.stack.clone(), now.max(lane.latest));
            while let Some(frame) = stack.frames().last() {
                if frame.data.is_hidden {
                    stack.discard(now);
                } else if let Some((frame, times)) = stack.pop(now, &self.reader.pauses) {
                    open.push((frame.data.node, times));
                }
            }
        }
        let age = |begun: &Begun| (begun.range.node, Times::whole(now.saturating_sub(begun.time)));
        self.reader.table.summary_with(open.into_iter().chain(self.reader.begun().map(age)))
    }

    /// Ranges that are still open are counted as such.
    pub(crate) fn finish(mut self) -> (Summary, io::Result<PathBuf>) {
        self.take_arrivals();
        let Self { mut lanes, mut reader, .. } = self;
        lanes.values_mut().for_each(|(ring, lane)| _ = read(&mut reader, ring, lane));
        let now = reader.clock.now();
        reader.read_pauses();
        lanes.values_mut().for_each(|(_, lane)| reader.abandon(lane, now));
        reader.abandon_started(now);
        #[cfg(feature = "work")]
        reader.ledger.finish(&mut reader.timeline.out);
        reader.timeline.flows.link(u64::MAX, &mut reader.timeline.out);
        (reader.table.summary(), reader.timeline.out.finish())
    }
}

/// Reads what a thread has published, and says whether it may publish more.
fn read(reader: &mut Reader, ring: &mut Arc<Ring>, lane: &mut Lane) -> bool {
    loop {
        let (successor, mut words) = (ring.successor(), ring.unread());
        reader.read_pauses();
        while reader.read(lane, &mut words).is_some() {}
        drop(words);
        match successor {
            Some(Some(larger)) => *ring = larger,
            left => return left.is_none(),
        }
    }
}

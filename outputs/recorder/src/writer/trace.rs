//! A trace that is being written, and the rings that feed it. Whoever holds it may work on it.

use super::{
    flight::Flight,
    lanes::{Arrival, Lanes},
    out::{Out, Sink, opening},
    reader::{Begun, Reader},
    render::Renderer,
    timeline::Timeline,
};
use crate::{
    clock::Clock,
    file::{Spool, TraceFile},
    sampling,
    window::Window,
};
use gpu_range_trace::{Selection, Summary, Times};
use std::{
    io,
    path::PathBuf,
    sync::mpsc::{self, Sender},
    time::Instant,
};

/// A window that picks calls looks for hangs and writes its counts this often, at most.
const LOOK_INTERVAL: u64 = 50_000_000;
/// It writes the count of ordinary calls this often, at least.
const TELL_INTERVAL: u64 = 60_000_000_000;

pub(crate) struct Trace {
    lanes: Lanes,
    /// Boxed, like its file: a debug build copies it at each move, on a stack that may be small.
    reader: Box<Reader>,
    window: Window,
    next_look: u64,
    /// When the trace was last told of its selection, and the counts that are news if they change.
    told: (u64, [u64; 3]),
}

impl Trace {
    /// With no file, it only counts. Gives the way in for new threads too.
    pub(crate) fn create(
        mut file: Option<Box<TraceFile>>,
        window: Window,
    ) -> io::Result<(Self, Sender<Arrival>)> {
        let (clock, (sender, arrivals)) = (Clock::start(), mpsc::channel());
        if let Some(file) = &mut file {
            file.begin(opening(&file.destination, clock.origin))?;
        }
        let flight = match (window, &file) {
            (Window::Slow(limit, calls), Some(_)) => Some(Flight::new(limit, calls)),
            _ => None,
        };
        let out = Out::new(match file {
            Some(file) if window.picks_calls() => Sink::Spool(Spool::start(file)?),
            file => file.map_or(Sink::Nowhere, Sink::File),
        });
        let reader = Reader::new(Timeline { out, renderer: Renderer::default(), flight }, clock);
        let (next_look, told) = Default::default();
        let mut trace = Self { lanes: Lanes::new(arrivals), reader, window, next_look, told };
        trace.tell_selection(0, true);
        Ok((trace, sender))
    }

    pub(crate) fn picks_calls(&self) -> bool {
        self.window.picks_calls()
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
        self.reader.timeline.out.with_file(work);
    }

    /// Stops its clock at `time`, at which the recording may pause or resume.
    #[cfg(feature = "script")]
    pub(crate) fn set_time(&mut self, time: u64, is_pause: Option<bool>) {
        self.reader.clock.stop_at(time);
        is_pause.into_iter().for_each(|is_pause| self.reader.pause(time, is_pause));
    }

    /// Puts one thread's events in the file.
    pub(crate) fn write_one(&mut self, number: u64) {
        self.lanes.read(&mut self.reader, number, None);
        self.reader.timeline.out.flush();
    }

    /// Puts every thread's events in the file.
    pub(crate) fn write_all(&mut self) {
        let began = self.reader.clock.now();
        self.lanes.read_all(&mut self.reader, began);
        let is_look_due = self.picks_calls() && began >= self.next_look;
        if is_look_due {
            self.next_look = began + LOOK_INTERVAL;
            self.reader.look_for_hangs(self.lanes.iter(), began);
        }
        self.write_picked();
        if is_look_due || !self.picks_calls() {
            self.reader.announce_lingering(self.lanes.iter(), began);
            self.tell_selection(began, false);
        }
        let Timeline { out, renderer, .. } = &mut self.reader.timeline;
        renderer.flows.link(began, out);
        out.flush();
    }

    fn write_picked(&mut self) {
        let reader = &mut *self.reader;
        if reader.timeline.write_picked(&reader.table) {
            self.lanes.iter().for_each(|lane| reader.tell_name(lane));
        }
    }

    fn selection(&self) -> Option<Selection> {
        let Timeline { out, flight, .. } = &self.reader.timeline;
        let is_sampled = matches!(self.window, Window::Every(..));
        let mut selection =
            if is_sampled { sampling::selection()? } else { flight.as_ref()?.selection() };
        selection.dropped = out.dropped;
        Some(selection)
    }

    fn tell_selection(&mut self, now: u64, is_forced: bool) {
        let Some(selection) = self.selection() else { return };
        let (out, news) = (
            &mut self.reader.timeline.out,
            [selection.written, selection.incomplete, selection.dropped],
        );
        if is_forced
            || out.has_room() && (news != self.told.1 || now >= self.told.0 + TELL_INTERVAL)
        {
            self.told = (now, news);
            out.write_selection(&selection);
            #[cfg(feature = "work")]
            self.reader.ledger.losses.write(out);
        }
    }

    /// Every launch in the batch is in a ring by now, so those are read first.
    #[cfg(feature = "work")]
    pub(crate) fn write_work(&mut self, batch: &gpu_range_device::cupti::Batch) {
        self.write_all();
        let Reader { ledger, timeline, table, clock, .. } = &mut *self.reader;
        ledger.take(batch, (timeline, table, clock.zero()));
        if timeline.out.is_whole() {
            ledger.losses.write(&mut timeline.out);
        }
        timeline.out.flush();
    }

    /// The table, up to the latest pass.
    pub(crate) fn summary(&mut self) -> Summary {
        let (now, mut open) = (self.reader.clock.now(), Vec::new());
        for lane in self.lanes.iter().filter(|lane| !lane.stack.frames().is_empty()) {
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
        let mut summary =
            self.reader.table.summary_with(open.into_iter().chain(self.reader.begun().map(age)));
        summary.selections.extend(self.selection());
        summary
    }

    /// Ranges that are still open are counted as such.
    pub(crate) fn finish(mut self) -> (Summary, io::Result<PathBuf>) {
        let reader = &mut self.reader;
        let began = reader.clock.now();
        self.lanes.read_all(reader, began);
        let now = reader.clock.now();
        reader.read_pauses();
        self.lanes.iter().for_each(|lane| reader.close_lane(lane, now));
        reader.abandon_started(now);
        #[cfg(feature = "work")]
        {
            reader.end_pass(self.lanes.iter(), now);
            reader.ledger.finish(&mut reader.timeline, &mut reader.table);
        }
        self.write_picked();
        let Timeline { out, renderer, .. } = &mut self.reader.timeline;
        renderer.flows.link(u64::MAX, out);
        self.tell_selection(now, true);
        (self.summary(), self.reader.timeline.out.finish())
    }
}

//! Every thread's ring, and the order in which they are read.

use super::{lane::Lane, reader::Reader};
use crate::{
    record::{self, Path},
    ring::Ring,
};
use std::{
    collections::BTreeMap,
    sync::{Arc, mpsc::Receiver},
};

/// A thread's first ring.
pub(crate) struct Arrival {
    /// No other arrival has it.
    pub(crate) number: u64,
    pub(crate) thread: u32,
    pub(crate) ring: Arc<Ring>,
}

struct Source {
    /// `None` once the thread has ended.
    ring: Option<Arc<Ring>>,
    lane: Lane,
}

pub(super) struct Lanes {
    /// By number. One that is being read is missing from its place.
    sources: BTreeMap<u64, Option<Box<Source>>>,
    arrivals: Receiver<Arrival>,
}

impl Lanes {
    pub(super) fn new(arrivals: Receiver<Arrival>) -> Self {
        Self { sources: BTreeMap::new(), arrivals }
    }

    pub(super) fn iter(&mut self) -> impl Iterator<Item = &mut Lane> {
        self.sources.values_mut().flatten().map(|source| &mut source.lane)
    }

    fn take_arrivals(&mut self) {
        for Arrival { number, thread, ring } in self.arrivals.try_iter() {
            let lane = Lane { thread, ..Lane::default() };
            self.sources.insert(number, Some(Box::new(Source { ring: Some(ring), lane })));
        }
    }

    /// Reads all that was published before `now`, and closes the lanes of threads that have ended.
    pub(super) fn read_all(&mut self, reader: &mut Reader, now: u64) {
        self.take_arrivals();
        reader.read_pauses();
        for number in self.sources.keys().copied().collect::<Vec<_>>() {
            self.read(reader, number, None);
        }
        for source in self.sources.values_mut().flatten().filter(|source| source.ring.is_none()) {
            reader.close_lane(&mut source.lane, now);
        }
        #[cfg(feature = "work")]
        reader.end_pass(self.iter(), now);
        self.sources.retain(|_, source| source.as_ref().is_none_or(|source| source.ring.is_some()));
    }

    /// Reads what one thread has published, or only up to the lending of a path.
    ///
    /// A path is lent before it is adopted, and what the lender did until then came earlier still.
    /// So a lane that waits for another is never needed meanwhile.
    pub(super) fn read(&mut self, reader: &mut Reader, number: u64, until: Option<Path>) {
        if !self.sources.contains_key(&number) {
            self.take_arrivals();
        }
        let Some(mut source) = self.sources.get_mut(&number).and_then(Option::take) else { return };
        source.lane.wanted = until;
        #[cfg(feature = "work")]
        {
            source.lane.gpu.is_followed = gpu_range_device::cupti::live_bytes().is_some();
        }
        while let Some(ring) = &source.ring {
            let (successor, mut words) = (ring.successor(), ring.unread());
            reader.read_pauses();
            loop {
                while reader.read(&mut source.lane, &mut words).is_some() {}
                let Some(path) = source.lane.awaited.take() else { break };
                self.read(reader, record::lender(path), Some(path));
                reader.adopt(&mut source.lane, path);
            }
            drop(words);
            match successor.filter(|_| source.lane.wanted == until) {
                Some(next) => source.ring = next,
                None => break,
            }
        }
        self.sources.insert(number, Some(source));
    }
}

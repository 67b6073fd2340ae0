//! Arrows along the path of each correlation id, from one thread or poll to the next.

use super::{
    json::Json,
    out::{Out, prefix},
};
use std::{collections::HashMap, mem};

/// An id is forgotten once between this many and twice as many others have come after it.
const REMEMBERED_IDS: usize = 1 << 16;

/// An id turned up on a thread, outside any range that has it.
#[derive(Clone, Copy)]
pub(super) struct Visit {
    pub(super) id: u64,
    pub(super) thread: u32,
    pub(super) time: u64,
}

#[derive(Default)]
pub(super) struct Flows {
    /// Rings are read one by one, so these are out of order.
    unlinked: Vec<Visit>,
    /// Each id's latest visit.
    recent: HashMap<u64, Visit>,
    older: HashMap<u64, Visit>,
    prefixes: HashMap<u32, Vec<u8>>,
    arrows: u64,
}

impl Flows {
    pub(super) fn add(&mut self, visit: Visit) {
        self.unlinked.push(visit);
    }

    /// Draws the arrows that end before `time`, up to which every ring has been read.
    pub(super) fn link(&mut self, time: u64, out: &mut Out) {
        let mut visits = mem::take(&mut self.unlinked);
        visits.sort_by_key(|visit| visit.time);
        for visit in visits.drain(..visits.partition_point(|visit| visit.time < time)) {
            let earlier = self.recent.insert(visit.id, visit);
            if let Some(earlier) = earlier.or_else(|| self.older.remove(&visit.id)) {
                self.draw(earlier, visit, out);
            }
            if self.recent.len() >= REMEMBERED_IDS {
                self.older = mem::take(&mut self.recent);
            }
        }
        self.unlinked = visits;
        self.prefixes.clear();
    }

    fn draw(&mut self, from: Visit, to: Visit, out: &mut Out) {
        self.arrows += 1;
        for (end, phase) in [(from, r#","ph":"s""#), (to, r#","ph":"f","bp":"e""#)] {
            let prefix =
                self.prefixes.entry(end.thread).or_insert_with(|| prefix(end.thread.into()));
            // Viewers tie an end to the range that it falls in.
            out.text
                .raw(prefix)
                .time(end.time + 1)
                .raw(phase)
                .raw(r#","id":"#)
                .integer(self.arrows);
            out.text.raw(r#","cat":"flow","name":"flow"}"#);
        }
        out.flush_if_full();
    }
}

//! Arrows along the path of each correlation id, from one thread or poll to the next.

use super::{
    json::Json,
    out::{Out, prefix},
    recent::Recent,
};
use std::{collections::HashMap, mem};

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
    recent: Recent<Visit>,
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
            // The flight recorder may give an older visit later.
            if let Some(earlier) = self.recent.insert(visit.id, visit)
                && earlier.time <= visit.time
            {
                self.draw([earlier, visit].map(|end| (end.thread, end.time + 1)), out);
            }
        }
        self.unlinked = visits;
        self.prefixes.clear();
    }

    /// Each end is a thread or a GPU's track, and a time. Viewers tie it to the range that it falls in.
    fn draw(&mut self, [from, to]: [(u32, u64); 2], out: &mut Out) {
        let arrow = self.start(from, out);
        self.finish(arrow, to, out);
        out.flush_if_full();
    }

    /// Gives the arrow's number, which is not 0.
    pub(super) fn start(&mut self, from: (u32, u64), out: &mut Out) -> u64 {
        self.arrows += 1;
        self.write(self.arrows, from, r#","ph":"s""#, out);
        self.arrows
    }

    /// An arrow may have many heads.
    pub(super) fn finish(&mut self, arrow: u64, to: (u32, u64), out: &mut Out) {
        self.write(arrow, to, r#","ph":"f","bp":"e""#, out);
    }

    fn write(&mut self, arrow: u64, (thread, time): (u32, u64), phase: &str, out: &mut Out) {
        let prefix = self.prefixes.entry(thread).or_insert_with(|| prefix(thread.into()));
        out.text.raw(prefix).time(time).raw(phase).raw(r#","id":"#).integer(arrow);
        out.text.raw(r#","cat":"flow","name":"flow"}"#);
    }
}

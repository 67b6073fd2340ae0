//! Tells version 1, which has no header, from other tools' traces.
//!
//! Chrome's format allows much that the recorder never wrote, and that would be misread.

use super::events::NO_TRACE;
use crate::event::{Event, Name};
use anyhow::{Result, bail};
use gpu_range_trace::format::{FIRST_GPU_TRACK, FIRST_WORK_TRACK};
use std::collections::{HashMap, HashSet};

const NOT_BEGUN: &str = "ends a range that has not begun";

/// What is remembered of a process with no header.
#[derive(Default)]
pub struct Shape {
    threads: HashMap<u64, Thread>,
    started: HashSet<String>,
    gpu_tracks: HashSet<u64>,
}

#[derive(Default)]
struct Thread {
    /// When its open ranges began.
    begun: Vec<u64>,
    /// When its latest finished range began and ended.
    latest: (u64, u64),
}

impl Thread {
    /// Nesting is found from the order: a range comes after those inside it.
    fn end(&mut self, event: &Event) -> Option<&'static str> {
        let begin = if event.ph == 'E' { self.begun.pop() } else { Some(event.ts.0) };
        let Some(begin) = begin else { return Some(NOT_BEGUN) };
        let end = event.ts.0.saturating_add(event.dur.0);
        let (other_begin, other_end) = std::mem::replace(&mut self.latest, (begin, end));
        (end < other_end || end == other_end && other_begin < begin && begin < end)
            .then_some("comes after a range that it is nested in, or that ended later")
    }
}

impl Shape {
    pub fn check(&mut self, event: &Event) -> Result<()> {
        let Some(why) = self.oddity(event) else { return Ok(()) };
        let name = &event.name;
        bail!(
            "{NO_TRACE}, or its header is gone: `{name}` {why}. \
            Open another tool's trace at https://ui.perfetto.dev"
        )
    }

    fn oddity(&mut self, event: &Event) -> Option<&'static str> {
        let id = event.id2.map(|id| id.get());
        match event.ph {
            'M' if event.cat == "__metadata" => Some("is metadata as Chrome writes it"),
            'M' => {
                if event.args().is_ok_and(|Name { name }| is_gpu_track(&name)) {
                    self.gpu_tracks.insert(event.tid);
                }
                None
            }
            _ if event.node.is_some() => Some("has a node that nothing defines"),
            _ if event.tid >= FIRST_GPU_TRACK => (event.tid >= FIRST_WORK_TRACK
                || !self.gpu_tracks.contains(&event.tid))
            .then_some("is on a thread whose id is among those of GPU tracks"),
            'B' => {
                self.threads.entry(event.tid).or_default().begun.push(event.ts.0);
                None
            }
            'X' | 'E' => self.threads.entry(event.tid).or_default().end(event),
            'b' | 'e' if id.is_none() => Some("is asynchronous and has no `id2`"),
            'b' => (!self.started.insert(id?.to_owned())).then_some("has an open range's id"),
            'e' => (!self.started.remove(id?)).then_some(NOT_BEGUN),
            'i' | 'C' => None,
            _ => Some("is of a kind that the recorder never wrote"),
        }
    }
}

/// Version 1 named one `STREAM on GPU (ADDRESS)`.
fn is_gpu_track(name: &str) -> bool {
    name.contains(" on ") && name.ends_with(')')
}

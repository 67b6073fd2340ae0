//! Tells version 1, which has no header, from other tools' traces.
//!
//! Chrome's format allows much that the recorder never wrote, and that would be misread.

use super::events::NO_TRACE;
use crate::event::{Event, Name};
use anyhow::{Result, bail};
use gpu_range_trace::format::{FIRST_GPU_TRACK, FIRST_WORK_TRACK};
use std::collections::{HashMap, HashSet};

/// What is remembered of a process with no header.
#[derive(Default)]
pub struct Shape {
    /// When each thread's latest whole range began and ended.
    latest: HashMap<u64, (u64, u64)>,
    started: HashSet<String>,
    gpu_tracks: HashSet<u64>,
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
            'X' => {
                let (begin, end) = (event.ts.0, event.ts.0.saturating_add(event.dur.0));
                let (other_begin, other_end) = self.latest.insert(event.tid, (begin, end))?;
                (end < other_end || end == other_end && other_begin < begin && begin < end)
                    .then_some("comes after a range that it is nested in, or that ended later")
            }
            'b' | 'e' if id.is_none() => Some("is asynchronous and has no `id2`"),
            'b' => (!self.started.insert(id?.to_owned())).then_some("has an open range's id"),
            'e' => self.started.take(id?).and(None),
            'B' | 'E' | 'i' | 'C' => None,
            _ => Some("is of a kind that the recorder never wrote"),
        }
    }
}

/// Version 1 named one `STREAM on GPU (ADDRESS)`.
fn is_gpu_track(name: &str) -> bool {
    name.contains(" on ") && name.ends_with(')')
}

//! Launches, from when a thread makes them until their work has come, in bounded memory.

use super::outside::ThreadName;
use crate::writer::scope::{Chain, Replay};
use gpu_range_device::cupti::{Origin, Stall};
use gpu_range_trace::NodeId;
use std::{collections::HashMap, mem};

/// More than the driver's queues and CUPTI's buffers hold. Only lost records leave a launch waiting.
const WAITING_LIMIT: usize = 1 << 17;
/// A launch is forgotten once between this much and twice as much work has come since its last.
const SERVED_LIMIT: usize = 1 << 15;

#[derive(Default)]
pub(super) struct Launch {
    pub(super) chain: Chain,
    /// For work that has no range: its thread's parent, and its thread's name.
    pub(super) node: NodeId,
    pub(super) name: ThreadName,
    /// `None` if the recorder was paused.
    pub(super) window: Option<u64>,
    pub(super) thread: u32,
    pub(super) time: u64,
    pub(super) needs_arrow: bool,
    /// When its call returned, and what its work says of that call. Either may be known first.
    pub(super) returned_at: Option<u64>,
    pub(super) stall: Option<Stall>,
    pub(super) replay: Option<Box<Replay>>,
    /// Whether it must get a record, and has had none.
    pub(super) is_awaited: bool,
}

#[derive(Default)]
struct Generations {
    young: HashMap<Origin, Launch>,
    old: HashMap<Origin, Launch>,
}

impl Generations {
    fn remove(&mut self, origin: Origin) -> Option<Launch> {
        self.young.remove(&origin).or_else(|| self.old.remove(&origin))
    }

    fn age(&mut self) {
        mem::swap(&mut self.young, &mut self.old);
        self.young.clear();
    }
}

#[derive(Default)]
pub(super) struct Launches {
    waiting: Generations,
    /// Those that have had work, and may have more.
    served: Generations,
    servings: usize,
    /// How many are awaited, with those that have waited too long to be kept.
    pub(super) awaited: u64,
}

impl Launches {
    pub(super) fn add(&mut self, origin: Origin, launch: Launch) {
        if self.waiting.young.len() >= WAITING_LIMIT {
            self.waiting.age();
        }
        self.awaited += u64::from(launch.is_awaited);
        self.waiting.young.insert(origin, launch);
    }

    pub(super) fn take(&mut self, origin: Origin) -> Option<Launch> {
        let mut launch = self.waiting.remove(origin).or_else(|| self.served.remove(origin))?;
        self.awaited -= u64::from(mem::take(&mut launch.is_awaited));
        Some(launch)
    }

    pub(super) fn get(&mut self, origin: Origin) -> Option<&mut Launch> {
        let Self { waiting, served, .. } = self;
        [&mut waiting.young, &mut served.young, &mut waiting.old, &mut served.old]
            .into_iter()
            .find_map(|launches| launches.get_mut(&origin))
    }

    /// Keeps a launch for any more of its work.
    pub(super) fn put_back(&mut self, origin: Origin, launch: Launch) {
        self.servings += 1;
        if self.servings.is_multiple_of(SERVED_LIMIT) {
            self.served.age();
        }
        self.served.young.insert(origin, launch);
    }
}

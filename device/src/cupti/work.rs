//! Work that a GPU has done, on its way from whoever collects it to whoever records it.

use std::{sync::Arc, time::Instant};

/// Names a moment on a thread, and so the ranges that were open then.
pub type Origin = u64;

/// Who takes the work.
pub trait Recipient: Sync {
    /// Whether work that is launched now is wanted.
    fn wants_work(&self) -> bool;
    /// The calling thread is about to launch work, which will have this origin.
    fn launching(&self, launch: u32);
    /// The calling thread has captured work, to be replayed. This lasts until it is forgotten.
    fn captured(&self, origin: Origin);
    /// Whether any thread is capturing now.
    fn set_capturing(&self, is_capturing: bool);
    /// Takes finished work, after the calls that made its origins. It may wait.
    fn deliver(&self, batch: Batch);
}

/// What has finished since the last batch.
#[derive(Debug, Default)]
pub struct Batch {
    /// In the order in which it began.
    pub work: Vec<Work>,
    /// The name of each device in `work`.
    pub devices: Vec<(u32, String)>,
    /// The name of each stream in `work`.
    pub streams: Vec<(Stream, String)>,
    /// Origins that no later batch names.
    pub forgotten: Vec<Origin>,
    /// How many records the vendor's library dropped.
    pub dropped: u64,
    /// How many came with no time, since their work had failed or was still running.
    pub unfinished: u64,
}

/// A device's queue of work.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Stream {
    /// The device's ordinal.
    pub device: u32,
    /// Tells it from the device's other streams.
    pub id: u32,
}

/// One kernel, copy or set.
#[derive(Debug)]
pub struct Work {
    /// Where it was launched.
    pub launch: Origin,
    /// Whether it is known to be all that its launch did.
    pub is_alone: bool,
    /// Where it was captured, if it is a replay and that is known.
    pub capture: Option<Origin>,
    /// Where it ran.
    pub stream: Stream,
    /// When it began.
    pub begin: Instant,
    /// When it ended.
    pub end: Instant,
    /// The kernel's name, or the kind of copy.
    pub name: Arc<str>,
    /// How large it was.
    pub size: Size,
}

/// How large a piece of work was.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Size {
    /// A kernel's.
    Threads {
        /// Blocks, in each dimension.
        grid: [u32; 3],
        /// Threads of a block, in each dimension.
        block: [u32; 3],
    },
    /// A copy's or a set's.
    Bytes(u64),
}

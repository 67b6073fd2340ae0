//! Work that a GPU has done, on its way from whoever collects it to whoever records it.

use std::{sync::Arc, time::Instant};

/// Names a moment on a thread, and so the ranges that were open then.
pub type Origin = u64;

/// Who takes the work.
pub trait Recipient: Sync {
    /// Whether work that is launched now is wanted.
    fn wants_work(&self) -> bool;
    /// The calling thread is about to launch work, which will have this origin. With
    /// `needs_record`, that work is lost unless a later batch names the origin.
    fn launching(&self, launch: u32, needs_record: bool);
    /// The calling thread enters a call that may hold it up. Says whether its return is of interest.
    fn stalling(&self, stall: Stall) -> bool;
    /// That call returns, or one that has launched a kernel or a copy.
    fn returned(&self);
    /// The calling thread has got this many bytes of device memory, or with 0 given some back.
    fn memory_changed(&self, allocated: u64, live: u64);
    /// Holds the calling thread up while it launches work faster than that is taken.
    fn wait_while(&self, is_behind: &dyn Fn() -> bool);
    /// The calling thread has captured work, to be replayed. This lasts until it is forgotten.
    fn captured(&self, origin: Origin);
    /// Whether any thread is capturing now.
    fn set_capturing(&self, is_capturing: bool);
    /// Takes finished work, after the calls that made its origins. It may wait.
    fn deliver(&self, batch: Batch);
}

/// What a thread does in the driver, besides launching.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stall {
    /// It waits for the GPU.
    Waiting,
    /// It allocates or frees.
    Allocating,
    /// It loads or compiles kernels, unless it finds them loaded.
    Loading,
}

/// What has finished since the last batch.
#[derive(Debug, Default)]
pub struct Batch {
    /// In the order in which it began.
    pub work: Vec<Work>,
    /// No later batch has work that began before this.
    pub complete_until: Option<Instant>,
    /// The name of each device in `work`.
    pub devices: Vec<(u32, String)>,
    /// The name of each stream in `work`.
    pub streams: Vec<(Stream, String)>,
    /// Origins that no later batch names.
    pub forgotten: Vec<Origin>,
    /// How many records CUPTI dropped.
    pub dropped: u64,
    /// The launch of each record that came with no time.
    pub untimed: Vec<(Origin, Untimed)>,
    /// Why no more work will come.
    pub stop_cause: Option<String>,
}

/// Why a record has no time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Untimed {
    /// At the end, its work had failed or was still running.
    Unfinished,
    /// CUPTI gave up on it, as it does when its buffers on the device are full.
    NotMeasured,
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
    /// What its call did besides launching: wait for this copy, or perhaps load this new kernel.
    pub stall: Option<Stall>,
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

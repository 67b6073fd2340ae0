//! What the writer knows of one thread, for the sake of its use of the GPU.

use super::scope::Chain;
use gpu_range_device::cupti::{Origin, Stall};
use gpu_range_trace::NodeId;

#[derive(Default)]
pub(super) struct GpuLane {
    /// The ranges that were open at its latest launch.
    pub(super) chain: Chain,
    /// Whether CUPTI is loaded. Else nobody wants its stays.
    pub(super) is_followed: bool,
    /// Those that the ledger has yet to take.
    pub(super) stays: Vec<Stay>,
    /// Its latest call of the driver, unless that is known to have returned.
    pub(super) call: Option<OpenCall>,
    pub(super) has_launched: bool,
    pub(super) has_ended: bool,
}

/// A thread was in one node, from the end of the stay before.
#[derive(Clone, Copy)]
pub(super) struct Stay {
    pub(super) node: NodeId,
    pub(super) end: u64,
}

#[derive(Clone, Copy)]
pub(super) enum OpenCall {
    Launch(Origin),
    /// A long one is counted in parts, so that it shows in a hang.
    Stall {
        stall: Stall,
        begin: u64,
        counted_until: u64,
    },
}

impl GpuLane {
    #[inline(always)]
    pub(super) fn note_stay(&mut self, node: NodeId, end: u64) {
        if self.is_followed {
            self.stays.push(Stay { node, end });
        }
    }
}

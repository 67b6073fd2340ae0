//! What the writer knows of one thread.

#[cfg(feature = "work")]
use super::gpu_lane::GpuLane;
use crate::{details, record::Path};
use gpu_range_core::Site;
use gpu_range_trace::{NodeId, ROOT, Stack};
use std::sync::Arc;

#[derive(Default)]
pub(crate) struct Lane {
    pub(super) thread: u32,
    pub(super) stack: Stack<Open>,
    /// Where in the tree what the thread does now belongs.
    pub(super) node: NodeId,
    /// What that was before each adoption that has not ended.
    pub(super) nodes_before: Vec<NodeId>,
    /// A path that it has adopted, and whose lending is still in another thread's ring.
    pub(super) awaited: Option<Path>,
    /// A path of its own that another lane waits for.
    pub(super) wanted: Option<Path>,
    /// How many of the open ranges have had a begin event written.
    pub(super) announced: usize,
    /// Those of the open ranges, the outermost first.
    pub(super) details: Vec<u64>,
    pub(super) latest: u64,
    pub(super) name: Option<Arc<str>>,
    /// Since when it has had a name that the trace has not been told.
    pub(super) untold_since: Option<u64>,
    #[cfg(feature = "work")]
    pub(super) gpu: GpuLane,
}

/// An open push/pop range.
#[derive(Clone, Copy)]
pub(super) struct Open {
    pub(super) site: &'static Site,
    pub(super) node: NodeId,
    /// The lane's node before it. Unless the thread had adopted one, that is the range round it.
    pub(super) outer: NodeId,
    /// Where its details start in the lane's.
    pub(super) details: usize,
    /// It is counted nowhere, and was opened for the sake of a graph or of the range round it.
    pub(super) is_hidden: bool,
}

impl Lane {
    /// From its latest record on, the thread is in this node.
    #[inline(always)]
    pub(super) fn enter(&mut self, node: NodeId) {
        #[cfg(feature = "work")]
        self.gpu.note_stay(self.node, self.latest);
        self.node = node;
    }

    /// The node of the range round the one at this depth, unless that is its parent in the tree.
    #[inline(always)]
    pub(super) fn host_of(&self, depth: usize) -> Option<NodeId> {
        if self.nodes_before.is_empty() {
            return None;
        }
        let frames = self.stack.frames();
        let host = depth.checked_sub(1).map_or(ROOT, |outer| frames[outer].data.node);
        (host != frames[depth].data.outer).then_some(host)
    }

    /// Those of the open range at this depth.
    pub(super) fn details_of(&self, depth: usize) -> &[u64] {
        let start = |depth: usize| self.stack.frames().get(depth).map(|open| open.data.details);
        &self.details[start(depth).unwrap_or(0)..start(depth + 1).unwrap_or(self.details.len())]
    }

    /// The correlation id of a new hit, whose details start here, unless the innermost range has it too.
    #[inline]
    pub(super) fn new_id(&self, start: usize) -> Option<u64> {
        let id = details::correlation(&self.details[start..])?;
        let outer = self.stack.frames().last().map(|open| &self.details[open.data.details..start]);
        (outer.and_then(details::correlation) != Some(id)).then_some(id)
    }
}

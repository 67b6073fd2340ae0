//! An event of the timeline, before it becomes text.

use gpu_range_core::Site;
use gpu_range_trace::{NodeId, RowId, Times};

/// Its details go beside it.
#[derive(Clone, Copy)]
pub(super) struct Event {
    /// Or a GPU's track.
    pub(super) thread: u32,
    pub(super) begin: u64,
    pub(super) end: u64,
    pub(super) shape: Shape,
}

#[derive(Clone, Copy)]
pub(super) enum Shape {
    Pushed(Pushed, Part),
    Started(Started, Part),
    Mark(&'static Site),
    Counter(&'static Site),
    OnGpu(&'static Site, RowId),
    /// The recorder made the thread wait in this node.
    Wait(NodeId),
    /// A correlation id turned up.
    Visit(u64),
    /// Its details are this many bytes of JSON. What caused it began at `since`.
    Text {
        bytes: usize,
        since: u64,
    },
}

impl Event {
    /// Whether it can be left out. The two halves of a range go together.
    #[inline(always)]
    pub(super) fn is_whole(&self) -> bool {
        match self.shape {
            Shape::Pushed(_, part) | Shape::Started(_, part) => part == Part::Whole,
            _ => true,
        }
    }

    /// From when on it is of interest.
    #[inline(always)]
    pub(super) fn since(&self) -> u64 {
        if let Shape::Text { since, .. } = self.shape { since } else { self.begin }
    }
}

/// How much of a range an event holds.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Part {
    Whole,
    /// Up to the event's end, its times are known. After that, more may be its own.
    Begin,
    /// The same, if no later time can be known to be its own.
    BlindBegin,
    End,
}

#[derive(Clone, Copy)]
pub(super) struct Pushed {
    pub(super) site: &'static Site,
    pub(super) node: NodeId,
    /// The node of the range round it on its thread, where that is not its parent.
    pub(super) host: Option<u32>,
    pub(super) times: Times,
    /// It was given up before its end.
    pub(super) is_open: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Started {
    pub(super) site: &'static Site,
    pub(super) node: NodeId,
    pub(super) id: u64,
    pub(super) is_open: bool,
}

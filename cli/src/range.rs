//! A range of a trace, as each view of it gets it.

use crate::fields::Fields;
use gpu_range_trace::{NodeId, RowId, Times};

/// Which range it is. With no node, its place in the tree is yet to be found.
#[derive(Clone, Copy)]
pub struct Span {
    pub row: RowId,
    pub node: Option<NodeId>,
    pub thread: u64,
    pub begin: u64,
}

/// Which process it is.
#[derive(Clone, Copy, Default)]
pub struct Owner {
    pub id: u64,
    /// Ids repeat across files.
    pub number: u64,
    pub rank: Option<u64>,
    /// Its wall clock at zero.
    pub origin: u64,
    /// Its trace holds the calls that took longer than this, and few others.
    pub slow_limit: Option<u64>,
}

#[derive(Clone, Copy)]
pub struct Range<'a> {
    pub span: Span,
    pub times: Times,
    /// It had not ended, and its length is its age.
    pub is_open: bool,
    pub owner: &'a Owner,
    /// Its label, formatted.
    pub name: &'a str,
    pub fields: Fields<'a>,
}

impl Range<'_> {
    pub fn end(&self) -> u64 {
        self.span.begin.saturating_add(self.times.length).saturating_add(self.times.waited)
    }

    /// For the views that need to know its nesting at once.
    pub fn node(&self) -> anyhow::Result<NodeId> {
        self.span
            .node
            .ok_or_else(|| anyhow::anyhow!("this option needs a trace of format 2 or later"))
    }
}

//! The ranges by the path of ranges that they were nested in.

use crate::{
    gpu_columns::{UsesGpu, write_table},
    key::Key,
    layout::{Column, time, titles},
    usage::GpuUsage,
    work::GpuWork,
};
use std::{fmt, time::Duration};

/// Deeper branches are indented no further, and give their depth as a number.
const INDENT_LIMIT: usize = 40;

/// Each branch comes before those nested in it, and the one with more GPU work or time first.
#[derive(Debug)]
pub struct Tree {
    /// The rows that the branches belong to.
    pub keys: Vec<Key>,
    /// In the order in which they are shown.
    pub branches: Vec<Branch>,
}

/// The ranges of one row at one path.
#[derive(Debug)]
#[non_exhaustive]
pub struct Branch {
    /// Its place in [`Tree::keys`].
    pub row: usize,
    /// Zero for outermost and start/end ranges.
    pub depth: usize,
    /// How many ranges ended.
    pub calls: u64,
    /// Their time together, with that of the open ones so far.
    pub total: Duration,
    /// The total, less the time in nested ranges and the unseen time.
    pub self_time: Duration,
    /// The part of the total in which nested ranges might have gone unrecorded.
    pub unseen: Duration,
    /// How many ranges had not ended.
    pub open: u64,
    /// The age of the oldest of those.
    pub open_age: Duration,
    /// The kernels, copies and sets that they launched, if any.
    pub work: Option<GpuWork>,
    /// The GPU's idle time in them, their waits for it, and their device memory.
    pub usage: GpuUsage,
}

impl UsesGpu for Branch {
    fn work(&self) -> Option<GpuWork> {
        self.work
    }

    fn usage(&self) -> &GpuUsage {
        &self.usage
    }
}

const COLUMNS: &[Column<Branch>] = &[
    ("calls", |branch| Some(branch.calls.to_string())),
    ("total", |branch| time(branch.total).filter(|_| branch.calls + branch.open != 0)),
    ("self", |branch| time(branch.self_time).filter(|_| branch.calls + branch.open != 0)),
    ("unseen", |branch| time(branch.unseen).filter(|_| !branch.unseen.is_zero())),
    ("open", |branch| (branch.open != 0).then(|| branch.open.to_string())),
    ("open for", |branch| time(branch.open_age).filter(|_| branch.open != 0)),
];

impl fmt::Display for Tree {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (titles, is_wide) = (titles(&self.keys), f.alternate());
        let indented = |&Branch { row, depth, .. }: &Branch| {
            let number = if depth > INDENT_LIMIT { format!("[{depth}] ") } else { String::new() };
            format!("{}{number}{}", "  ".repeat(depth.min(INDENT_LIMIT)), titles[row])
        };
        write_table(f, COLUMNS, &self.branches, self.branches.iter().map(indented), is_wide)
    }
}

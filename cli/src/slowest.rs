//! The longest single ranges.

use gpu_range_trace::{
    RowId,
    layout::{Column, LABEL_COLUMNS, cut_apart, time, write_table},
};
use std::{cmp::Reverse, collections::BinaryHeap, fmt, time::Duration};

/// One range. The longer is the greater.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Single {
    pub length: u64,
    pub begin: u64,
    pub row: RowId,
    /// Its label, formatted.
    pub name: String,
    pub correlation: Option<u64>,
    pub process: u64,
    pub thread: u64,
    /// It had not ended, and `length` is its age.
    pub is_open: bool,
}

#[derive(Default)]
pub struct Slowest {
    count: usize,
    /// Only the rows with this label take part.
    label: Option<String>,
    /// Only the ranges with this id take part.
    correlation: Option<u64>,
    kept: BinaryHeap<Reverse<Single>>,
}

impl Slowest {
    pub fn new(count: usize, label: Option<&str>, correlation: Option<u64>) -> Self {
        Self {
            count,
            label: label.map(|label| label.trim().to_owned()),
            correlation,
            kept: BinaryHeap::new(),
        }
    }

    #[inline]
    pub fn wants(&self, length: u64, label: &str) -> bool {
        let beats_one = || self.kept.peek().is_some_and(|Reverse(least)| length > least.length);
        (self.kept.len() < self.count || beats_one())
            && self.label.as_ref().is_none_or(|wanted| wanted.eq_ignore_ascii_case(label))
    }

    pub fn add(&mut self, range: Single) {
        if self.correlation.is_none_or(|id| range.correlation == Some(id)) {
            self.kept.push(Reverse(range));
        }
        if self.kept.len() > self.count {
            self.kept.pop();
        }
    }

    /// The longest first.
    pub fn into_list(self) -> Vec<Single> {
        self.kept.into_sorted_vec().into_iter().map(|Reverse(range)| range).collect()
    }
}

pub fn write(out: &mut String, ranges: &[Single]) -> fmt::Result {
    const COLUMNS: &[Column<Single>] = &[
        ("time", |range| time(Duration::from_nanos(range.length))),
        ("state", |range| range.is_open.then(|| "still open".to_owned())),
        ("start", |range| Some(format!("{:.6}s", range.begin as f64 / 1e9))),
        ("process", |range| Some(range.process.to_string())),
        ("thread", |range| Some(range.thread.to_string())),
        ("correlation", |range| Some(range.correlation?.to_string())),
    ];
    write_table(
        out,
        COLUMNS,
        ranges,
        cut_apart(LABEL_COLUMNS, ranges.iter().map(|range| &*range.name)),
    )
}

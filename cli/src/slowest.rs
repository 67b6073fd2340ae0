//! The longest single ranges.

use crate::{fields::Fields, range::Range};
use gpu_range_trace::{
    RowId, Table,
    layout::{Column, LABEL_COLUMNS, cut_apart, shortened, time, write_table},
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
    /// Their JSON.
    pub fields: String,
    pub rank: Option<u64>,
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
    pub fn add(&mut self, range: &Range, table: &Table) {
        let beats_one =
            || self.kept.peek().is_some_and(|Reverse(least)| range.times.length > least.length);
        let has_label =
            |wanted: &String| wanted.eq_ignore_ascii_case(&table.key(range.span.row).label);
        if (self.kept.len() < self.count || beats_one())
            && self.label.as_ref().is_none_or(has_label)
            && self.correlation.is_none_or(|id| range.fields.correlation() == Some(id))
        {
            self.keep(range);
        }
    }

    fn keep(&mut self, &Range { span, times, is_open, owner, name, fields }: &Range) {
        self.kept.push(Reverse(Single {
            length: times.length,
            begin: span.begin,
            row: span.row,
            name: name.into(),
            correlation: fields.correlation(),
            fields: fields.0.into(),
            rank: owner.rank,
            process: owner.id,
            thread: span.thread,
            is_open,
        }));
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
        ("rank", |range| Some(range.rank?.to_string())),
        ("process", |range| Some(range.process.to_string())),
        ("thread", |range| Some(range.thread.to_string())),
        ("correlation", |range| Some(range.correlation?.to_string())),
    ];
    let with_fields = |(name, range): (String, &Single)| match Fields(&range.fields)
        .shown(|name| name != "correlation")
    {
        fields if fields.is_empty() => name,
        fields => format!("{name} [{}]", shortened(&fields)),
    };
    let names = cut_apart(LABEL_COLUMNS, ranges.iter().map(|range| &*range.name));
    write_table(out, COLUMNS, ranges, names.into_iter().zip(ranges).map(with_fields))
}

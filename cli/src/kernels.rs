//! GPU work by its name and the path of its ranges.

use gpu_range_core::notice_once;
use gpu_range_trace::{
    NodeId, ROOT, Table,
    layout::{Column, LABEL_COLUMNS, cut_apart, rate, time, write_table},
};
use std::{cmp::Reverse, collections::HashMap, fmt, iter, time::Duration};

/// A program that compiles kernels as it runs has no end of names.
const LINE_LIMIT: usize = 1 << 15;
const OTHER_KERNELS: &str = "(other kernels)";
/// Templates make names long, and tell them apart late.
const NAME_COLUMNS: usize = 100;

#[derive(Default)]
pub struct Kernels {
    sums: HashMap<NodeId, HashMap<String, Sums>>,
    lines: usize,
}

#[derive(Clone, Copy, Default)]
pub struct Sums {
    pub launches: u64,
    pub total: u64,
    pub max: u64,
    /// What a copy or a set moved.
    pub bytes: Option<u64>,
}

pub struct Line<'a> {
    pub name: &'a str,
    /// The labels of its ranges, outermost first.
    pub path: Vec<&'a str>,
    pub sums: Sums,
}

impl Kernels {
    pub fn add(&mut self, node: NodeId, mut name: &str, length: u64, bytes: Option<u64>) {
        let names = self.sums.entry(node).or_default();
        if !names.contains_key(name) {
            self.lines += 1;
            if self.lines > LINE_LIMIT {
                notice_once!(
                    "the kernels after the first {LINE_LIMIT} are shown as {OTHER_KERNELS}"
                );
                name = OTHER_KERNELS;
            }
            names.entry(name.to_owned()).or_default();
        }
        let Some(sums) = names.get_mut(name) else { return };
        sums.launches += 1;
        (sums.total, sums.max) = (sums.total.saturating_add(length), sums.max.max(length));
        sums.bytes = bytes.map(|bytes| bytes.saturating_add(sums.bytes.unwrap_or(0)));
    }

    /// The largest total first.
    pub fn lines<'a>(&'a self, table: &'a Table) -> Vec<Line<'a>> {
        let mut lines = Vec::new();
        for (node, names) in &self.sums {
            let nodes = iter::successors(Some(*node), |node| Some(table.place(*node).0));
            let label = |node| &*table.key(table.place(node).1).label;
            let mut path: Vec<_> = nodes.take_while(|node| *node != ROOT).map(label).collect();
            path.reverse();
            lines.extend(names.iter().map(|(name, &sums)| Line { name, path: path.clone(), sums }));
        }
        lines.sort_by_cached_key(|line| (Reverse(line.sums.total), line.name, line.path.clone()));
        lines
    }
}

pub fn write(out: &mut String, lines: &[Line]) -> fmt::Result {
    const COLUMNS: &[Column<Sums>] = &[
        ("launches", |sums| Some(sums.launches.to_string())),
        ("GPU total", |sums| time(Duration::from_nanos(sums.total))),
        ("mean", |sums| time(Duration::from_nanos(sums.total / sums.launches))),
        ("max", |sums| time(Duration::from_nanos(sums.max))),
        ("GB/s", |sums| Some(rate(sums.bytes? as f64 / sums.total.max(1) as f64))),
    ];
    if lines.is_empty() {
        out.push_str(
            "No kernel was recorded. That needs the feature `cupti`, and an NVIDIA GPU.\n",
        );
        return Ok(());
    }
    let names = cut_apart(NAME_COLUMNS, lines.iter().map(|line| line.name));
    let mut labels =
        cut_apart(LABEL_COLUMNS, lines.iter().flat_map(|line| line.path.iter().copied()))
            .into_iter();
    let title = |(line, name): (&Line, String)| {
        let path: Vec<_> = labels.by_ref().take(line.path.len()).collect();
        format!("{}: {name}", path.join(" > "))
    };
    let sums: Vec<_> = lines.iter().map(|line| line.sums).collect();
    write_table(out, COLUMNS, &sums, lines.iter().zip(names).map(title))
}

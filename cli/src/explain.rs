//! `--explain`: where the slowest call's time went, beside where a typical one's does.

use crate::{fields::Fields, range::Range};
use anyhow::{Result, bail};
use fastrand::Rng;
use gpu_range_core::sys::terminal::Printable;
use gpu_range_trace::{
    Kind, RowId, Table,
    layout::{Column, shortened, time, titles, write_table},
};
use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
    fmt::{self, Write},
    time::Duration,
};

/// How many calls stand for all of them.
const SAMPLE_LIMIT: usize = 501;
/// Past this many, a thread's nested ranges are added up by row.
const NESTED_LIMIT: usize = 1 << 14;

/// The self time and the number of some ranges of one row.
#[derive(Clone, Copy, Default)]
pub struct Share {
    pub time: u64,
    pub calls: u64,
}

#[derive(Clone, Default)]
pub struct Call {
    pub length: u64,
    pub begin: u64,
    pub is_open: bool,
    pub rank: Option<u64>,
    /// Their JSON.
    pub fields: String,
    shares: BTreeMap<RowId, Share>,
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Outside,
    Call,
    Nested,
}

pub struct Explain {
    label: String,
    /// By node.
    roles: Vec<Role>,
    /// By process and thread: what has ended in the call that is open, with when it began.
    nested: BTreeMap<[u64; 2], Vec<(u64, RowId, Share)>>,
    slowest: Option<Call>,
    sample: Vec<Call>,
    sampled_from: usize,
    random: Rng,
}

pub struct Line {
    pub row: RowId,
    pub slowest: Share,
    /// The medians over the other calls.
    pub typical: Share,
}

pub struct Explanation {
    pub slowest: Call,
    /// The one of median length.
    pub typical: Option<Call>,
    pub lines: Vec<Line>,
}

fn by_row(ranges: impl Iterator<Item = (u64, RowId, Share)>) -> BTreeMap<RowId, Share> {
    let mut shares = BTreeMap::<_, Share>::new();
    for (_, row, Share { time, calls }) in ranges {
        let sum = shares.entry(row).or_default();
        *sum = Share { time: sum.time.saturating_add(time), calls: sum.calls + calls };
    }
    shares
}

impl Explain {
    pub fn new(label: &str) -> Self {
        let (nested, slowest, sample, sampled_from) = Default::default();
        let (label, roles) = (label.trim().to_owned(), vec![Role::Outside]);
        Self { label, roles, nested, slowest, sample, sampled_from, random: Rng::with_seed(0) }
    }

    fn role(&mut self, node: usize, table: &Table) -> Role {
        while self.roles.len() <= node {
            let (parent, row) = table.place(self.roles.len());
            let is_call = table.key(row).kind == Kind::PushPop
                && table.key(row).label.eq_ignore_ascii_case(&self.label);
            self.roles.push(match (self.roles[parent], is_call) {
                (Role::Outside, true) => Role::Call,
                (Role::Outside, false) => Role::Outside,
                _ => Role::Nested,
            });
        }
        self.roles[node]
    }

    /// A thread's ranges must come in the order in which they ended.
    pub fn add(&mut self, range: &Range, table: &Table) -> Result<()> {
        let (role, thread) =
            (self.role(range.node()?, table), [range.owner.number, range.span.thread]);
        if role == Role::Outside {
            return Ok(());
        }
        let (nested, length, begin) =
            (self.nested.entry(thread).or_default(), range.times.length, range.span.begin);
        nested.push((
            begin,
            range.span.row,
            Share { time: length.saturating_sub(range.times.nested), calls: 1 },
        ));
        if role == Role::Nested {
            if nested.len() >= NESTED_LIMIT {
                *nested = by_row(nested.drain(..))
                    .into_iter()
                    .map(|(row, share)| (begin, row, share))
                    .collect();
            }
            return Ok(());
        }
        // Those that began earlier had their parent on another thread.
        let nested =
            self.nested.remove(&thread).into_iter().flatten().filter(|(first, ..)| *first >= begin);
        let call = || Call {
            length,
            begin,
            is_open: range.is_open,
            rank: range.owner.rank,
            fields: range.fields.0.into(),
            shares: by_row(nested),
        };
        let is_ordinary = |length: u64| range.owner.slow_limit.is_none_or(|limit| length <= limit);
        if self.slowest.as_ref().is_none_or(|slowest| length > slowest.length) {
            let earlier = self
                .slowest
                .replace(call())
                .filter(|call| !call.is_open && is_ordinary(call.length));
            earlier.into_iter().for_each(|earlier| self.offer(|| earlier));
        } else if !range.is_open && is_ordinary(length) {
            self.offer(call);
        }
        Ok(())
    }

    /// All that are offered are equally likely to stay.
    fn offer(&mut self, call: impl FnOnce() -> Call) {
        self.sampled_from += 1;
        if self.sample.len() < SAMPLE_LIMIT {
            self.sample.push(call());
        } else if let Some(kept) = self.sample.get_mut(self.random.usize(..self.sampled_from)) {
            *kept = call();
        }
    }

    pub fn finish(mut self, table: &Table) -> Result<Explanation> {
        let Some(slowest) = self.slowest else {
            let label = shortened(&self.label);
            if table.summary().rows.iter().any(|row| row.label.eq_ignore_ascii_case(&self.label)) {
                bail!(
                    "`{label}` has no push/pop call, so nothing nests in it; `--correlation ID` lists one request"
                )
            }
            bail!("no row has the label `{label}`; `gpu-range report` lists them")
        };
        let median = |row: RowId, figure: fn(&Share) -> u64| {
            let mut figures: Vec<_> =
                self.sample.iter().map(|call| call.shares.get(&row).map_or(0, figure)).collect();
            figures.sort_unstable();
            figures.get(figures.len() / 2).copied().unwrap_or(0)
        };
        let line = |row: RowId| {
            let typical = Share {
                time: median(row, |share| share.time),
                calls: median(row, |share| share.calls),
            };
            Line { row, slowest: slowest.shares.get(&row).copied().unwrap_or_default(), typical }
        };
        let rows: BTreeSet<_> =
            self.sample.iter().chain([&slowest]).flat_map(|call| call.shares.keys()).collect();
        let mut lines: Vec<_> = rows
            .into_iter()
            .copied()
            .map(line)
            .filter(|line| line.slowest.calls + line.typical.calls != 0)
            .collect();
        lines.sort_by_key(|line| Reverse(line.excess()));
        self.sample.sort_by_key(|call| call.length);
        Ok(Explanation { slowest, typical: self.sample.get(self.sample.len() / 2).cloned(), lines })
    }
}

impl Line {
    fn excess(&self) -> i128 {
        i128::from(self.slowest.time) - i128::from(self.typical.time)
    }
}

impl Explanation {
    pub fn write(&self, out: &mut String, table: &Table) -> fmt::Result {
        const COLUMNS: &[Column<Line>] = &[
            ("excess", |line| {
                let sign = if line.excess() < 0 { '-' } else { '+' };
                Some(format!(
                    "{sign}{:.2?}",
                    Duration::from_nanos(line.excess().unsigned_abs() as u64)
                ))
            }),
            ("self", |line| time(Duration::from_nanos(line.slowest.time))),
            ("typical", |line| time(Duration::from_nanos(line.typical.time))),
            ("calls", |line| Some(line.slowest.calls.to_string())),
            ("typical", |line| Some(line.typical.calls.to_string())),
        ];
        for (which, call) in
            [("The slowest", Some(&self.slowest)), ("A typical", self.typical.as_ref())]
        {
            let Some(Call { length, begin, is_open, rank, fields, .. }) = call else {
                writeln!(out, "There is no ordinary call to compare it with.")?;
                continue;
            };
            let (verb, length) = (
                if *is_open { "has been open for" } else { "took" },
                Duration::from_nanos(*length),
            );
            let fields = Fields(fields).shown(|_| true);
            let rank = rank.map_or(String::new(), |rank| format!(" on rank {rank}"));
            let colon = if fields.is_empty() { "." } else { ": " };
            writeln!(
                out,
                "{which} call began{rank} at {:.6}s and {verb} {length:.2?}{colon}{}",
                *begin as f64 / 1e9,
                Printable(&fields)
            )?;
        }
        let keys: Vec<_> = self.lines.iter().map(|line| table.key(line.row).clone()).collect();
        write_table(out, COLUMNS, &self.lines, titles(&keys))
    }
}

//! `--by`: a table for each rank, thread or value of a field.

use crate::{
    fields::Fields,
    range::{Owner, Range},
};
use anyhow::{Result, ensure};
use gpu_range_core::notice_once;
use gpu_range_trace::{GpuUsage, Key, NodeId, Piece, ROOT, Row, RowId, Table};
use std::{borrow::Cow, collections::HashMap};

const PART_LIMIT: usize = 1024;
const OTHER_VALUES: &str = "(other values)";

#[derive(Clone, PartialEq)]
pub enum By {
    Rank,
    Thread,
    Field(String),
}

impl By {
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        match text.trim().trim_end_matches(',') {
            "" => Err("write `rank`, `thread` or the name of a field"),
            word if word.eq_ignore_ascii_case("rank") => Ok(Self::Rank),
            word if word.eq_ignore_ascii_case("thread") => Ok(Self::Thread),
            name => Ok(Self::Field(name.into())),
        }
    }

    pub fn name(&self) -> &str {
        match self {
            Self::Rank => "rank",
            Self::Thread => "thread",
            Self::Field(name) => name,
        }
    }
}

#[derive(Default)]
pub struct Part {
    /// `None` for the ranges that lack the field.
    pub text: Option<String>,
    pub table: Table,
    /// Its own for each of the whole table's.
    nodes: HashMap<NodeId, NodeId>,
    /// By its own rows: the sum of the moments, on the wall clock, at which the ranges began and ended.
    moments: Vec<u128>,
}

pub struct Split {
    pub by: By,
    pub parts: Vec<Part>,
    by_text: HashMap<String, usize>,
    /// By process and thread.
    by_number: HashMap<[u64; 2], usize>,
    /// The part that the latest range went to, which the next one mostly does too.
    latest: Option<([u64; 2], usize)>,
    thread_names: HashMap<[u64; 2], String>,
}

impl Part {
    fn node(&mut self, node: NodeId, whole: &Table) -> NodeId {
        let (mut missing, mut outer) = (Vec::new(), node);
        let mut own = loop {
            match self.nodes.get(&outer) {
                _ if outer == ROOT => break ROOT,
                Some(own) => break *own,
                None => missing.push(outer),
            }
            outer = whole.place(outer).0;
        };
        for node in missing.into_iter().rev() {
            let row = self.table.row(whole.key(whole.place(node).1).clone());
            own = self.table.node(own, row);
            self.nodes.insert(node, own);
        }
        own
    }

    /// Twice the mean moment of the middle of the row's ranges.
    pub fn timing(&self, key: &Key, count: u64) -> Option<u128> {
        self.moments.get(self.table.find(key)?)?.checked_div(count.into())
    }
}

impl Split {
    pub fn new(by: By) -> Self {
        let (by_text, by_number, latest, thread_names) = Default::default();
        Self { by, parts: vec![Part::default()], by_text, by_number, latest, thread_names }
    }

    fn named(&mut self, text: Cow<str>) -> usize {
        if let Some(place) = self.by_text.get(&*text) {
            return *place;
        }
        if self.parts.len() > PART_LIMIT && text != OTHER_VALUES {
            notice_once!("what comes after the first {PART_LIMIT} values is under {OTHER_VALUES}");
            return self.named(OTHER_VALUES.into());
        }
        self.parts.push(Part { text: Some(text.to_string()), ..Part::default() });
        *self.by_text.entry(text.into()).or_insert(self.parts.len() - 1)
    }

    fn part(&mut self, owner: &Owner, thread: u64, fields: Fields) -> &mut Part {
        let key = [owner.number, if self.by == By::Thread { thread } else { 0 }];
        let place = match (&self.by, self.latest.filter(|(latest, _)| *latest == key)) {
            (By::Field(name), _) => fields.get(name).map_or(0, |value| self.named(value)),
            (_, Some((_, place))) => place,
            (by, None) => {
                let place = self.by_number.get(&key).copied().unwrap_or_else({
                    let text = match (by, owner.rank) {
                        (By::Thread, _) => thread.to_string(),
                        (_, Some(rank)) => rank.to_string(),
                        (_, None) => format!("process {}", owner.id),
                    };
                    || self.named(text.into())
                });
                if place <= PART_LIMIT {
                    self.by_number.insert(key, place);
                }
                self.latest.insert((key, place)).1
            }
        };
        &mut self.parts[place]
    }

    pub fn add(&mut self, range: &Range, whole: &Table) -> Result<()> {
        let part = self.part(range.owner, range.span.thread, range.fields);
        let node = part.node(range.node()?, whole);
        if range.is_open {
            part.table.add_open(node, range.times)
        } else {
            part.table.add(node, range.times)
        }
        let row = part.table.place(node).1;
        part.moments.resize(part.moments.len().max(row + 1), 0);
        part.moments[row] +=
            [range.span.begin, range.end(), range.owner.origin, range.owner.origin]
                .map(u128::from)
                .iter()
                .sum::<u128>();
        Ok(())
    }

    /// A stream's range does not say which thread made it.
    pub fn add_gpu(
        &mut self,
        owner: &Owner,
        fields: Fields,
        key: &Key,
        [track, begin, length]: [u64; 3],
    ) {
        if self.by != By::Thread {
            let table = &mut self.part(owner, 0, fields).table;
            let row: RowId = table.find(key).unwrap_or_else(|| table.row(key.clone()));
            table.add_gpu(row, [owner.number, track], begin, length);
        }
    }

    /// A kernel says only which process launched it.
    pub fn add_work(&mut self, owner: &Owner, piece: Piece, whole: &Table) {
        if self.by == By::Rank {
            let part = self.part(owner, 0, Fields::default());
            let node = part.node(piece.node, whole);
            part.table.add_work(Piece { node, window: None, ..piece });
        }
    }

    /// The same goes for this.
    pub fn add_usage(&mut self, owner: &Owner, node: NodeId, usage: &GpuUsage, whole: &Table) {
        if self.by == By::Rank {
            let part = self.part(owner, 0, Fields::default());
            let node = part.node(node, whole);
            part.table.work.add_usage(node, usage);
        }
    }

    pub fn name_thread(&mut self, owner: &Owner, thread: u64, name: String) {
        if self.by == By::Thread && self.thread_names.len() < 16 * PART_LIMIT {
            self.thread_names.insert([owner.number, thread], name);
        }
    }

    /// Each of the whole table's rows in its parts, the largest first.
    pub fn rows(&self, whole: &[Row]) -> Result<Vec<(Row, Option<String>)>> {
        let by = self.by.name();
        ensure!(
            self.parts.len() > 1 || whole.is_empty(),
            "no range has a field `{by}`; `--slowest N` shows fields"
        );
        let name_of = |(key, place)| Some((place, self.thread_names.get(key)?));
        let names: HashMap<&usize, _> = self.by_number.iter().filter_map(name_of).collect();
        let mut rows = Vec::new();
        for (place, part) in self.parts.iter().enumerate() {
            let with_name =
                |id: &String| names.get(&place).map_or(id.clone(), |name| format!("{name} {id}"));
            rows.extend(
                part.table
                    .summary()
                    .rows
                    .into_iter()
                    .map(|row| (row, part.text.as_ref().map(with_name))),
            );
        }
        let order: HashMap<_, _> = whole.iter().map(Row::key).zip(0..).collect();
        rows.sort_by_cached_key(|(row, _)| {
            (order.get(&row.key()).copied(), std::cmp::Reverse(row.total))
        });
        Ok(rows)
    }
}

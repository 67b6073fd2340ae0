//! Reads traces into the table that the recorder keeps as it writes them.

use crate::{
    event::Event,
    input,
    kernels::Kernels,
    slowest::{Single, Slowest},
    unplaced::Unplaced,
};
use anyhow::{Context, Result};
use gpu_range_core::notice_once;
use gpu_range_trace::{
    Key, Kind, NodeId, Piece, ROOT, RowId, Table,
    format::{self, FIRST_GPU_TRACK, FIRST_WORK_TRACK, NO_CATEGORY},
};
use serde::Deserialize;
use std::{
    collections::{BTreeMap, HashMap},
    path::Path,
};

/// Version 1 has no templates, so each formatted label is a name. Those past this many share a row.
const NAMED_ROWS: usize = 4096;
const OTHER_LABELS: &str = "(other labels)";
const NO_ROOM: &str = "cannot keep a temporary file";

pub struct Analysis {
    table: Table,
    slowest: Slowest,
    kernels: Kernels,
    unplaced: Unplaced,
    /// By kind, domain and name.
    named_rows: HashMap<String, RowId>,
}

#[derive(Default)]
struct Process {
    /// Ids repeat across files.
    number: u64,
    /// The table's, by the numbers that the process gave them.
    rows: Vec<RowId>,
    nodes: Vec<NodeId>,
    devices: BTreeMap<usize, usize>,
    /// The ranges that have had only their first event, by thread and by id.
    begun: BTreeMap<u64, Vec<Open>>,
    started: BTreeMap<String, Open>,
    latest: u64,
}

/// The numbers of a range. With no node, its place in the tree is yet to be found.
#[derive(Clone, Copy)]
struct Span {
    row: RowId,
    node: Option<NodeId>,
    thread: u64,
    begin: u64,
    nested: u64,
}

struct Open {
    span: Span,
    name: String,
    correlation: Option<u64>,
}

#[derive(Deserialize)]
struct RowDefinition {
    id: usize,
    label: String,
    kind: String,
    domain: Option<String>,
    function: Option<String>,
}

#[derive(Deserialize)]
struct NodeDefinition {
    id: usize,
    parent: usize,
    row: usize,
}

#[derive(Deserialize)]
struct DeviceDefinition {
    id: usize,
    name: String,
}

#[derive(Deserialize)]
struct Amounts {
    node: usize,
    flops: f64,
    bytes: f64,
}

#[derive(Deserialize)]
struct Lost {
    dropped: u64,
    unfinished: u64,
}

impl Analysis {
    pub fn of(
        paths: &[impl AsRef<Path>],
        slowest: Slowest,
    ) -> Result<(Table, Vec<Single>, Kernels)> {
        let (table, kernels, unplaced, named_rows) = Default::default();
        let mut this = Self { table, slowest, kernels, unplaced, named_rows };
        let mut processes = Vec::new();
        let sources = input::read(paths, |event, _, place| {
            while processes.len() <= place {
                let number = processes.len() as u64;
                processes.push(Process { number, nodes: vec![ROOT], ..Process::default() });
            }
            this.take(event, &mut processes[place])
        })?;
        for (source, process) in sources.iter().zip(processes) {
            this.end_open_ranges(source.id, process)?;
        }
        this.unplaced.count_in(&mut this.table).context(NO_ROOM)?;
        Ok((this.table, this.slowest.into_list(), this.kernels))
    }

    fn take(&mut self, event: &Event, process: &mut Process) -> Result<()> {
        let end = event.ts.0.saturating_add(event.dur.0);
        if event.tid >= FIRST_WORK_TRACK {
            return self.count_work(event, process);
        }
        if event.tid >= FIRST_GPU_TRACK && event.ph == 'X' {
            let known = event.row.and_then(|row| process.rows.get(row).copied());
            let row = known.unwrap_or_else(|| self.named_row(event, Kind::PushPop));
            self.table.add_gpu(row, event.dur.0);
            return Ok(());
        }
        process.latest = process.latest.max(end);
        let id = || event.id2.map_or("", |id| id.get());
        let open =
            |span| Open { span, name: event.name.to_string(), correlation: event.correlation() };
        let span = match event.ph {
            'M' => return self.define(event, process),
            'X' => Some(self.span(event, process, Kind::PushPop)),
            'B' => {
                let span = self.span(event, process, Kind::PushPop);
                process.begun.entry(event.tid).or_default().push(open(span));
                None
            }
            'E' => {
                let begun = process.begun.get_mut(&event.tid).and_then(Vec::pop);
                begun.map(|open| Span { nested: event.nested.0, ..open.span })
            }
            'b' => {
                let span = self.span(event, process, Kind::StartEnd);
                process.started.insert(id().to_owned(), open(span));
                None
            }
            'e' => process.started.remove(id()).map(|open| open.span),
            _ => None,
        };
        let Some(span) = span else { return Ok(()) };
        self.count(span, end, (event.pid, process), || {
            (event.name.to_string(), event.correlation())
        })
    }

    fn define(&mut self, event: &Event, process: &mut Process) -> Result<()> {
        if event.name == format::ROW {
            let RowDefinition { id, label, kind, domain, function } = event.args()?;
            if let Some(kind) = Kind::named(&kind).filter(|_| id == process.rows.len()) {
                process.rows.push(self.table.row(Key { label, domain, kind, function }));
            }
        } else if event.name == format::NODE {
            let NodeDefinition { id, parent, row } = event.args()?;
            let place = process.nodes.get(parent).zip(process.rows.get(row));
            if let Some((parent, row)) = place.filter(|_| id == process.nodes.len()) {
                process.nodes.push(self.table.node(*parent, *row));
            }
        } else if event.name == format::DEVICE {
            let DeviceDefinition { id, name } = event.args()?;
            let number = self.table.work.device(process.devices.get(&id).copied(), name);
            process.devices.insert(id, number);
        } else if event.name == format::AMOUNTS {
            let Amounts { node, flops, bytes } = event.args()?;
            let node = process.nodes.get(node).into_iter();
            node.for_each(|node| self.table.work.add_amounts(*node, [flops, bytes]));
        } else if event.name == format::LOST {
            let Lost { dropped, unfinished } = event.args()?;
            self.table.work.add_lost(dropped, unfinished);
        }
        Ok(())
    }

    /// The other events on its track are ranges drawn over the work, and arrows.
    fn count_work(&mut self, event: &Event, process: &Process) -> Result<()> {
        let Some((node, first_of, device, window)) = event.work else { return Ok(()) };
        let node = process.nodes.get(node).filter(|node| **node != ROOT);
        let (&node, &device) =
            node.zip(process.devices.get(&device)).context("the work's node or GPU is unknown")?;
        let (begin, length) = (event.ts.0, event.dur.0);
        self.table.add_work(Piece { node, first_of, device, window, begin, length });
        self.kernels.add(node, &event.name, length, event.bytes());
        Ok(())
    }

    #[inline]
    fn span(&mut self, event: &Event, process: &Process, kind: Kind) -> Span {
        let (row, node) = match event.node.and_then(|node| process.nodes.get(node)) {
            Some(&node) if node != ROOT => (self.table.place(node).1, Some(node)),
            _ => {
                let row = self.named_row(event, kind);
                (row, (kind == Kind::StartEnd).then(|| self.table.node(ROOT, row)))
            }
        };
        Span { row, node, thread: event.tid, begin: event.ts.0, nested: event.nested.0 }
    }

    /// The row of an event that names none. Its first category is taken for its domain.
    fn named_row(&mut self, event: &Event, kind: Kind) -> RowId {
        let is_stand_in = kind == Kind::StartEnd && event.cat == NO_CATEGORY;
        let domain = event.cat.split(',').next().filter(|name| !name.is_empty() && !is_stand_in);
        let text = [kind.name(), domain.unwrap_or(""), &event.name].join("\0");
        if let Some(row) = self.named_rows.get(&text) {
            return *row;
        }
        if self.named_rows.len() >= NAMED_ROWS {
            notice_once!("the labels after the first {NAMED_ROWS} share the row {OTHER_LABELS}");
            return self.table.row(Key { kind, ..Key::labelled(OTHER_LABELS) });
        }
        let key = Key { domain: domain.map(str::to_owned), kind, ..Key::labelled(&event.name) };
        *self.named_rows.entry(text).or_insert(self.table.row(key))
    }

    #[inline]
    fn count(
        &mut self,
        Span { row, node, thread, begin, nested }: Span,
        end: u64,
        (id, process): (u64, &mut Process),
        details: impl FnOnce() -> (String, Option<u64>),
    ) -> Result<()> {
        let length = end.saturating_sub(begin);
        if self.slowest.wants(length, &self.table.key(row).label) {
            let (name, correlation) = details();
            self.slowest.add(Single { length, begin, row, name, correlation, process: id, thread });
        }
        let Some(node) = node else {
            let thread = [process.number, thread];
            return self.unplaced.add(thread, row, begin, begin + length).context(NO_ROOM);
        };
        self.table.add(node, length, nested);
        // The range round it may never get the event that has this sum.
        if let Some(Open { span: outer, .. }) =
            process.begun.get_mut(&thread).and_then(|s| s.last_mut())
            && outer.node == Some(self.table.place(node).0)
        {
            outer.nested = outer.nested.saturating_add(length);
        }
        Ok(())
    }

    /// Those of a running or killed process end with its last event.
    fn end_open_ranges(&mut self, id: u64, mut process: Process) -> Result<()> {
        for thread in process.begun.keys().copied().collect::<Vec<_>>() {
            while let Some(open) = process.begun.get_mut(&thread).and_then(Vec::pop) {
                self.end(open, id, &mut process)?;
            }
        }
        while let Some((_, open)) = process.started.pop_first() {
            self.end(open, id, &mut process)?;
        }
        Ok(())
    }

    fn end(&mut self, open: Open, id: u64, process: &mut Process) -> Result<()> {
        self.count(open.span, process.latest, (id, process), || (open.name, open.correlation))
    }
}

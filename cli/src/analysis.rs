//! Reads traces into the table that the recorder keeps as it writes them.

use crate::{
    calls::Calls,
    event::{Event, Name},
    explain::Explain,
    fields::Fields,
    input,
    instants::Instants,
    kernels::Kernels,
    metadata::{Amounts, Lost, NodeDefinition, NumberedName, Picked, RowDefinition, Usage},
    range::{Owner, Range, Span},
    slice::Slice,
    slowest::Slowest,
    split::Split,
    unplaced::Unplaced,
};
use anyhow::{Context, Result};
use gpu_range_core::notice_once;
use gpu_range_trace::{
    Key, Kind, Losses, NodeId, Pauses, Piece, ROOT, Replay, RowId, Rule, Selection, Table, Times,
    format::{self, FIRST_GPU_TRACK, FIRST_WORK_TRACK, NO_CATEGORY},
};
use std::{
    collections::{BTreeMap, HashMap},
    path::Path,
};

/// Version 1 has no templates, so each formatted label is a name. Those past this many share a row.
const NAMED_ROWS: usize = 4096;
const OTHER_LABELS: &str = "(other labels)";
const NO_ROOM: &str = "cannot keep a temporary file";

/// What is wanted besides the table.
#[derive(Default)]
pub struct Views {
    pub slice: Slice,
    pub slowest: Slowest,
    pub calls: Option<Calls>,
    pub split: Option<Split>,
    pub explain: Option<Explain>,
    pub kernels: Kernels,
    pub instants: Instants,
}

pub struct Analysis {
    table: Table,
    views: Views,
    unplaced: Unplaced,
    /// By kind, domain and name.
    named_rows: HashMap<String, RowId>,
}

#[derive(Default)]
struct Process {
    owner: Owner,
    /// Its trace is from before format 3.
    is_old: bool,
    /// The table's, by the numbers that the process gave them.
    rows: Vec<RowId>,
    nodes: Vec<NodeId>,
    devices: BTreeMap<usize, usize>,
    kernel_names: BTreeMap<usize, String>,
    /// The ranges that have had only their first event, by thread and by id.
    begun: BTreeMap<u64, Replay<Open>>,
    started: BTreeMap<String, Open>,
    pauses: Pauses,
    /// Every range that began before this has had an event.
    announced: u64,
    latest: u64,
    selection: Option<Selection>,
}

struct Open {
    span: Span,
    name: String,
    fields: String,
}

impl Analysis {
    pub fn of(paths: &[impl AsRef<Path>], views: Views) -> Result<(Table, Views)> {
        let (table, unplaced, named_rows) = Default::default();
        let mut this = Self { table, views, unplaced, named_rows };
        let mut processes = Vec::new();
        let sources = input::read(paths, |event, _, place| {
            while processes.len() <= place {
                let owner =
                    Owner { id: event.pid, number: processes.len() as u64, ..Owner::default() };
                processes.push(Process {
                    owner,
                    is_old: true,
                    nodes: vec![ROOT],
                    ..Process::default()
                });
            }
            this.take(event, &mut processes[place])
        })?;
        for (source, mut process) in sources.iter().zip(processes) {
            process.owner.id = source.id;
            process
                .selection
                .take()
                .into_iter()
                .for_each(|picked| this.table.add_selection(picked));
            this.count_open_ranges(process)?;
        }
        std::mem::take(&mut this.unplaced).count_in(&mut this.table).context(NO_ROOM)?;
        Ok((this.table, this.views))
    }

    fn take(&mut self, event: &Event, process: &mut Process) -> Result<()> {
        let end = event.ts.0.saturating_add(event.dur.0);
        let is_inside = self.views.slice.holds(event.ts.0, end);
        if event.tid >= FIRST_GPU_TRACK && !is_inside {
            // What is only drawn over the work is in no figure.
            if event.tid < FIRST_WORK_TRACK || event.work.is_some() {
                self.views.slice.leave_out(event.ts.0, end);
            }
            return Ok(());
        }
        if event.tid >= FIRST_WORK_TRACK {
            return self.count_work(event, process);
        }
        if event.tid >= FIRST_GPU_TRACK && event.ph == 'X' {
            let known = event.row.and_then(|row| process.rows.get(row).copied());
            let row = known.unwrap_or_else(|| self.named_row(event, Kind::PushPop));
            self.table.add_gpu(row, [process.owner.number, event.tid], event.ts.0, event.dur.0);
            if let Some(split) = &mut self.views.split {
                split.add_gpu(
                    &process.owner,
                    event.fields(),
                    self.table.key(row),
                    [event.tid, event.ts.0, event.dur.0],
                );
            }
            return Ok(());
        }
        process.latest = process.latest.max(end);
        let id = || event.id2.map_or("", |id| id.get());
        let open =
            |span| Open { span, name: event.name.to_string(), fields: event.fields().0.into() };
        let (nested, recursive, waited) = (event.nested.0, event.recursive.0, event.waited.0);
        let told = Times { length: 0, own: event.own.0, nested, recursive, waited };
        let times_of = |span: Span| told.with_span(end.saturating_sub(span.begin), event.unseen.0);
        let (span, times) = match (event.ph, event.wait_in) {
            ('M', _) => return self.define(event, process),
            ('X', Some(node)) => {
                self.table.add_wait(if is_inside { event.dur.0 } else { 0 });
                if let Some(begun) = process.begun.get_mut(&event.tid) {
                    let is_child = is_innermost(begun, process.nodes.get(node).copied());
                    begun.waited(event.ts.0, event.dur.0, is_child, &process.pauses);
                }
                return Ok(());
            }
            ('X', None) => {
                let span = self.span(event, process, Kind::PushPop);
                let times = self.completed(span, times_of(span), process.is_old);
                if let Some(begun) = process.begun.get_mut(&event.tid) {
                    let host = event.host.and_then(|host| process.nodes.get(host).copied());
                    let is_child = is_innermost(
                        begun,
                        host.or(span.node.map(|node| self.table.place(node).0)),
                    );
                    begun.whole(span.row, span.begin, times, is_child, &process.pauses);
                }
                (span, times)
            }
            ('B', _) => {
                let span = self.span(event, process, Kind::PushPop);
                // An older trace has no pauses, and all that is not nested may be its own.
                let known = if process.is_old { Some(event.nested) } else { event.known };
                let known = known.map(|known| span.begin.saturating_add(known.0));
                let begun = process.begun.entry(event.tid).or_default();
                begun.begin(open(span), span.row, span.begin, (told, known), &process.pauses);
                return Ok(());
            }
            ('E', _) => {
                let Some(begun) = process.begun.get_mut(&event.tid) else { return Ok(()) };
                let Some(span) = begun.innermost().map(|frame| frame.data.span) else {
                    return Ok(());
                };
                let times = self.completed(span, times_of(span), process.is_old);
                begun.end(end, times);
                if begun.innermost().is_none() {
                    process.begun.remove(&event.tid);
                }
                (span, times)
            }
            ('b', _) => {
                let span = self.span(event, process, Kind::StartEnd);
                process.started.insert(id().to_owned(), open(span));
                return Ok(());
            }
            ('e', _) => match process.started.remove(id()) {
                Some(Open { span, .. }) => (span, times_of(span)),
                None => return Ok(()),
            },
            ('i' | 'C', _) if is_inside => {
                self.views.instants.add(event, process.owner.origin);
                return Ok(());
            }
            _ => return Ok(()),
        };
        let (is_open, owner) = (event.is_open, &process.owner);
        self.count(&Range {
            span,
            times,
            is_open,
            owner,
            name: &event.name,
            fields: event.fields(),
        })
    }

    fn completed(&mut self, span: Span, times: Times, is_old: bool) -> Times {
        let untold = span.node.filter(|_| is_old);
        untold.map_or(times, |node| self.table.with_recursion(node, times))
    }

    fn define(&mut self, event: &Event, process: &mut Process) -> Result<()> {
        if let Some(header) = event.header()? {
            process.is_old = header.version < 3;
            process.owner = Owner {
                id: event.pid,
                rank: header.rank,
                origin: header.origin_ns,
                ..process.owner
            };
        } else if let (Some(split), "thread_name") = (&mut self.views.split, &*event.name) {
            split.name_thread(&process.owner, event.tid, event.args::<Name>()?.name);
        } else if event.name == format::PAUSE || event.name == format::RESUME {
            process.pauses.add(event.ts.0, event.name == format::PAUSE);
        } else if event.name == format::HEARTBEAT {
            process.announced = event.ts.0;
        } else if event.name == format::SELECTION {
            let selection = process.selection.insert(event.args::<Picked>()?.into_selection()?);
            if let Rule::Slow(limit) = selection.rule {
                process.owner.slow_limit = Some(limit.as_nanos() as u64);
            }
        } else if event.name == format::ROW {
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
            let NumberedName { id, name } = event.args()?;
            let number = self.table.work.device(process.devices.get(&id).copied(), name);
            process.devices.insert(id, number);
        } else if event.name == format::KERNEL {
            let NumberedName { id, name } = event.args()?;
            if id < format::KERNEL_NAME_LIMIT {
                process.kernel_names.insert(id, name);
            }
        } else if event.name == format::AMOUNTS && self.views.slice.is_all() {
            let Amounts { node, flops, bytes } = event.args()?;
            let node = process.nodes.get(node).into_iter();
            node.for_each(|node| self.table.work.add_amounts(*node, [flops, bytes]));
        } else if event.name == format::USAGE {
            self.count_usage(event, process)?;
        } else if event.name == format::LOST {
            let Lost { dropped, unfinished, untimed, missing, cause } = event.args()?;
            self.table.work.add_losses(Losses { dropped, unfinished, untimed, missing, cause });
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
        let window = Some(window).filter(|_| process.owner.slow_limit.is_none());
        let piece = Piece { node, first_of, device, window, begin, length };
        self.table.add_work(piece);
        self.views
            .split
            .iter_mut()
            .for_each(|split| split.add_work(&process.owner, piece, &self.table));
        let full_name = event.kernel.and_then(|id| process.kernel_names.get(&id));
        self.views.kernels.add(
            node,
            full_name.map_or(&event.name, |name| name),
            length,
            event.bytes(),
        );
        Ok(())
    }

    fn count_usage(&mut self, event: &Event, process: &Process) -> Result<()> {
        let node = event.node.and_then(|node| process.nodes.get(node));
        let &node = node.filter(|node| **node != ROOT).context("the usage's node is unknown")?;
        let (begin, end) = (event.ts.0, event.ts.0.saturating_add(event.dur.0));
        if !self.views.slice.holds(begin, end) {
            self.views.slice.leave_out_usage(begin, end);
            return Ok(());
        }
        let Usage(usage) = event.args()?;
        self.table.work.add_usage(node, &usage);
        if let Some(split) = &mut self.views.split {
            split.add_usage(&process.owner, node, &usage, &self.table);
        }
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
        Span { row, node, thread: event.tid, begin: event.ts.0 }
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
    fn count(&mut self, range: &Range) -> Result<()> {
        let (Range { span: Span { row, node, thread, begin }, times, is_open, .. }, views) =
            (*range, &mut self.views);
        if !views.slice.holds(begin, range.end()) {
            views.slice.leave_out(begin, range.end());
            return Ok(());
        }
        views
            .calls
            .iter_mut()
            .filter(|_| !is_open)
            .for_each(|calls| calls.add(row, begin, times.length));
        views.slowest.add(range, &self.table);
        views.split.iter_mut().try_for_each(|split| split.add(range, &self.table))?;
        views.explain.iter_mut().try_for_each(|explain| explain.add(range, &self.table))?;
        match node {
            Some(node) if is_open => self.table.add_open(node, times),
            Some(node) => self.table.add(node, times),
            None => {
                self.unplaced
                    .add([range.owner.number, thread], row, [begin, range.end()], is_open)
                    .context(NO_ROOM)?;
            }
        }
        Ok(())
    }

    /// Those of a running or killed process are as old as its last event makes them.
    fn count_open_ranges(&mut self, process: Process) -> Result<()> {
        let Process { owner, begun, started, pauses, announced, latest, .. } = process;
        let begun = begun.into_values().flat_map(|begun| begun.stop(announced, latest, &pauses));
        let with_age = |open: Open| {
            let times = Times::whole(latest - open.span.begin);
            (open, times)
        };
        let begun = begun.map(|(frame, times)| (frame.data, times));
        begun.chain(started.into_values().map(with_age)).try_for_each(|(open, times)| {
            let (name, fields) = (&open.name, Fields(&open.fields));
            self.count(&Range {
                span: open.span,
                times,
                is_open: true,
                owner: &owner,
                name,
                fields,
            })
        })
    }
}

fn is_innermost(begun: &Replay<Open>, node: Option<NodeId>) -> bool {
    begun.innermost().is_some_and(|frame| frame.data.span.node == node)
}

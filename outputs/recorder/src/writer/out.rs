//! The trace's text on its way to the file, and the metadata that must come before its events.

use super::json::Json;
use crate::{
    file::{Destination, Spool, TraceFile},
    process,
};
use gpu_range_trace::{NodeId, RowId, Rule, Selection, Table, format};
use std::{io, path::PathBuf, time::Duration};

const WRITE_BYTES: usize = 256 << 10;

pub(super) enum Sink {
    /// For a recording in memory, and after a failure.
    Nowhere,
    /// Whoever writes waits for the disk.
    File(Box<TraceFile>),
    Spool(Spool),
}

pub(super) struct Out {
    pub(super) text: Vec<u8>,
    sink: Sink,
    has_room: bool,
    /// The events for which it had none.
    pub(super) dropped: u64,
    pub(super) failure: Option<io::Error>,
    /// How many of the table's rows and nodes the trace has been told of.
    rows: usize,
    nodes: usize,
}

/// What opens each event on a thread or a GPU's track, up to the timestamp.
pub(super) fn prefix(thread: u64) -> Vec<u8> {
    format!(",\n{{\"pid\":{},\"tid\":{thread},\"ts\":", std::process::id()).into()
}

/// Opens a metadata event of the process, up to its first argument.
fn metadata<'a>(text: &'a mut Vec<u8>, name: &str) -> &'a mut Vec<u8> {
    text.raw("\n{\"pid\":").integer(std::process::id());
    text.raw(r#","ph":"M","name":"#).string(name).raw(r#","args":{"#)
}

pub(super) fn name_track(text: &mut Vec<u8>, prefix: &[u8], name: &str) {
    text.raw(prefix)
        .raw(r#"0,"ph":"M","name":"thread_name","args":{"name":"#)
        .string(name)
        .raw("}}");
}

/// The start of a trace in the array form, up to the end of its first event.
pub(crate) fn header(destination: &Destination, origin: Duration) -> Vec<u8> {
    let mut text = b"[".to_vec();
    metadata(&mut text, format::HEADER).raw(r#""version":"#).integer(format::VERSION).raw(",");
    // As a number, it would lose digits in readers that have only floats.
    text.raw(destination.owner.members()).raw(r#""origin_ns":""#).integer(origin.as_nanos());
    text.raw(r#"","host":"#).string(&process::host()).raw("}}");
    text
}

/// The header and the process's name.
pub(super) fn opening(destination: &Destination, origin: Duration) -> Vec<u8> {
    let mut text = header(destination, origin);
    metadata(text.raw(","), "process_name").raw(r#""name":"#).string(&process::name()).raw("}}");
    text
}

impl Out {
    pub(super) fn new(sink: Sink) -> Self {
        let has_room = !matches!(sink, Sink::Nowhere);
        Self { text: Vec::new(), sink, has_room, dropped: 0, failure: None, rows: 0, nodes: 1 }
    }

    /// Whether text goes anywhere.
    #[inline(always)]
    pub(super) fn is_wanted(&self) -> bool {
        !matches!(self.sink, Sink::Nowhere)
    }

    /// Whether it is to have every event. Else a reader cannot work out an open range's own time.
    #[inline]
    pub(super) fn is_whole(&self) -> bool {
        matches!(self.sink, Sink::File(_))
    }

    /// If not, add only what later events could not do without.
    #[inline(always)]
    pub(super) fn has_room(&self) -> bool {
        self.has_room
    }

    /// Says whether to write an event, and counts it if not.
    #[inline(always)]
    pub(super) fn takes_event(&mut self) -> bool {
        self.dropped += u64::from(!self.has_room);
        self.has_room
    }

    /// Opens a metadata event of the process, up to its first argument.
    pub(super) fn metadata(&mut self, name: &str) -> &mut Vec<u8> {
        metadata(self.text.raw(","), name)
    }

    /// Opens one that has a time in place of arguments.
    pub(super) fn timed_metadata(&mut self, name: &str, time: u64) -> &mut Vec<u8> {
        let text = self.text.raw(prefix(std::process::id().into())).time(time);
        text.raw(r#","ph":"M","name":"#).string(name)
    }

    /// Names the thread or GPU track whose events have this prefix.
    pub(super) fn name_track(&mut self, prefix: &[u8], name: &str) {
        if self.takes_event() {
            name_track(&mut self.text, prefix, name);
        }
    }

    pub(super) fn write_selection(&mut self, selection: &Selection) {
        let Selection { rule, calls, picked, written, incomplete, dropped, .. } = *selection;
        let rule = match rule {
            Rule::Every(every) => ("every", every),
            Rule::Slow(limit) => ("slow_ns", limit.as_nanos() as u64),
        };
        let text = self.metadata(format::SELECTION).raw(r#""filter":"#).string(&selection.filter);
        let counts = [rule, ("calls", calls), ("picked", picked), ("written", written)];
        for (name, count) in
            counts.into_iter().chain([("incomplete", incomplete), ("dropped", dropped)])
        {
            text.raw(",").string(name).raw(":").integer(count);
        }
        text.raw("}}");
    }

    /// Call this before an event names the row.
    pub(super) fn define_row(&mut self, row: RowId, table: &Table) {
        while self.rows <= row {
            let (key, text) = (table.key(self.rows), self.text.raw(","));
            metadata(text, format::ROW).raw(r#""id":"#).integer(self.rows);
            text.raw(r#","label":"#).string(&key.label).raw(r#","kind":"#).string(key.kind.name());
            for (name, value) in [("domain", &key.domain), ("function", &key.function)] {
                value
                    .iter()
                    .for_each(|value| _ = text.raw(",").string(name).raw(":").string(value));
            }
            text.raw("}}");
            self.rows += 1;
        }
    }

    /// Call this before an event names the node.
    #[inline(always)]
    pub(super) fn define_node(&mut self, node: NodeId, table: &Table) {
        while self.nodes <= node {
            self.define_next_node(table);
        }
    }

    #[cold]
    fn define_next_node(&mut self, table: &Table) {
        let (parent, row) = table.place(self.nodes);
        self.define_row(row, table);
        self.metadata(format::NODE).raw(r#""id":"#);
        self.text.integer(self.nodes);
        self.text.raw(r#","parent":"#).integer(parent).raw(r#","row":"#).integer(row).raw("}}");
        self.nodes += 1;
    }

    #[inline(always)]
    pub(super) fn flush_if_full(&mut self) {
        if self.text.len() >= WRITE_BYTES {
            self.flush();
        }
    }

    pub(super) fn flush(&mut self) {
        let outcome = match &mut self.sink {
            Sink::File(file) if !self.text.is_empty() => file.append(&mut self.text),
            Sink::Spool(spool) => spool.add(&self.text).map(|has_room| self.has_room = has_room),
            _ => Ok(()),
        };
        self.text.clear();
        outcome.unwrap_or_else(|error| self.fail(error));
    }

    pub(super) fn with_file(&mut self, work: fn(&mut TraceFile) -> io::Result<()>) {
        if let Sink::File(file) = &mut self.sink {
            work(file).unwrap_or_else(|error| self.fail(error));
        }
    }

    /// After a failure, nothing more is written.
    fn fail(&mut self, error: io::Error) {
        (self.sink, self.has_room, self.failure) = (Sink::Nowhere, false, Some(error));
    }

    /// Gives the path to show.
    pub(super) fn finish(mut self) -> io::Result<PathBuf> {
        self.flush();
        match self.sink {
            Sink::Nowhere => self.failure.map_or(Ok(PathBuf::new()), Err),
            Sink::File(file) => file.finish(),
            Sink::Spool(spool) => spool.finish(),
        }
    }
}

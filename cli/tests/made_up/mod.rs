//! Traces with made-up times.
#![allow(dead_code, reason = "each test program uses a part")]

use crate::running::written;
use serde_json::{Value, json};
use std::path::PathBuf;
use tempfile::TempDir;

/// One process. Times are in microseconds.
pub struct Trace {
    pub events: Vec<Value>,
    pub process: u64,
    pub thread: u64,
    pub now: u64,
    labels: Vec<String>,
    /// Each with its parent and row. The first is the root.
    nodes: Vec<[usize; 2]>,
    /// The innermost open range's node, and the time nested in it.
    open: (usize, u64),
}

impl Trace {
    pub fn new(rank: u64) -> Self {
        let args = json!({ "version": 3, "run": "1", "origin_ns": rank.to_string(), "host": "h", "rank": rank });
        let process = 100 - rank;
        let events = vec![json!({ "pid": process, "ph": "M", "name": "gpu_range", "args": args })];
        let nodes = vec![[usize::MAX; 2]];
        Self { events, process, thread: 1, now: 0, labels: Vec::new(), nodes, open: (0, 0) }
    }

    pub fn add(&mut self, phase: &str, name: &str, mut event: Value) {
        (event["pid"], event["tid"]) = (json!(self.process), json!(self.thread));
        (event["ph"], event["name"]) = (json!(phase), json!(name));
        self.events.push(event);
    }

    pub fn node(&mut self, label: &str) -> usize {
        let row = self.labels.iter().position(|known| known == label).unwrap_or_else(|| {
            let args = json!({ "id": self.labels.len(), "label": label, "kind": "push_pop" });
            self.add("M", "gpu_range_row", json!({ "args": args }));
            self.labels.push(label.into());
            self.labels.len() - 1
        });
        let parent = self.open.0;
        self.nodes.iter().position(|place| *place == [parent, row]).unwrap_or_else(|| {
            let args = json!({ "id": self.nodes.len(), "parent": parent, "row": row });
            self.add("M", "gpu_range_node", json!({ "args": args }));
            self.nodes.push([parent, row]);
            self.nodes.len() - 1
        })
    }

    pub fn range(&mut self, label: &str, fields: Value, inside: impl FnOnce(&mut Self)) {
        let (node, begin, outer) = (self.node(label), self.now, self.open);
        self.open = (node, 0);
        inside(self);
        let (length, nested) = (self.now - begin, self.open.1);
        self.open = (outer.0, outer.1 + length);
        let event =
            json!({ "ts": begin, "dur": length, "node": node, "nested": nested, "args": fields });
        self.add("X", label, event);
    }

    pub fn leaf(&mut self, label: &str, length: u64) {
        self.range(label, json!({}), |trace| trace.now += length);
    }

    /// A range that launches one kernel, which outlasts it.
    pub fn launch(&mut self, label: &str, length: u64) {
        let (work, begin) = (json!([self.node(label), 1, 0, 0]), self.now);
        self.leaf(label, 1);
        self.add("M", "gpu_range_device", json!({ "args": { "id": 0, "name": "GPU" } }));
        self.thread = gpu_range_trace::format::FIRST_WORK_TRACK;
        self.add("X", "gemm", json!({ "ts": begin, "dur": length, "cat": "kernel", "work": work }));
        (self.thread, self.now) = (1, begin + length);
    }

    /// What a top-level range's usage has gained.
    pub fn usage(&mut self, label: &str, figures: Value) {
        let event = json!({ "ts": 0, "node": self.node(label), "args": figures });
        self.add("M", "gpu_range_usage", event);
    }

    pub fn save(&self, folder: &TempDir) -> PathBuf {
        written(folder, &format!("{}.json", self.process), json!(self.events).to_string())
    }
}

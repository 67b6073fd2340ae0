//! Sums ranges up as they end, in memory that does not grow with their number.

use crate::{
    histogram::Histogram,
    key::Key,
    row::Row,
    selection::Selection,
    streams::{Streams, Track},
    summary::Summary,
    times::Times,
    tree::{Branch, Tree},
    usage::GpuUsage,
    work::{GpuWork, Piece, WorkTally},
};
use std::{collections::HashMap, iter, time::Duration};

/// A row, numbered from 0 in the order of making.
pub type RowId = usize;
/// A row at one path of nested ranges, numbered in the order of making. Parents come first.
pub type NodeId = usize;
/// The parent of outermost and start/end ranges.
pub const ROOT: NodeId = 0;

/// Recursion can make paths without end. Those past this many share one parent.
const NODE_LIMIT: usize = 1 << 16;
const OVERFLOW: &str = "(too many paths)";

/// The sums of a recording, by row and by node.
pub struct Table {
    row_ids: HashMap<Key, RowId>,
    rows: Vec<RowTally>,
    node_ids: HashMap<(NodeId, RowId), NodeId>,
    nodes: Vec<Node>,
    overflow: Option<NodeId>,
    streams: Streams,
    /// The time in which the recorder made threads wait.
    waited: u64,
    selections: Vec<Selection>,
    /// What the GPUs did.
    pub work: WorkTally,
}

struct RowTally {
    key: Key,
    lengths: Histogram,
    gpu: Option<u64>,
    gpu_lengths: Histogram,
    /// The parent that it last had, and its node there.
    latest: Option<(NodeId, NodeId)>,
}

#[derive(Default)]
struct Node {
    parent: NodeId,
    row: RowId,
    sums: Sums,
    is_recursive: Option<bool>,
}

/// What a node counts. A row's are its nodes' together.
#[derive(Clone, Copy, Default)]
struct Sums {
    calls: u64,
    /// The lengths of the calls, and of the open ranges.
    lengths: u64,
    ages: u64,
    /// The part of those that ranges of the same row inside them have too.
    recursive: u64,
    self_time: u64,
    unseen: u64,
    open: u64,
    oldest: u64,
}

impl Sums {
    /// What calls and open ranges both count.
    #[inline(always)]
    fn add_parts(&mut self, times: Times) {
        self.self_time = self.self_time.saturating_add(times.own);
        if times.recursive | times.unseen() != 0 {
            self.add(Self {
                recursive: times.recursive,
                unseen: times.unseen(),
                ..Self::default()
            });
        }
    }

    #[inline(always)]
    fn add(&mut self, other: Self) {
        self.calls += other.calls;
        self.lengths = self.lengths.saturating_add(other.lengths);
        self.ages = self.ages.saturating_add(other.ages);
        self.recursive = self.recursive.saturating_add(other.recursive);
        self.self_time = self.self_time.saturating_add(other.self_time);
        self.unseen = self.unseen.saturating_add(other.unseen);
        self.open += other.open;
        self.oldest = self.oldest.max(other.oldest);
    }

    fn add_open(&mut self, times: Times) {
        self.add(Self { open: 1, ages: times.length, oldest: times.length, ..Self::default() });
        self.add_parts(times);
    }

    fn is_empty(&self) -> bool {
        self.calls + self.open == 0
    }

    /// A node's ranges do not nest in each other.
    fn total_of_node(&self) -> u64 {
        self.lengths.saturating_add(self.ages)
    }

    fn total_of_row(&self) -> u64 {
        self.total_of_node().saturating_sub(self.recursive)
    }
}

impl Default for Table {
    fn default() -> Self {
        let (row_ids, rows, node_ids, overflow, streams, waited, selections, work) =
            Default::default();
        let nodes = vec![Node::default()];
        Self { row_ids, rows, node_ids, nodes, overflow, streams, waited, selections, work }
    }
}

impl Table {
    /// The row with this key, if there is one.
    pub fn find(&self, key: &Key) -> Option<RowId> {
        self.row_ids.get(key).copied()
    }

    /// The row with this key, made if there is none.
    pub fn row(&mut self, key: Key) -> RowId {
        *self.row_ids.entry(key).or_insert_with_key(|key| {
            let (lengths, gpu, gpu_lengths, latest) = Default::default();
            self.rows.push(RowTally { key: key.clone(), lengths, gpu, gpu_lengths, latest });
            self.rows.len() - 1
        })
    }

    /// What a row stands for.
    pub fn key(&self, row: RowId) -> &Key {
        &self.rows[row].key
    }

    /// The node of a row's ranges that are nested straight in `parent`'s.
    #[inline]
    pub fn node(&mut self, parent: NodeId, row: RowId) -> NodeId {
        match self.rows[row].latest {
            Some((latest, node)) if latest == parent => node,
            _ => self.look_up(parent, row),
        }
    }

    fn look_up(&mut self, parent: NodeId, row: RowId) -> NodeId {
        let is_refused = parent != ROOT
            && self.nodes.len() >= NODE_LIMIT
            && !self.node_ids.contains_key(&(parent, row));
        let actual_parent = if is_refused { self.overflow() } else { parent };
        let node = *self.node_ids.entry((actual_parent, row)).or_insert_with(|| {
            self.nodes.push(Node { parent: actual_parent, row, ..Node::default() });
            self.nodes.len() - 1
        });
        self.rows[row].latest = Some((parent, node));
        node
    }

    fn overflow(&mut self) -> NodeId {
        let node = self.overflow.unwrap_or_else(|| {
            let row = self.row(Key::labelled(OVERFLOW));
            self.node(ROOT, row)
        });
        *self.overflow.insert(node)
    }

    /// A node's parent and row.
    pub fn place(&self, node: NodeId) -> (NodeId, RowId) {
        (self.nodes[node].parent, self.nodes[node].row)
    }

    /// Completes the times of a range from before format 3, which does not say what is recursive.
    /// One that lies under another of its row leaves all its time to that one.
    pub fn with_recursion(&mut self, node: NodeId, times: Times) -> Times {
        let is_of_row = |outer: NodeId| self.nodes[outer].row == self.nodes[node].row;
        let known = self.nodes[node].is_recursive;
        let is_recursive =
            known.unwrap_or_else(|| outwards(&self.nodes, node).skip(1).any(is_of_row));
        self.nodes[node].is_recursive = Some(is_recursive);
        Times { recursive: if is_recursive { times.length } else { 0 }, ..times }
    }

    /// Counts a range that has ended.
    #[inline(always)]
    pub fn add(&mut self, node: NodeId, times: Times) {
        let node = &mut self.nodes[node];
        node.sums.add(Sums { calls: 1, lengths: times.length, ..Sums::default() });
        node.sums.add_parts(times);
        self.rows[node.row].lengths.add(times.length);
    }

    /// Counts a range that was still open at the end, with its times so far.
    pub fn add_open(&mut self, node: NodeId, times: Times) {
        self.nodes[node].sums.add_open(times);
    }

    /// Counts a time in which the recorder made a thread wait.
    pub fn add_wait(&mut self, length: u64) {
        self.waited = self.waited.saturating_add(length);
    }

    /// Counts the time that a range took on its stream. Those inside it come first.
    pub fn add_gpu(&mut self, row: RowId, track: Track, begin: u64, length: u64) {
        self.rows[row].gpu_lengths.add(length);
        let gpu = self.rows[row].gpu.get_or_insert(0);
        *gpu = gpu.saturating_add(self.streams.add(row, track, begin, length));
    }

    /// Counts what one process picked.
    pub fn add_selection(&mut self, selection: Selection) {
        match self.selections.iter_mut().find(|known| known.is_like(&selection)) {
            Some(known) => *known = known.with(&selection, u64::saturating_add),
            None => self.selections.push(selection),
        }
    }

    /// Counts a kernel, a copy or a set.
    pub fn add_work(&mut self, piece: Piece) {
        self.work.add(piece, outwards(&self.nodes, piece.node));
    }

    /// The rows that have a range or GPU work.
    pub fn summary(&self) -> Summary {
        self.summary_with([])
    }

    /// The same with these ranges, which are open and have not been counted.
    pub fn summary_with(&self, open: impl IntoIterator<Item = (NodeId, Times)>) -> Summary {
        let mut sums = vec![Sums::default(); self.rows.len()];
        self.nodes[1..].iter().for_each(|node| sums[node.row].add(node.sums));
        open.into_iter().for_each(|(node, times)| sums[self.nodes[node].row].add_open(times));
        let work = self.work.by_row(self.rows.len(), |node| self.place(node));
        let mut usage = vec![GpuUsage::default(); self.rows.len()];
        let by_node = self.work.usage_by_node(|node| self.place(node));
        self.nodes.iter().zip(by_node).skip(1).for_each(|(node, own)| usage[node.row].add(&own));
        let rows = (0..self.rows.len()).map(|id| self.rows[id].row(sums[id], work[id], usage[id]));
        Summary {
            rows: Row::ranked(rows),
            recorder_wait: Duration::from_nanos(self.waited),
            gpus: self.work.gpus(),
            selections: self.selections.clone(),
            ..Summary::default()
        }
    }

    /// The nodes that have a range or GPU work, and those above them.
    pub fn tree(&self) -> Tree {
        let work = self.work.by_node(|node| self.place(node));
        let work = |node: NodeId| work.get(node).copied().and_then(GpuWork::if_any);
        let mut usage = self.work.usage_by_node(|node| self.place(node));
        usage.resize(self.nodes.len(), GpuUsage::default());
        let mut children = vec![Vec::new(); self.nodes.len()];
        for (id, node) in self.nodes.iter().enumerate().skip(1).rev() {
            let has_used_gpu = work(id).is_some() || usage[id].holds_any();
            if !node.sums.is_empty() || has_used_gpu || !children[id].is_empty() {
                children[node.parent].push(id);
            }
        }
        let (mut branches, mut unvisited) = (Vec::new(), vec![(ROOT, 0_usize)]);
        while let Some((id, level)) = unvisited.pop() {
            let (Node { row, sums, .. }, time) = (&self.nodes[id], Duration::from_nanos);
            let branch = |depth| Branch {
                row: *row,
                depth,
                calls: sums.calls,
                total: time(sums.total_of_node()),
                self_time: time(sums.self_time),
                unseen: time(sums.unseen),
                open: sums.open,
                open_age: time(sums.oldest),
                work: work(id),
                usage: usage[id],
            };
            branches.extend(level.checked_sub(1).map(branch));
            children[id].sort_by_key(|child| {
                (work(*child).map(|work| work.total), self.nodes[*child].sums.total_of_node())
            });
            unvisited.extend(children[id].iter().map(|child| (*child, level + 1)));
        }
        Tree { keys: self.rows.iter().map(|row| row.key.clone()).collect(), branches }
    }
}

/// A node and those above it.
fn outwards(nodes: &[Node], node: NodeId) -> impl Iterator<Item = NodeId> {
    iter::successors(Some(node), |node| Some(nodes[*node].parent)).take_while(|node| *node != ROOT)
}

impl RowTally {
    fn row(&self, sums: Sums, work: GpuWork, usage: GpuUsage) -> Row {
        let time = Duration::from_nanos;
        Row {
            total: time(sums.total_of_row()),
            self_time: time(sums.self_time),
            unseen: time(sums.unseen),
            open: sums.open,
            open_age: time(sums.oldest),
            gpu: self.gpu.map(time),
            work: work.if_any(),
            usage,
            ..Row::of_calls(self.key.clone(), self.lengths.clone(), self.gpu_lengths.clone())
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{Key, NODE_LIMIT, OVERFLOW, ROOT, Table};
    use crate::{Pauses, Stack};

    #[test]
    fn endless_paths_take_bounded_memory_and_leave_the_rows_exact() {
        let (mut table, mut stack, pauses) =
            (Table::default(), Stack::default(), Pauses::default());
        let (row, mut node, depth) =
            (table.row(Key::labelled("deep")), ROOT, 2 * NODE_LIMIT as u64);
        for begin in 0..depth {
            node = table.node(node, row);
            stack.push(node, row, begin, &pauses);
        }
        for end in depth + 1..=2 * depth {
            let (frame, times) = stack.pop(end, &pauses).unwrap();
            table.add(frame.data, times);
        }
        let [row] = &table.summary().rows[..] else { panic!() };
        assert_eq!((row.calls, row.total.as_nanos(), row.self_time), (depth, 1 << 18, row.total));
        let tree = table.tree();
        assert_eq!(tree.branches.len(), NODE_LIMIT + 1);
        assert!(tree.to_string().contains(OVERFLOW));
    }
}

//! Sums ranges up as they end, in memory that does not grow with their number.

use crate::{
    histogram::Histogram,
    key::Key,
    summary::{Row, Summary},
    tree::{Branch, Tree},
    work::{GpuWork, Piece, WorkTally},
};
use std::{cmp::Reverse, collections::HashMap, path::PathBuf, time::Duration};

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
    /// What the GPUs did.
    pub work: WorkTally,
}

struct RowTally {
    key: Key,
    lengths: Histogram,
    gpu: Option<u64>,
    /// The parent that it last had, and its node there.
    latest: Option<(NodeId, NodeId)>,
}

#[derive(Default)]
struct Node {
    parent: NodeId,
    row: RowId,
    sums: Sums,
}

/// What a node counts. A row's are its nodes' together.
#[derive(Clone, Copy, Default)]
struct Sums {
    calls: u64,
    total: u64,
    self_time: u64,
}

impl Sums {
    #[inline]
    fn add(&mut self, other: Self) {
        self.calls += other.calls;
        self.total = self.total.saturating_add(other.total);
        self.self_time = self.self_time.saturating_add(other.self_time);
    }
}

impl Default for Table {
    fn default() -> Self {
        let (row_ids, rows, node_ids, overflow, work) = Default::default();
        Self { row_ids, rows, node_ids, nodes: vec![Node::default()], overflow, work }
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
            let (lengths, gpu, latest) = Default::default();
            self.rows.push(RowTally { key: key.clone(), lengths, gpu, latest });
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
            self.nodes.push(Node { parent: actual_parent, row, sums: Sums::default() });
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

    /// Counts a range, of which `nested` nanoseconds went to the ranges inside it.
    #[inline]
    pub fn add(&mut self, node: NodeId, length: u64, nested: u64) {
        let node = &mut self.nodes[node];
        node.sums.add(Sums { calls: 1, total: length, self_time: length.saturating_sub(nested) });
        self.rows[node.row].lengths.add(length);
    }

    /// Counts the time that a range took on its stream.
    pub fn add_gpu(&mut self, row: RowId, length: u64) {
        let gpu = self.rows[row].gpu.get_or_insert(0);
        *gpu = gpu.saturating_add(length);
    }

    /// Counts a kernel, a copy or a set.
    pub fn add_work(&mut self, piece: Piece) {
        let path = std::iter::successors(Some(piece.node), |node| Some(self.nodes[*node].parent));
        self.work.add(piece, path.take_while(|node| *node != ROOT));
    }

    /// The rows that have a range or GPU work. An empty `path` is not shown.
    pub fn summary(&self, path: PathBuf) -> Summary {
        let mut sums = vec![Sums::default(); self.rows.len()];
        self.nodes[1..].iter().for_each(|node| sums[node.row].add(node.sums));
        let work = self.work.by_row(self.rows.len(), |node| self.place(node));
        let mut rows: Vec<_> =
            (0..self.rows.len()).filter(|id| sums[*id].calls + work[*id].launches != 0).collect();
        rows.sort_by_key(|id| (Reverse((work[*id].total, sums[*id].total)), &self.rows[*id].key));
        let rows = rows.into_iter().map(|id| self.rows[id].row(sums[id], work[id])).collect();
        Summary { path, rows, gpus: self.work.gpus() }
    }

    /// The nodes that have a range or GPU work, and those above them.
    pub fn tree(&self) -> Tree {
        let work = self.work.by_node(|node| self.place(node));
        let work = |node: NodeId| work.get(node).copied().and_then(GpuWork::if_any);
        let mut children = vec![Vec::new(); self.nodes.len()];
        for (id, node) in self.nodes.iter().enumerate().skip(1).rev() {
            if node.sums.calls != 0 || work(id).is_some() || !children[id].is_empty() {
                children[node.parent].push(id);
            }
        }
        let (mut branches, mut unvisited) = (Vec::new(), vec![(ROOT, 0_usize)]);
        while let Some((id, level)) = unvisited.pop() {
            let Node { row, sums: Sums { calls, total, self_time }, .. } = self.nodes[id];
            let [total, self_time] = [total, self_time].map(Duration::from_nanos);
            let branch = |depth| Branch { row, depth, calls, total, self_time, work: work(id) };
            branches.extend(level.checked_sub(1).map(branch));
            children[id].sort_by_key(|child| {
                (work(*child).map(|work| work.total), self.nodes[*child].sums.total)
            });
            unvisited.extend(children[id].iter().map(|child| (*child, level + 1)));
        }
        Tree { keys: self.rows.iter().map(|row| row.key.clone()).collect(), branches }
    }
}

impl RowTally {
    fn row(&self, Sums { calls, total, self_time }: Sums, work: GpuWork) -> Row {
        let (Key { label, domain, kind, function }, time) =
            (self.key.clone(), Duration::from_nanos);
        let at = |rank| time(self.lengths.at(rank));
        // The median's rank has a standard deviation of half the root of the count.
        let (middle, spread) = (calls.div_ceil(2), calls.isqrt());
        Row {
            label,
            domain,
            kind,
            function,
            calls,
            total: time(total),
            self_time: time(self_time),
            mean: time(total / calls.max(1)),
            p25: at(calls.div_ceil(4)),
            p50: at(middle),
            p50_bounds: (at(middle.saturating_sub(spread).max(1)), at(middle + spread)),
            p99: at(calls - calls / 100),
            max: time(self.lengths.max),
            gpu: self.gpu.map(time),
            work: work.if_any(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{Key, NODE_LIMIT, OVERFLOW, ROOT, Table};

    #[test]
    fn endless_paths_take_bounded_memory_and_leave_the_rows_exact() {
        let mut table = Table::default();
        let (row, mut node) = (table.row(Key::labelled("deep")), ROOT);
        for _ in 0..2 * NODE_LIMIT {
            node = table.node(node, row);
            table.add(node, 10, 7);
        }
        let [row] = &table.summary("".into()).rows[..] else { panic!() };
        assert_eq!((row.calls, row.self_time.as_nanos()), (1 << 17, 3 << 17));
        let tree = table.tree();
        assert_eq!(tree.branches.len(), NODE_LIMIT + 1);
        assert!(tree.to_string().contains(OVERFLOW));
    }
}

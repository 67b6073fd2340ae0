//! Where each node of a CUDA graph was captured, through cloning, instantiation and updates.

use super::retiring::Retiring;
use super::work::Origin;
use std::{collections::HashSet, mem, sync::Arc};

/// Launches have 32-bit ids, which captures stay above.
const FIRST_CAPTURE: Origin = 1 << 32;
/// A node that is updated more often than this before one of its records arrives forgets the oldest.
const UPDATE_LIMIT: usize = 4096;
/// Buffers come back in any order, so a record may be older than this many updates that have had theirs.
const LATE_UPDATES: usize = 64;

/// Nodes share a capture, which is forgotten with the last of them.
type Capture = Option<Arc<Origin>>;

#[derive(Default)]
struct Node {
    capture: Capture,
    /// What it held before each update, with the last launch that ran that.
    replaced: Vec<(u32, Capture)>,
}

#[derive(Default)]
pub(super) struct Graphs {
    nodes: Retiring<u64, Node>,
    captures: u64,
    /// The handles of the executable graphs that have no node.
    empty: HashSet<usize>,
    latest_launch: u32,
    pub(super) forgotten: Vec<Origin>,
}

/// Launch ids wrap round.
fn is_after(launch: u32, other: u32) -> bool {
    launch.wrapping_sub(other) as i32 > 0
}

fn release(forgotten: &mut Vec<Origin>, capture: Capture) {
    forgotten.extend(capture.and_then(Arc::into_inner));
}

impl Graphs {
    pub(super) fn instantiate(&mut self, executable: usize, has_nodes: bool) {
        if has_nodes {
            self.empty.remove(&executable);
        } else {
            self.empty.insert(executable);
        }
    }

    /// Says whether the graph may have work.
    pub(super) fn launch(&mut self, executable: usize, launch: u32) -> bool {
        self.latest_launch = launch;
        !self.empty.contains(&executable)
    }

    pub(super) fn create(&mut self, node: u64) -> Origin {
        let origin = FIRST_CAPTURE + self.captures;
        self.captures += 1;
        let old = self.replace(node, Some(Arc::new(origin)));
        release(&mut self.forgotten, old);
        origin
    }

    pub(super) fn copy(&mut self, original: u64, clone: u64) {
        let old = self.replace(clone, self.current(original));
        release(&mut self.forgotten, old);
    }

    /// From the next launch on, `node` does the work of `source`.
    pub(super) fn update(&mut self, source: u64, node: u64) {
        let (old, launch) = (self.replace(node, self.current(source)), self.latest_launch);
        let replaced = &mut self.nodes.entries.entry(node).or_default().replaced;
        if replaced.last().is_some_and(|(last, _)| *last == launch) {
            return release(&mut self.forgotten, old);
        }
        replaced.push((launch, old));
        if replaced.len() > UPDATE_LIMIT {
            release(&mut self.forgotten, replaced.remove(0).1);
        }
    }

    pub(super) fn destroy(&mut self, node: u64) {
        let Node { capture, replaced } = self.nodes.retire(node).unwrap_or_default();
        for capture in replaced.into_iter().map(|(_, capture)| capture).chain([capture]) {
            release(&mut self.forgotten, capture);
        }
    }

    /// Where the work was captured that `node` did in this launch.
    pub(super) fn capture_of(&mut self, node: u64, launch: u32) -> Option<Origin> {
        let Node { capture, replaced } = self.nodes.entries.get_mut(&node)?;
        let past = replaced.partition_point(|(last, _)| is_after(launch, *last));
        let stale = past.saturating_sub(LATE_UPDATES);
        replaced.drain(..stale).for_each(|(_, capture)| release(&mut self.forgotten, capture));
        replaced.get(past - stale).map_or(&*capture, |(_, capture)| capture).as_deref().copied()
    }

    fn current(&self, node: u64) -> Capture {
        self.nodes.entries.get(&node)?.capture.clone()
    }

    fn replace(&mut self, node: u64, capture: Capture) -> Capture {
        mem::replace(&mut self.nodes.entries.entry(node).or_default().capture, capture)
    }
}

#[cfg(test)]
mod tests {
    use super::Graphs;
    use proptest::{prelude::*, test_runner::RngSeed};

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), ..Default::default() })]

        #[test]
        fn a_late_record_finds_the_capture_of_its_own_launch(
            steps in prop::collection::vec(any::<bool>(), 0..60),
            is_reversed: bool,
            first_launch in prop::sample::select(vec![0, u32::MAX - 9]),
        ) {
            let mut graphs = Graphs { latest_launch: first_launch, ..Graphs::default() };
            let mut current = graphs.create(1);
            graphs.create(2);
            graphs.copy(1, 2);
            let mut launches = Vec::new();
            for (node, is_update) in (3..).zip(steps) {
                if is_update {
                    current = graphs.create(node);
                    graphs.update(node, 2);
                    graphs.destroy(node);
                } else {
                    graphs.latest_launch = graphs.latest_launch.wrapping_add(1);
                    launches.push((graphs.latest_launch, current));
                }
            }
            graphs.destroy(2);
            if is_reversed {
                launches.reverse();
            }
            for (launch, capture) in launches {
                prop_assert_eq!(graphs.capture_of(2, launch), Some(capture));
                prop_assert!(!graphs.forgotten.contains(&capture));
            }
        }
    }

    #[test]
    fn the_captures_of_destroyed_graphs_are_forgotten_in_the_end() {
        let mut graphs = Graphs::default();
        for node in (0..400_000).step_by(2) {
            graphs.create(node);
            graphs.create(node + 1);
            graphs.copy(node, node + 1);
            [node, node + 1].into_iter().for_each(|node| graphs.destroy(node));
        }
        assert_eq!(graphs.nodes.entries.len(), 1 << 16);
        assert_eq!(graphs.forgotten.len(), 400_000 - (1 << 15));
    }
}

//! A range that has launched or captured GPU work, kept until that work has come.

use gpu_range_core::sys::lock;
use gpu_range_trace::{NodeId, ROOT, RowId, Table};
use std::{
    collections::HashMap,
    iter,
    sync::{
        Arc, Mutex, OnceLock,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

/// The innermost of some nested ranges, if there are any.
pub(crate) type Chain = Option<Arc<Scope>>;

/// What a range is, wherever it is nested.
#[derive(Clone)]
pub(crate) struct Range {
    pub(crate) row: RowId,
    /// No other range of its thread began then.
    pub(crate) begin: u64,
    /// The end of its trace event, from its name on.
    pub(crate) members: Arc<[u8]>,
    /// The future that it is one poll of.
    pub(crate) future: Option<u64>,
}

pub(crate) struct Scope {
    pub(crate) range: Range,
    /// Its fields `flops` and `bytes`, which may be added after a launch.
    pub(crate) amounts: Mutex<[f64; 2]>,
    pub(crate) parent: Chain,
    /// How many ranges it is nested in.
    pub(crate) depth: usize,
    /// How many ranges its thread had open round it. Those that a parent replaced count too.
    pub(crate) frame: usize,
    pub(crate) node: NodeId,
    has_run: AtomicBool,
    /// The number of the arrow from it to all the work that it launched.
    pub(crate) arrow: OnceLock<u64>,
}

/// From the innermost range outwards.
pub(crate) fn outwards(chain: &Chain) -> impl Iterator<Item = &Arc<Scope>> {
    iter::successors(chain.as_ref(), |scope| scope.parent.as_ref())
}

impl Scope {
    pub(crate) fn new(
        parent: Chain,
        range: Range,
        amounts: [f64; 2],
        frame: usize,
        node: NodeId,
    ) -> Arc<Self> {
        let depth = parent.as_ref().map_or(0, |outer| outer.depth + 1);
        Arc::new(Self {
            range,
            amounts: Mutex::new(amounts),
            parent,
            depth,
            frame,
            node,
            has_run: AtomicBool::new(false),
            arrow: OnceLock::new(),
        })
    }

    pub(crate) fn has_run(&self) -> bool {
        self.has_run.load(Relaxed)
    }

    /// Says whether this is the first work that it hears of.
    pub(crate) fn starts_running(&self) -> bool {
        !self.has_run() && !self.has_run.swap(true, Relaxed)
    }
}

impl Drop for Scope {
    /// A deep chain would overflow the stack.
    fn drop(&mut self) {
        while let Some(mut parent) = self.parent.take().and_then(Arc::into_inner) {
            self.parent = parent.parent.take();
        }
    }
}

/// One launch of a graph: the ranges that it captured, nested in those that launched it.
#[derive(Default)]
pub(crate) struct Replay {
    /// By the address of each captured range, which is kept alive here: what stands for it, and
    /// whether that is one of the launching ranges.
    grafts: HashMap<usize, (Arc<Scope>, Chain, bool)>,
}

impl Replay {
    /// Ranges that enclose both the capture and the launch, as `main` does, are not repeated.
    pub(crate) fn chain(&mut self, launched: &Chain, captured: &Chain, table: &mut Table) -> Chain {
        let graft_of = |scope: &Arc<Scope>| self.grafts.get(&Arc::as_ptr(scope).addr());
        let new: Vec<_> =
            outwards(captured).take_while(|scope| graft_of(scope).is_none()).collect();
        let known = outwards(captured).nth(new.len()).and_then(graft_of);
        let (mut chain, mut is_shared) = known
            .map_or((launched.clone(), true), |(_, chain, is_shared)| (chain.clone(), *is_shared));
        for scope in new.into_iter().rev() {
            let is_twin = |own: &Arc<Scope>| own.node == scope.node;
            is_shared = is_shared && outwards(launched).any(is_twin);
            if !is_shared {
                let node =
                    table.node(chain.as_ref().map_or(ROOT, |outer| outer.node), scope.range.row);
                // Each replay does the work again.
                let range = Range { future: None, ..scope.range.clone() };
                chain = Some(Scope::new(chain, range, *lock(&scope.amounts), scope.frame, node));
            }
            self.grafts
                .insert(Arc::as_ptr(scope).addr(), (scope.clone(), chain.clone(), is_shared));
        }
        chain
    }
}

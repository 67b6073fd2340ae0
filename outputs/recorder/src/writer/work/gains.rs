//! What each node's usage has gained, on its way to the table and the trace.

use super::outside::{Outside, ThreadName};
use crate::writer::{json::Json, timeline::Timeline};
use gpu_range_trace::{Figure, GpuUsage, NodeId, ROOT, Table, format};

/// What ends within one such stretch shares an event, which keeps the trace small.
const TICK: u64 = 10_000_000;

struct Gain {
    node: NodeId,
    /// Only for the root.
    thread: ThreadName,
    span: [u64; 2],
    usage: GpuUsage,
}

#[derive(Default)]
pub(super) struct Gains {
    all: Vec<Gain>,
    /// By node, where its latest was put.
    places: Vec<usize>,
}

impl Gains {
    /// Where to count what passed in a node, on this thread and in this time.
    pub(super) fn of(
        &mut self,
        node: NodeId,
        thread: &ThreadName,
        span: [u64; 2],
    ) -> &mut GpuUsage {
        self.places.resize(self.places.len().max(node + 1), usize::MAX);
        let (place, thread) = (&mut self.places[node], if node == ROOT { thread } else { &None });
        let fits = |gain: &Gain| {
            gain.node == node && gain.span[1] / TICK == span[1] / TICK && gain.thread == *thread
        };
        if !self.all.get(*place).is_some_and(fits) {
            *place = self.all.len();
            self.all.push(Gain { node, thread: thread.clone(), span, usage: GpuUsage::default() });
        }
        let gain = &mut self.all[*place];
        gain.span = [gain.span[0].min(span[0]), gain.span[1].max(span[1])];
        &mut gain.usage
    }

    pub(super) fn write(
        &mut self,
        outside: &mut Outside,
        timeline: &mut Timeline,
        table: &mut Table,
    ) {
        for Gain { node, thread, span: [begin, end], usage } in self.all.drain(..) {
            let (node, out) = (outside.owner(node, &thread, table), &mut timeline.out);
            table.work.add_usage(node, &usage);
            // The flight recorder writes single calls, and these sums are of no one call.
            if timeline.flight.is_some() || !out.is_wanted() || !out.takes_event() {
                continue;
            }
            out.define_node(node, table);
            let text = out.timed_metadata(format::USAGE, begin).raw(r#","dur":"#).time(end - begin);
            text.raw(r#","node":"#).integer(node).raw(r#","args":{"#);
            let figures = Figure::ALL.iter().filter(|(figure, _)| usage[*figure] != 0);
            for (index, (figure, name)) in figures.enumerate() {
                text.raw(if index == 0 { "" } else { "," }).string(name);
                text.raw(":").integer(usage[*figure]);
            }
            text.raw("}}");
            out.flush_if_full();
        }
    }
}

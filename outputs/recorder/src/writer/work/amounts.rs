//! The fields `flops` and `bytes`, which count once for each call that has GPU work.

use crate::{
    details::{self, Detail},
    writer::{
        json::Json,
        lane::Lane,
        recent::Recent,
        scope::{Chain, Scope, outwards},
        timeline::Timeline,
    },
};
use gpu_range_core::{Site, Value, sys::lock};
use gpu_range_trace::{Table, format};
use std::mem;

pub(super) fn amounts(site: &'static Site, details: &[u64]) -> [f64; 2] {
    let amount = |wanted: &str| {
        let is_wanted = |detail: &Detail| {
            detail.name(site).is_some_and(|name| name.eq_ignore_ascii_case(wanted))
        };
        match details::each(details).find(is_wanted)?.value()? {
            Value::I64(number) => Some(number as f64),
            Value::U64(number) => Some(number as f64),
            Value::F32(number) => Some(number.into()),
            Value::F64(number) => Some(number),
            // A number past 64 bits comes as text.
            Value::Str(text) => text.parse().ok(),
            _ => None,
        }
    };
    ["flops", "bytes"].map(|name| amount(name).filter(|n| n.is_finite()).unwrap_or(0.0).max(0.0))
}

/// What has been counted for each recent future. Its fields count once, however often it is polled.
#[derive(Default)]
pub(crate) struct Amounts(Recent<[f64; 2]>);

impl Amounts {
    /// Counts those of the ranges that have had no work before, and says how many they are.
    pub(super) fn start_runs(
        &mut self,
        chain: &Chain,
        timeline: &mut Timeline,
        table: &mut Table,
    ) -> usize {
        let starting = outwards(chain).take_while(|scope| scope.starts_running());
        starting.map(|scope| self.count(scope, [0.0; 2], timeline, table)).count()
    }

    /// The thread's innermost range has got more fields, perhaps after a launch.
    pub(crate) fn follow_added_fields(
        &mut self,
        lane: &Lane,
        timeline: &mut Timeline,
        table: &mut Table,
    ) {
        let Some(frame) = lane.stack.frames().last() else { return };
        let scope = outwards(&lane.gpu.chain).find(|scope| scope.range.begin == frame.begin);
        let Some(scope) = scope else { return };
        let new = amounts(frame.data.site, &lane.details[frame.data.details..]);
        let old = mem::replace(&mut *lock(&scope.amounts), new);
        if scope.has_run() {
            self.count(scope, old, timeline, table);
        }
    }

    fn count(
        &mut self,
        scope: &Scope,
        mut counted: [f64; 2],
        timeline: &mut Timeline,
        table: &mut Table,
    ) {
        let mut amounts = *lock(&scope.amounts);
        if let Some(future) = scope.range.future.filter(|_| amounts != counted) {
            counted = self.0.get(future).unwrap_or_default();
            // A later poll has lost the fields that an earlier one added.
            amounts = [0, 1].map(|index| amounts[index].max(counted[index]));
            self.0.insert(future, amounts);
        }
        if amounts == counted {
            return;
        }
        let [flops, bytes] = [0, 1].map(|index| amounts[index] - counted[index]);
        table.work.add_amounts(scope.node, [flops, bytes]);
        // With only some of the range's work, a rate would be wrong.
        if timeline.is_direct() {
            timeline.out.define_node(scope.node, table);
            let text = timeline.out.metadata(format::AMOUNTS).raw(r#""node":"#).integer(scope.node);
            text.raw(r#","flops":"#).value(Value::F64(flops));
            text.raw(r#","bytes":"#).value(Value::F64(bytes)).raw("}}");
        }
    }
}

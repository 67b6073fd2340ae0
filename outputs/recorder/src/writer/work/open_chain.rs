//! A thread's open ranges, in a form that outlasts them.

use crate::{
    details::{self, Detail},
    writer::{
        lane::Lane,
        members::Members,
        scope::{Chain, Range, Scope, outwards},
    },
};
use gpu_range_core::{Site, Value};
use gpu_range_trace::Table;
use std::sync::Arc;

/// It shares the ranges that were open at the thread's last launch too.
pub(super) fn open_chain(lane: &mut Lane, members: &mut Members, table: &Table) -> Chain {
    let frames = lane.stack.frames();
    let is_open = |scope: &&Arc<Scope>| {
        frames.get(scope.frame).is_some_and(|open| open.begin == scope.range.begin)
    };
    let mut chain = outwards(&lane.gpu.chain).find(is_open).cloned();
    let mut text = Vec::new();
    for (depth, frame) in frames.iter().enumerate().skip(chain.as_ref().map_or(0, |s| s.frame + 1))
    {
        let (open, details) = (frame.data, lane.details_of(depth));
        text.clear();
        members.write(&mut text, open.site, details, false);
        let (row, amounts) = (table.place(open.node).1, amounts(open.site, details));
        let range = Range { row, begin: frame.begin, members: text[..].into(), amounts };
        // Work that a thread has stolen is not that of the ranges which wait for it.
        let outer = chain.filter(|outer| outer.node == open.outer);
        chain = Some(Scope::new(outer, range, depth, open.node));
    }
    lane.gpu.chain.clone_from(&chain);
    chain.filter(|innermost| innermost.node == lane.node)
}

/// The fields `flops` and `bytes`.
fn amounts(site: &'static Site, details: &[u64]) -> [f64; 2] {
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

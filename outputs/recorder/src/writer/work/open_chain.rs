//! A thread's open ranges, in a form that outlasts them.

use crate::{
    record,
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
pub(super) fn open_chain(lane: &mut Lane, members: &mut Members, table: &mut Table) -> Chain {
    let frames = lane.stack.frames();
    let is_open = |scope: &&Arc<Scope>| {
        frames.get(scope.depth).is_some_and(|open| open.begin == scope.range.begin)
    };
    let mut chain = outwards(&lane.chain).find(is_open).cloned();
    let mut text = Vec::new();
    for (depth, frame) in frames.iter().enumerate().skip(chain.as_ref().map_or(0, |s| s.depth + 1))
    {
        let (open, details) = (frame.data, lane.details_of(depth));
        text.clear();
        members.write(&mut text, open.site, details, false);
        let (row, amounts) = (table.place(open.node).1, amounts(open.site, details));
        let range = Range { row, begin: frame.begin, members: text[..].into(), amounts };
        chain = Some(Scope::nest(chain, range, table));
    }
    lane.chain.clone_from(&chain);
    chain
}

/// The fields `flops` and `bytes`.
fn amounts(site: &Site, details: &[u64]) -> [f64; 2] {
    let amount = |wanted: &str| {
        let is_wanted = |name: &&str| name.eq_ignore_ascii_case(wanted);
        let has_name = |index| site.value_names().get(index).is_some_and(is_wanted);
        match record::details(details).find(|detail| has_name(detail.index()))?.value()? {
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

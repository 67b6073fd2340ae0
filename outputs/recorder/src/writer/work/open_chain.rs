//! A thread's open ranges, in a form that outlasts them.

use super::amounts::amounts;
use crate::writer::{
    lane::Lane,
    members::Members,
    scope::{Chain, Range, Scope, outwards},
};
use crate::{details, record};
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
        let range = Range {
            row,
            begin: frame.begin,
            members: text[..].into(),
            future: details::number(details, record::FUTURE),
        };
        // Work that a thread has stolen is not that of the ranges which wait for it.
        let outer = chain.filter(|outer| outer.node == open.outer);
        chain = Some(Scope::new(outer, range, amounts, depth, open.node));
    }
    lane.gpu.chain.clone_from(&chain);
    chain.filter(|innermost| innermost.node == lane.node)
}

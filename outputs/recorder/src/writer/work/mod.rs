//! GPU work meets the ranges that launched it, and becomes trace events and sums in the table.

mod kernel_names;
mod launches;
mod ledger;
mod scope;
mod tracks;

pub(super) use ledger::Ledger;
pub(super) use scope::{Chain, Range, Scope, outwards};

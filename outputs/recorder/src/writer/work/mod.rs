//! GPU work meets the ranges that launched it, and becomes trace events and sums in the table.

mod kernel_names;
mod launches;
mod ledger;
mod open_chain;
mod tracks;

pub(super) use ledger::Ledger;

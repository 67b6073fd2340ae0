//! GPU work meets the ranges that launched it, and becomes trace events and sums in the table.
//! So do the GPU's gaps, the threads' waits for it, and its memory.

mod amounts;
mod driver_calls;
mod gains;
mod gaps;
mod history;
mod kernel_names;
mod launches;
mod ledger;
mod losses;
mod memory;
mod open_chain;
mod outside;
mod threads;
mod tracks;

pub(super) use ledger::Ledger;

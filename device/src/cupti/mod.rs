//! Collects the process's kernels, copies and sets from NVIDIA's CUPTI 12 or 13, which it loads at
//! run time. It knows nothing of ranges: its [`Recipient`] hears of each launch, wait and allocation
//! on the thread that makes it. Where it can collect nothing, it says why on stderr.

mod abi;
mod allocations;
mod buffers;
mod callbacks;
mod calls;
mod clock;
mod collector;
mod graphs;
mod library;
mod records;
mod retiring;
mod right_of_way;
mod state;
mod streams;
mod switch;
mod work;

pub use collector::{Loading, collect, finish, live_bytes, pause, resume, start};
pub use work::{Batch, Origin, Recipient, Size, Stall, Stream, Untimed, Work};

//! Collects the process's kernels, copies and sets from NVIDIA's CUPTI 12 or 13, which it loads at
//! run time. It knows nothing of ranges: its `Sink` hears of each launch on the launching thread.
//!
//! Use it through the feature `cupti` of `gpu-range`.
#![warn(missing_docs)]

mod abi;
mod buffers;
mod callbacks;
mod collector;
mod graphs;
mod library;
mod records;
mod retiring;
mod state;
mod streams;
mod switch;

use gpu_range_device::work::Collector;

/// Where it can collect nothing, it says why on stderr.
pub const COLLECTOR: Collector =
    Collector { start: collector::start, resume: collector::resume, finish: collector::finish };

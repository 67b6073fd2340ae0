//! gpu-range, judged by real tools and definitions, or by strict stand-ins where none can run.

mod abi;
mod all_at_once;
mod attaching;
mod copies;
mod device;
mod footprint;
mod foreign;
mod hip;
mod itt;
mod loading;
mod new_crate;
mod nsys_batch;
mod nsys_fork;
mod nsys_ranges;
mod nsys_values;
mod outside;
mod perfetto;
mod recorder_in_libraries;
mod report;
mod roctx;
mod stand_in;
mod steady_state;
mod stress;
mod thread_end;
mod unitrace;

#[global_allocator]
static HEAP: gpu_range_conformance::heap::Counting = gpu_range_conformance::heap::Counting;

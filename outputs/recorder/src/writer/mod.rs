//! Turns the records in the rings into a trace and its table.
//!
//! Any thread may run this. A debug build gives each inlined call stack of its own, so large
//! functions are forced inline only in other builds.

mod event;
mod flight;
mod flows;
#[cfg(feature = "work")]
mod gpu_lane;
mod heartbeat;
mod json;
mod lane;
mod lanes;
mod lingering;
mod members;
mod out;
mod ranges;
mod reader;
mod recent;
mod render;
mod rows;
#[cfg(feature = "work")]
mod scope;
mod timeline;
mod trace;
#[cfg(feature = "work")]
mod work;

pub(crate) use lanes::Arrival;
pub(crate) use out::header;
pub(crate) use trace::Trace;

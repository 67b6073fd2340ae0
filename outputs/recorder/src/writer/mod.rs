//! Turns the records in the rings into a trace and its table.
//!
//! Any thread may run this. A debug build gives each inlined call stack of its own, so large
//! functions are forced inline only in other builds.

mod events;
mod flows;
mod heartbeat;
mod json;
mod out;
mod ranges;
mod rendered;
mod trace;
#[cfg(feature = "work")]
mod work;

pub(crate) use out::header;
pub(crate) use trace::{Arrival, Trace};

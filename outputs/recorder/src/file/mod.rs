//! Where a trace's bytes go.

mod claim;
mod descriptor;
mod mapping;
mod trace_file;
mod valid;

pub(crate) use claim::{Destination, owner_members};
pub(crate) use trace_file::TraceFile;

//! Where a trace's bytes go.

mod descriptor;
mod destination;
mod gzip;
mod spool;
mod trace_file;

pub(crate) use destination::Destination;
pub(crate) use spool::Spool;
pub(crate) use trace_file::TraceFile;

//! Where a trace's bytes go.

mod descriptor;
mod destination;
mod gzip;
mod trace_file;

pub(crate) use destination::Destination;
pub(crate) use trace_file::TraceFile;

//! Where a trace's bytes go.

mod claim;
mod descriptor;
mod mapping;
mod sink;
mod valid;

pub(crate) use claim::{Destination, owner_members};
pub(crate) use sink::Sink;

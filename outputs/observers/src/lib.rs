//! The output of `gpu-range` for observers inside the process. Use it through that crate.
#![warn(missing_docs)]

mod delivery;
mod observer;
pub mod testing;

pub use delivery::{Observation, observe};
pub use observer::{Event, Kind, Observer};

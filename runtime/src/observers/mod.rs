//! The output for observers inside the process.

mod delivery;
mod observer;
pub mod testing;

pub use delivery::{Observation, observe};
pub use observer::{Event, Kind, Observer};

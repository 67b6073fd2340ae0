//! The output of `gpu-range` for NVIDIA's tools. Use it through that crate's feature `nvtx`.
#![warn(missing_docs)]

mod abi;
mod as_text;
mod batch;
mod clock;
mod counter;
mod handles;
mod handshake;
mod hints;
mod layout;
mod live;
mod names;
mod open_values;
mod output;
mod push_pop;
mod schema;
mod table;
mod typed;
mod version;

pub use hints::HINTS;
pub use output::PLUG;

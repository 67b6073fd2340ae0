//! The output of `gpu-range` for NVIDIA's tools. Use it through that crate's feature `nvtx`.
#![warn(missing_docs)]

mod abi;
mod as_text;
mod batch;
mod c_call;
mod clock;
mod counter;
mod handles;
mod handshake;
mod hints;
mod lane;
mod layout;
mod live;
mod names;
mod output;
mod push_pop;
mod schema;
mod table;
mod typed;
mod version;

pub use hints::HINTS;
pub use output::PLUG;

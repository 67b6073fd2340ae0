//! The output of `gpu-range` for NVIDIA's tools. Use it through that crate's feature `nvtx`.
#![warn(missing_docs)]

mod abi;
mod batch;
mod clock;
mod handles;
mod handshake;
mod hints;
mod live;
mod names;
mod note;
mod output;
mod schema;
mod table;
mod values;
mod version;

pub use hints::HINTS;
pub use output::PLUG;

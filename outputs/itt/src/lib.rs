//! The output of `gpu-range` for Intel's tools. Use it through that crate's feature `itt`.
#![warn(missing_docs)]

mod calls;
mod names;
mod output;
mod unitrace;

use gpu_range_core::Plug;

/// Tasks, markers and counters for VTune, unitrace and GPA.
pub static PLUG: Plug = Plug::new::<output::Itt>();

//! The core of `gpu-range`: the gate, sites, values, the filter, each thread's stack of open
//! ranges, and the [`Output`] trait. Annotate through that crate; use this one to write an output.
#![cfg_attr(not(feature = "std"), no_std)]
#![warn(missing_docs)]

mod spec;
mod value;

pub use gpu_range_common::{
    Api, Color, Flag, Integers, Marker, Named, ParseColorError, TEXT_LIMIT, VALUE_LIMIT, Value,
};
pub use spec::{Spec, checked};

#[cfg(feature = "std")]
mod binding;
#[cfg(feature = "std")]
pub mod correlation;
#[cfg(feature = "std")]
pub mod emit;
#[cfg(feature = "std")]
pub mod filter;
#[cfg(feature = "std")]
pub mod gate;
#[cfg(feature = "std")]
mod hit;
#[cfg(feature = "std")]
mod output;
#[cfg(feature = "std")]
pub mod plug;
#[cfg(feature = "std")]
mod site;
#[cfg(feature = "std")]
mod stack;
#[cfg(feature = "std")]
pub mod startup;
#[cfg(feature = "std")]
pub mod sys;
#[cfg(feature = "std")]
pub mod text;
#[cfg(feature = "std")]
pub mod thread;
#[cfg(feature = "std")]
pub mod window;

#[cfg(feature = "std")]
pub use hit::Hit;
#[cfg(feature = "std")]
pub use output::{Attachment, Output};
#[cfg(feature = "std")]
pub use plug::{Plug, Usage};
#[cfg(feature = "std")]
pub use site::Site;

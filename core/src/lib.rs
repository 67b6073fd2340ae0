//! The core of `gpu-range`: the gate, sites, values, the filter, each thread's stack of open
//! ranges, and the [`Output`] trait. Annotate through that crate; use this one to write an output.
#![cfg_attr(not(feature = "std"), no_std)]
#![warn(missing_docs)]

mod color;
mod color_names;
mod flag;
mod function_name;
mod integers;
mod limits;
mod named;
mod spec;
mod value;

pub use color::{Color, ParseColorError};
pub use flag::Flag;
pub use function_name::MARKER_PREFIX;
pub use integers::Integers;
pub use limits::{TEXT_LIMIT, VALUE_LIMIT, text_problem};
pub use named::{Api, Named};
pub use spec::{Spec, checked};
pub use value::Value;

#[cfg(feature = "std")]
mod added_fields;
#[cfg(feature = "std")]
pub mod admission;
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
pub mod hash;
#[cfg(feature = "std")]
mod hit;
#[cfg(feature = "std")]
pub mod names;
#[cfg(feature = "std")]
pub mod os_thread;
#[cfg(feature = "std")]
mod output;
#[cfg(feature = "std")]
mod owned;
#[cfg(feature = "std")]
mod parent;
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
mod table;
#[cfg(feature = "std")]
pub mod text;
#[cfg(feature = "std")]
pub mod thread;
#[cfg(feature = "std")]
pub mod tool;
#[cfg(feature = "std")]
pub mod window;
#[cfg(feature = "std")]
mod word;

#[cfg(feature = "std")]
pub use {
    hit::Hit,
    output::{Attachment, OpenRange, Output},
    owned::{OwnedHit, OwnedValue},
    parent::Parent,
    plug::Plug,
    site::Site,
    table::Table,
    word::{AsWord, ValueType},
};

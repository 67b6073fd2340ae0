//! What the macros and the runtime of `gpu-range` must agree on. Use it through that crate.
#![cfg_attr(not(test), no_std)]
#![warn(missing_docs)]

mod color;
mod color_names;
mod flag;
mod function_name;
mod integers;
mod limits;
mod named;
pub mod strings;
mod value;

pub use color::{Color, ParseColorError};
pub use flag::Flag;
pub use function_name::{MARKER_PREFIX, Marker, PLAIN_MARKER};
pub use integers::Integers;
pub use limits::{TEXT_LIMIT, VALUE_LIMIT, is_only_placeholder, text_problem};
pub use named::{Api, Named};
pub use value::Value;

//! The parts of an expansion that are the same with and without `std`.
#![allow(missing_docs, reason = "only the macros use most of it")]

pub(crate) mod arguments;
pub(crate) mod async_fn;
pub(crate) mod error;
pub(crate) mod field;
pub(crate) mod hooked;
pub(crate) mod items;
mod macros;
pub(crate) mod operations;
pub(crate) mod probe;

//! The parts of an expansion that are the same with and without `std`.
#![allow(missing_docs, reason = "only the macros use most of it")]

pub(crate) mod arguments;
pub(crate) mod error;
pub(crate) mod field;
pub(crate) mod hook;
pub(crate) mod items;
mod macros;
pub(crate) mod operations;
pub(crate) mod probe;
pub(crate) mod return_type;
pub(crate) mod returned_future;
pub(crate) mod timed;

//! The data of one event.

pub(crate) mod hit;
#[allow(missing_docs, reason = "only the macros use it")]
pub(crate) mod probe;
#[allow(missing_docs, reason = "only the macros use it")]
pub(crate) mod text;
pub(crate) mod value;

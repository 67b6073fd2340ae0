//! The ways to make an event.

#[allow(missing_docs, reason = "only the macros use it")]
pub(crate) mod adoption;
pub(crate) mod attributes;
mod described;
pub(crate) mod field_list;
pub(crate) mod form;
#[allow(missing_docs, reason = "only the macros use it")]
pub(crate) mod future;
pub(crate) mod guard;
#[allow(missing_docs, reason = "only the macros use it")]
pub(crate) mod instant;
pub(crate) mod manual;
#[allow(missing_docs, reason = "only the macros use it")]
pub(crate) mod on_device;
pub(crate) mod paint;
pub(crate) mod range;
pub(crate) mod registered;
mod run_time_sites;
#[cfg(feature = "tracing")]
mod tracing_fields;
#[cfg(feature = "tracing")]
pub(crate) mod tracing_layer;
#[cfg(feature = "tracing")]
mod tracing_spans;

//! GPUs: waiting for them, listing them, and naming them and their streams.
//!
//! CUDA is reached through the driver's library, at run time. A program that uses nothing from
//! here, nor `capture`, `sync` or `stream`, never loads it.

#[cfg(feature = "std")]
use crate::control::give_name;
#[cfg(not(feature = "std"))]
use crate::no_std::give_name;
use gpu_range_core::Named;

pub use gpu_range_device::{AsStream, Stream};
#[cfg(feature = "std")]
pub use gpu_range_device::{Error, Gpu, GpuId, ParseGpuIdError, list, timed};

/// Names a device, given by its CUDA or HIP ordinal, in the profiler.
///
/// ```
/// gpu_range::device::name_device(0, "prefill");
/// ```
pub fn name_device(ordinal: u32, name: impl AsRef<str>) {
    give_name(Named::Device(ordinal), name.as_ref());
}

/// Names a stream in the profiler.
///
/// ```
/// use gpu_range::device::{Stream, name_stream};
/// name_stream(&Stream::DEFAULT, "copies");
/// ```
pub fn name_stream(stream: &impl AsStream, name: impl AsRef<str>) {
    give_name(stream.as_stream().named(), name.as_ref());
}

//! GPUs: waiting for them, listing them, and naming them and their streams.
//!
//! CUDA is reached through the driver's library, at run time. A program that uses nothing from
//! here, nor `capture`, `sync` or `stream`, never loads it.

mod cuda;
mod drm;
mod error;
mod id;
mod inventory;
pub(crate) mod profiler;
pub(crate) mod stream;
#[cfg(feature = "recorder")]
pub(crate) mod timing;
pub(crate) mod wait;

/// Only the recorder shows GPU times.
#[cfg(not(feature = "recorder"))]
pub(crate) mod timing {
    pub(crate) enum Timing {}

    impl Timing {
        pub(crate) fn begin(_: &crate::event::hit::Hit, _: &super::Stream) -> Option<Self> {
            None
        }

        pub(crate) fn end(self) {}
    }
}

pub use error::Error;
pub use id::{GpuId, ParseGpuIdError};
pub use inventory::{Gpu, list};
pub use stream::{AsStream, Stream};
pub use wait::timed;

pub(crate) const CUDA_LIBRARY: &str = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Api {
    Cuda,
    Hip,
}

/// What can be given a name.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Named {
    Thread,
    Device(u32),
    Stream(Api, usize),
}

/// Names a device, given by its CUDA or HIP ordinal, in the profiler.
///
/// ```
/// gpu_range::device::name_device(0, "prefill");
/// ```
pub fn name_device(ordinal: u32, name: impl AsRef<str>) {
    crate::naming::give(Named::Device(ordinal), name.as_ref());
}

/// Names a stream in the profiler.
///
/// ```
/// use gpu_range::device::{Stream, name_stream};
/// name_stream(&Stream::DEFAULT, "copies");
/// ```
pub fn name_stream(stream: &impl AsStream, name: impl AsRef<str>) {
    let Stream { api, handle, .. } = stream.as_stream();
    crate::naming::give(Named::Stream(api, handle), name.as_ref());
}

//! How `gpu-range` reaches GPUs. Use it through `gpu_range::device`.
#![cfg_attr(not(feature = "std"), no_std)]
#![warn(missing_docs)]

mod stream;

pub use stream::{AsStream, Stream};

#[cfg(feature = "std")]
mod cuda;
#[cfg(feature = "cupti")]
pub mod cupti;
#[cfg(feature = "std")]
mod drm;
#[cfg(feature = "std")]
mod error;
#[cfg(feature = "std")]
mod gpu;
#[cfg(feature = "std")]
mod hip;
#[cfg(feature = "std")]
mod id;
#[cfg(feature = "std")]
mod inventory;
#[cfg(feature = "std")]
pub mod profiler;
#[cfg(feature = "timing")]
pub mod timing;
#[cfg(feature = "std")]
mod wait;

#[cfg(feature = "std")]
pub use error::Error;
#[cfg(feature = "std")]
pub use gpu::Gpu;
#[cfg(feature = "std")]
pub use id::{GpuId, ParseGpuIdError};
#[cfg(feature = "std")]
pub use inventory::list;
#[cfg(feature = "std")]
pub use wait::{timed, wait_for_range};

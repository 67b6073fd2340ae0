//! Streams, as the `stream` option takes them.

use core::fmt;
use gpu_range_core::{Api, Named};
#[cfg(feature = "cudarc")]
use std::sync::Arc;

/// A CUDA or HIP stream, from its raw handle.
///
/// ```
/// use gpu_range::{device::Stream, scoped_range};
/// # let raw: *mut std::ffi::c_void = std::ptr::null_mut();
/// // SAFETY: `raw` is a `CUstream` that outlives the range.
/// let stream = unsafe { Stream::from_cuda(raw) };
/// scoped_range!("gemm", stream = stream, { /* launch */ });
/// ```
#[derive(Clone)]
pub struct Stream {
    pub(crate) api: Api,
    pub(crate) handle: usize,
    #[cfg_attr(not(feature = "timing"), allow(dead_code, reason = "it is only dropped"))]
    keeper: Keeper,
}

/// Who keeps a stream and its context alive.
#[derive(Clone)]
enum Keeper {
    Nobody,
    /// Whoever called an unsafe constructor.
    Caller,
    #[cfg(feature = "cudarc")]
    Cudarc(#[cfg_attr(not(feature = "timing"), allow(dead_code))] Arc<cudarc::driver::CudaStream>),
}

impl Stream {
    /// CUDA's default stream, in whichever context is current.
    pub const DEFAULT: Self = Self { api: Api::Cuda, handle: 0, keeper: Keeper::Nobody };

    /// From a `CUstream` or a `cudaStream_t`.
    ///
    /// # Safety
    /// The driver reads the handle. It must stay valid until every range given this stream has
    /// ended, and its context for as long as the recorder runs, unless that is a primary context.
    pub unsafe fn from_cuda<T>(handle: *mut T) -> Self {
        Self { api: Api::Cuda, handle: handle.expose_provenance(), keeper: Keeper::Caller }
    }

    /// From a `hipStream_t`, for `name_stream` and `sync`. Its ranges get no GPU time.
    ///
    /// # Safety
    /// The handle must be valid whenever this stream is used.
    pub unsafe fn from_hip<T>(handle: *mut T) -> Self {
        Self { api: Api::Hip, handle: handle.expose_provenance(), keeper: Keeper::Caller }
    }

    /// Whether the context lasts at least as long as this value.
    #[cfg(feature = "timing")]
    pub(crate) fn keeps(&self, _context: usize) -> bool {
        match &self.keeper {
            Keeper::Nobody => false,
            Keeper::Caller => true,
            #[cfg(feature = "cudarc")]
            Keeper::Cudarc(stream) => stream.context().cu_ctx().addr() == _context,
        }
    }

    /// What a name for it is given to.
    #[doc(hidden)]
    pub fn named(&self) -> Named {
        Named::Stream(self.api, self.handle)
    }
}

impl fmt::Debug for Stream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Stream({:?}, {:#x})", self.api, self.handle)
    }
}

/// What `stream = ..` takes: a [`Stream`], or with the feature `cudarc` an `Arc<CudaStream>`.
///
/// ```
/// use gpu_range::device::{AsStream, Stream};
/// struct Queue(Stream);
/// impl AsStream for Queue {
///     fn as_stream(&self) -> Stream {
///         self.0.clone()
///     }
/// }
/// gpu_range::scoped_range!("copy", stream = Queue(Stream::DEFAULT));
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is no stream",
    label = "expected a `gpu_range::device::Stream`",
    note = "wrap a raw handle with `Stream::from_cuda(handle)`; for cudarc's `Arc<CudaStream>`, turn on the feature `cudarc`"
)]
pub trait AsStream {
    /// The stream.
    fn as_stream(&self) -> Stream;
}

#[diagnostic::do_not_recommend]
impl AsStream for Stream {
    fn as_stream(&self) -> Stream {
        self.clone()
    }
}

#[diagnostic::do_not_recommend]
impl<S: AsStream + ?Sized> AsStream for &S {
    fn as_stream(&self) -> Stream {
        S::as_stream(self)
    }
}

#[cfg(feature = "cudarc")]
#[diagnostic::do_not_recommend]
impl AsStream for Arc<cudarc::driver::CudaStream> {
    fn as_stream(&self) -> Stream {
        Stream {
            api: Api::Cuda,
            handle: self.cu_stream().expose_provenance(),
            keeper: Keeper::Cudarc(self.clone()),
        }
    }
}

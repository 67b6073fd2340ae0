//! The CUDA driver, loaded on first use.
#![cfg_attr(
    not(all(feature = "timing", feature = "cupti")),
    allow(dead_code, reason = "they use the rest")
)]

use crate::error::Error;
use gpu_range_core::sys::{Once, library::Library};
use std::{
    ffi::{CStr, c_char, c_int, c_uint},
    ptr,
};

pub(crate) type Result<T> = std::result::Result<T, Error>;

/// A context, a stream or an event: a pointer that only the driver may read.
pub(crate) type Handle = usize;

pub(crate) const NOT_INITIALIZED: i32 = 3;
const STUB_LIBRARY: i32 = 34;
const NO_DEVICE: i32 = 100;
const INVALID_CONTEXT: i32 = 201;
pub(crate) const NOT_READY: i32 = 600;
const CONTEXT_IS_DESTROYED: i32 = 709;
pub(crate) const STREAM_CAPTURE_IMPLICIT: i32 = 906;

pub(crate) fn lacks_gpu(error: &Error) -> bool {
    matches!(error.code, Some(NO_DEVICE | STUB_LIBRARY))
}

pub(crate) fn lacks_context(error: &Error) -> bool {
    matches!(error.code, Some(INVALID_CONTEXT | CONTEXT_IS_DESTROYED))
}

/// Declares a checked method for each function. References stand for C's pointers to one value.
macro_rules! driver {
    ($($name:ident $symbol:literal ($($argument:ident: $type:ty),*);)*) => {
        pub(crate) struct Driver {
            error_name: Option<unsafe extern "system" fn(c_int, &mut *const c_char) -> c_int>,
            $($name: Option<unsafe extern "system" fn($($type),*) -> c_int>,)*
        }

        impl Driver {
            fn load() -> Result<Self> {
                let library = Library::open(if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" })
                    .map_err(|why| Error { message: format!("no CUDA driver: {why}"), code: None })?;
                // SAFETY: each field's type is the documented signature of its symbol.
                Ok(unsafe { Self { error_name: library.function(c"cuGetErrorName"), $($name: library.function($symbol),)* } })
            }

            $(pub(crate) fn $name(&self, $($argument: $type),*) -> Result<()> {
                // SAFETY: within this folder, a handle is one that the driver gave, or one that
                // the caller of `Stream::from_cuda` vouched for.
                match self.$name.map(|function| unsafe { function($($argument),*) }) {
                    Some(0) => Ok(()),
                    code => Err(self.error($symbol.to_str().unwrap_or_default(), code)),
                }
            })*
        }
    };
}

driver! {
    init c"cuInit" (flags: c_uint);
    version c"cuDriverGetVersion" (version: &mut c_int);
    device_count c"cuDeviceGetCount" (count: &mut c_int);
    device_name c"cuDeviceGetName" (name: &mut [u8; 256], length: c_int, device: c_int);
    device_uuid c"cuDeviceGetUuid_v2" (uuid: &mut [u8; 16], device: c_int);
    device_luid c"cuDeviceGetLuid" (luid: &mut [u8; 8], nodes: &mut c_uint, device: c_int);
    device_pci c"cuDeviceGetPCIBusId" (address: &mut [u8; 256], length: c_int, device: c_int);
    primary_state c"cuDevicePrimaryCtxGetState" (device: c_int, flags: &mut c_uint, is_active: &mut c_int);
    primary_retain c"cuDevicePrimaryCtxRetain" (context: &mut Handle, device: c_int);
    primary_release c"cuDevicePrimaryCtxRelease_v2" (device: c_int);
    context_current c"cuCtxGetCurrent" (context: &mut Handle);
    context_push c"cuCtxPushCurrent_v2" (context: Handle);
    context_pop c"cuCtxPopCurrent_v2" (context: &mut Handle);
    context_device c"cuCtxGetDevice" (device: &mut c_int);
    context_id c"cuCtxGetId" (context: Handle, id: &mut u64);
    synchronize c"cuCtxSynchronize" ();
    profiler_start c"cuProfilerStart" ();
    profiler_stop c"cuProfilerStop" ();
    stream_create c"cuStreamCreate" (stream: &mut Handle, flags: c_uint);
    stream_context c"cuStreamGetCtx" (stream: Handle, context: &mut Handle);
    stream_is_capturing c"cuStreamIsCapturing" (stream: Handle, status: &mut c_int);
    exchange_capture_mode c"cuThreadExchangeStreamCaptureMode" (mode: &mut c_int);
    event_create c"cuEventCreate" (event: &mut Handle, flags: c_uint);
    event_record c"cuEventRecord" (event: Handle, stream: Handle);
    event_query c"cuEventQuery" (event: Handle);
    event_wait c"cuEventSynchronize" (event: Handle);
    event_elapsed c"cuEventElapsedTime" (milliseconds: &mut f32, start: Handle, end: Handle);
}

pub(crate) fn driver() -> Result<&'static Driver> {
    static DRIVER: Once<Result<Driver>> = Once::new();
    // Threads that race each load it, so none waits for a thread that a fork has left behind.
    DRIVER
        .get()
        .unwrap_or_else(|| DRIVER.try_set(Box::new(Driver::load())).0)
        .as_ref()
        .map_err(Clone::clone)
}

/// The driver, initialised. That creates no context.
pub(crate) fn initialized() -> Result<&'static Driver> {
    driver().and_then(|driver| driver.init(0).map(|()| driver))
}

/// The value that a call writes to its one out-parameter.
pub(crate) fn get<T: Default>(call: impl FnOnce(&mut T) -> Result<()>) -> Result<T> {
    let mut value = T::default();
    call(&mut value).map(|()| value)
}

impl Driver {
    #[cold]
    fn error(&self, symbol: &str, code: Option<c_int>) -> Error {
        let Some(code) = code else {
            return Error { message: format!("the CUDA driver has no {symbol}"), code };
        };
        let mut name = ptr::null();
        // SAFETY: the driver writes null or a static C string.
        let name = unsafe {
            self.error_name.map(|get| get(code, &mut name));
            if name.is_null() { c"an unknown error" } else { CStr::from_ptr(name) }
        };
        Error {
            message: format!("{symbol} failed: {} ({code})", name.to_string_lossy()),
            code: Some(code),
        }
    }

    /// Runs `work` with `context` current, and puts the caller's back.
    pub(crate) fn within<T>(&self, context: Handle, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.context_push(context)?;
        let result = work();
        let popped = self.context_pop(&mut 0);
        result.and_then(|value| popped.map(|()| value))
    }

    /// Runs `work` in the device's primary context, which exists at least for that long.
    pub(crate) fn within_primary(
        &self,
        device: c_int,
        work: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let context = get(|context| self.primary_retain(context, device))?;
        let result = self.within(context, work);
        result.and(self.primary_release(device))
    }

    pub(crate) fn is_initialized(&self) -> bool {
        self.device_count(&mut 0).is_ok()
    }

    pub(crate) fn has_primary(&self, device: c_int) -> bool {
        get(|is_active| self.primary_state(device, &mut 0, is_active))
            .is_ok_and(|active| active != 0)
    }

    /// The devices whose primary context the program has created.
    pub(crate) fn devices_in_use(&self) -> Result<impl Iterator<Item = c_int>> {
        Ok((0..get(|count| self.device_count(count))?).filter(|device| self.has_primary(*device)))
    }

    /// Whether work sent to the stream now would go into a graph, or break one.
    pub(crate) fn is_capturing(&self, stream: Handle) -> bool {
        match get(|status| self.stream_is_capturing(stream, status)) {
            Ok(status) => status != 0,
            Err(error) => error.code == Some(STREAM_CAPTURE_IMPLICIT),
        }
    }
}

//! Waits until the GPU has finished what it was given.

use crate::{
    cuda::{self, Driver, Result},
    error::Error,
    stream::Stream,
};
use gpu_range_core::{Api, notice_once};
use gpu_range_support::library::{Library, loaded_path};
use std::{
    ffi::{CStr, c_char, c_int},
    sync::OnceLock,
    time::{Duration, Instant},
};

/// Waits for the GPU, runs `work`, waits again, and returns its value and the time between.
///
/// It waits through HIP if the program has loaded that. Otherwise it waits for the current CUDA
/// context or, with none current, for every device in use. It needs no profiler.
///
/// # Errors
/// With no driver or no GPU, in which case `work` does not run; or if a kernel has failed.
///
/// ```
/// # fn launch() {}
/// match gpu_range::device::timed(launch) {
///     Ok(((), time)) => println!("{time:?}"),
///     Err(error) => println!("not timed: {error}"),
/// }
/// ```
pub fn timed<R>(work: impl FnOnce() -> R) -> std::result::Result<(R, Duration), Error> {
    let runtime = Runtime::find(cuda::initialized)?;
    runtime.wait()?;
    let start = Instant::now();
    let value = work();
    runtime.wait()?;
    Ok((value, start.elapsed()))
}

/// The wait of the `sync` option. With no GPU there is nothing to wait for.
pub fn wait_for_range(stream: Option<&Stream>) {
    let Ok(runtime) = Runtime::find(cuda::driver) else { return };
    let stream = stream.filter(|stream| stream.api == Api::Cuda).map_or(0, |stream| stream.handle);
    let result = match runtime {
        // Waiting would break the graph.
        Runtime::Cuda(driver) if driver.is_capturing(stream) => return,
        _ => runtime.wait(),
    };
    // A kernel's error is sticky, so the program's next call gets it too.
    if let Err(error) = result
        && error.code != Some(cuda::NOT_INITIALIZED)
        && !cuda::lacks_gpu(&error)
    {
        notice_once!("`sync`: {error}");
    }
}

#[derive(Clone, Copy)]
enum Runtime {
    Cuda(&'static Driver),
    Hip(&'static Hip),
}

impl Runtime {
    fn find(cuda: fn() -> Result<&'static Driver>) -> Result<Self> {
        Hip::loaded().map_or_else(|| cuda().map(Self::Cuda), |hip| Ok(Self::Hip(hip)))
    }

    fn wait(self) -> Result<()> {
        match self {
            Self::Hip(hip) => hip.wait(),
            Self::Cuda(driver) => match driver.synchronize() {
                Err(error) if cuda::lacks_context(&error) => {
                    let mut devices = driver.devices_in_use()?;
                    devices.try_for_each(|device| {
                        driver.within_primary(device, || driver.synchronize())
                    })
                }
                result => result,
            },
        }
    }
}

struct Hip {
    synchronize: extern "C" fn() -> c_int,
    error_name: extern "C" fn(c_int) -> *const c_char,
}

impl Hip {
    /// HIP's runtime, if the program has loaded it.
    fn loaded() -> Option<&'static Self> {
        static HIP: OnceLock<Hip> = OnceLock::new();
        HIP.get().or_else(|| {
            let library = Library::open(loaded_path("libamdhip64.so")?).ok()?;
            // SAFETY: these are the documented signatures.
            let (synchronize, error_name) = unsafe {
                (library.function(c"hipDeviceSynchronize")?, library.function(c"hipGetErrorName")?)
            };
            Some(HIP.get_or_init(|| Self { synchronize, error_name }))
        })
    }

    fn wait(&self) -> Result<()> {
        let code = (self.synchronize)();
        if code == 0 {
            return Ok(());
        }
        // SAFETY: HIP gives a static C string for every code.
        let name = unsafe { CStr::from_ptr((self.error_name)(code)) }.to_string_lossy();
        Err(Error {
            message: format!("hipDeviceSynchronize failed: {name} ({code})"),
            code: Some(code),
        })
    }
}

//! Waits until the GPU has finished what it was given.

use crate::{
    cuda::{self, Driver, Result},
    error::Error,
    hip::{self, Hip},
    stream::Stream,
};
use gpu_range_core::{Api, notice_once, thread::unrecorded};
use std::time::{Duration, Instant};

/// The code of both runtimes for a call that graph capture forbids.
const CAPTURING: i32 = 900;

/// Waits for the GPU, runs `work`, waits again, and returns its value and the time between.
///
/// It waits through HIP if the program has loaded that, and it has a GPU. Otherwise it waits for
/// the current CUDA context or, with none current, for every device in use. It needs no profiler.
///
/// # Errors
/// With no driver or no GPU, or during graph capture, in which cases `work` does not run; or if a
/// kernel has failed.
///
/// ```
/// # fn launch() {}
/// match gpu_range::device::timed(launch) {
///     Ok(((), time)) => println!("{time:?}"),
///     Err(error) => println!("not timed: {error}"),
/// }
/// ```
pub fn timed<R>(work: impl FnOnce() -> R) -> std::result::Result<(R, Duration), Error> {
    wait(None, cuda::initialized)?;
    let start = Instant::now();
    let value = work();
    wait(None, cuda::initialized)?;
    Ok((value, start.elapsed()))
}

/// The wait of the `sync` option. With no GPU there is nothing to wait for.
pub fn wait_for_range(stream: Option<&Stream>) {
    // A kernel's error is sticky, so the program's next call gets it too.
    if let Err(error) = wait(stream, cuda::driver)
        && !matches!(error.code, None | Some(cuda::NOT_INITIALIZED | CAPTURING))
        && !cuda::lacks_gpu(&error)
    {
        notice_once!("`sync`: {error}");
    }
}

/// A tool may call back from inside the wait, into a range that would wait again.
fn wait(stream: Option<&Stream>, cuda: fn() -> Result<&'static Driver>) -> Result<()> {
    let handle = |api| stream.filter(|stream| stream.api == api).map_or(0, |stream| stream.handle);
    unrecorded(|| {
        if handle(Api::Cuda) == 0
            && let Some(hip) = Hip::loaded()
        {
            match refuse_if(hip.is_capturing(handle(Api::Hip))).and_then(|()| hip.wait()) {
                Err(error) if hip::lacks_gpu(&error) => {}
                result => return result,
            }
        }
        let driver = cuda()?;
        refuse_if(driver.is_capturing(handle(Api::Cuda)))?;
        match driver.synchronize() {
            Err(error) if cuda::lacks_context(&error) => {
                let mut devices = driver.devices_in_use()?;
                devices
                    .try_for_each(|device| driver.within_primary(device, || driver.synchronize()))
            }
            result => result,
        }
    })
}

fn refuse_if(is_capturing: bool) -> Result<()> {
    let message = "a wait would break the graph that is being captured";
    if is_capturing {
        Err(Error { message: message.into(), code: Some(CAPTURING) })
    } else {
        Ok(())
    }
}

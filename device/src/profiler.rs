//! Starts and stops NVIDIA's profilers through the driver.

use crate::cuda::{self, Driver, Result};
use gpu_range_core::{notice_once, sys::env};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

static MAY_BE_ATTACHED: AtomicBool = AtomicBool::new(true);

/// False once [`is_attached`] has said no.
#[inline]
pub fn may_be_attached() -> bool {
    MAY_BE_ATTACHED.load(Relaxed)
}

/// Whether nsys or ncu runs the program. They obey windows even when they take no ranges.
pub fn is_attached() -> bool {
    let variables =
        ["CUDA_INJECTION64_PATH", "NSYS_PROFILING_SESSION_ID", "NV_COMPUTE_PROFILER_PERFWORKS_DIR"];
    MAY_BE_ATTACHED.store(variables.into_iter().any(env::is_set), Relaxed);
    may_be_attached()
}

/// The tool is collecting until this is dropped.
pub struct Collecting(&'static Driver);

impl Collecting {
    /// `None` on a machine with no driver or no GPU.
    pub fn start() -> Result<Option<Self>> {
        match cuda::initialized() {
            Ok(driver) => {
                in_any_context(driver, Driver::profiler_start).map(|()| Some(Self(driver)))
            }
            Err(error) if error.code.is_none() || cuda::lacks_gpu(&error) => Ok(None),
            Err(error) => Err(error),
        }
    }
}

impl Drop for Collecting {
    fn drop(&mut self) {
        if let Err(error) = in_any_context(self.0, Driver::profiler_stop) {
            notice_once!("the capture window did not close: {error}");
        }
    }
}

/// The calls want a current context, which `main` has neither at its start nor at its end.
fn in_any_context(driver: &Driver, call: fn(&Driver) -> Result<()>) -> Result<()> {
    if cuda::get(|context| driver.context_current(context))? != 0 {
        match call(driver) {
            Err(error) if cuda::lacks_context(&error) => {}
            result => return result,
        }
    }
    driver.within_primary(driver.devices_in_use()?.next().unwrap_or(0), || call(driver))
}

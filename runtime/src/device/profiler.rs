//! Starts and stops NVIDIA's profilers through the driver.

use super::cuda::{self, Driver, Result};
use crate::sys::terminal::notice_once;

/// The tool is collecting until this is dropped.
pub(crate) struct Collecting(&'static Driver);

impl Collecting {
    /// `None` on a machine with no driver or no GPU.
    pub(crate) fn start() -> Result<Option<Self>> {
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

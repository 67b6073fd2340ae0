//! Which profilers attached, or why they did not.

use crate::outputs;
use gpu_range_core::{filter::Filter, gate, sys::terminal::Printable};
use std::fmt;

/// The state of every output, from [`status`](crate::status()).
///
/// ```
/// let status = gpu_range::status();
/// if let Err(reason) = &status.nvtx {
///     println!("no NVIDIA profiler: {reason}");
/// }
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Status {
    /// The NVTX tool that attached, or why none did.
    pub nvtx: Result<String, String>,
    /// The ROCTx library in use, or why there is none.
    pub roctx: Result<String, String>,
    /// The ITT collector that attached, or why none did.
    pub itt: Result<String, String>,
    /// The file that the recorder is writing, `memory`, or why it is not running.
    pub recorder: Result<String, String>,
    /// False after `set_enabled(false)`, under the filter `off` and with the feature `off`.
    pub enabled: bool,
}

impl Status {
    pub(crate) fn now() -> Self {
        Filter::get();
        let [nvtx, roctx, itt, recorder] = outputs::states();
        Self { nvtx, roctx, itt, recorder, enabled: gate::is_enabled() }
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { nvtx, roctx, itt, recorder, enabled } = self;
        for (name, state) in
            [("NVTX", nvtx), ("ROCTx", roctx), ("ITT", itt), ("recorder", recorder)]
        {
            match state {
                Ok(tool) => writeln!(f, "{name}: attached: {}", Printable(tool)),
                Err(why) => writeln!(f, "{name}: not attached: {}", Printable(why)),
            }?;
        }
        write!(f, "annotations: {}", if *enabled { "enabled" } else { "disabled" })
    }
}

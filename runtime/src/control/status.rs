//! Which profilers attached, or why they did not.

use super::{
    gate,
    startup::{self, Attachment, Settings},
};
use crate::{outputs::recorder, sys::terminal::printable};
use std::fmt;

/// The state of every output, from [`status`].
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
    /// The file that the recorder is writing, or why it is not.
    pub recorder: Result<String, String>,
    /// False after `set_enabled(false)`, under `GPU_RANGE_FILTER=off` and with the feature `off`.
    pub enabled: bool,
}

/// Looks for profilers, if no annotation has yet, and reports what it found.
///
/// ```
/// assert!(gpu_range::status().to_string().contains("NVTX: "));
/// ```
pub fn status() -> Status {
    let settings = startup::settings();
    let of = |attachment: fn(&Settings) -> &Attachment| match settings.map(attachment) {
        Some(attachment) => attachment.clone().map(String::from).map_err(String::from),
        None if gate::COMPILED_IN => Err("a tool is still loading".into()),
        None if cfg!(feature = "off") => Err("built with the feature `off`".into()),
        None => Err("this platform has no profiler".into()),
    };
    Status {
        nvtx: of(|settings| &settings.nvtx),
        roctx: of(|settings| &settings.roctx),
        itt: of(|settings| &settings.itt),
        recorder: recorder::status(),
        enabled: gate::is_enabled(),
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { nvtx, roctx, itt, recorder, enabled } = self;
        for (name, state) in
            [("NVTX", nvtx), ("ROCTx", roctx), ("ITT", itt), ("recorder", recorder)]
        {
            match state {
                Ok(tool) => writeln!(f, "{name}: attached: {}", printable(tool))?,
                Err(reason) => writeln!(f, "{name}: not attached: {}", printable(reason))?,
            }
        }
        write!(f, "annotations: {}", if *enabled { "enabled" } else { "disabled" })
    }
}

//! Which profilers attached, or why they did not.

use crate::outputs;
use gpu_range_core::{
    filter::Filter,
    gate,
    sys::terminal::{Printable, notice},
};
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
    /// The file that the recorder is writing, or why it is not.
    pub recorder: Result<String, String>,
    /// False after `set_enabled(false)`, under `GPU_RANGE_FILTER=off` and with the feature `off`.
    pub enabled: bool,
}

impl Status {
    #[inline]
    pub(crate) fn now() -> Self {
        Filter::get();
        let mut states = Vec::new();
        outputs::report(&mut |state| states.push(state.map(String::from).map_err(String::from)));
        let [nvtx, roctx, itt, recorder] = states.try_into().expect("four are reported");
        Self { nvtx, roctx, itt, recorder, enabled: gate::is_enabled() }
    }
}

type Report<'a> = &'a dyn Fn(&mut dyn FnMut(Result<&str, &str>));

#[inline(never)]
fn each_line(report: Report, is_enabled: bool, take: &mut dyn FnMut(fmt::Arguments)) {
    let mut names = ["NVTX", "ROCTx", "ITT", "recorder"].iter();
    report(&mut |state| {
        let (not, detail) = state.map_or_else(|why| ("not ", why), |tool| ("", tool));
        take(format_args!("{}: {not}attached: {}", names.next().unwrap_or(&""), Printable(detail)));
    });
    take(format_args!("annotations: {}", if is_enabled { "enabled" } else { "disabled" }));
}

/// Prints the status, without the code that builds one.
pub(crate) fn log() {
    each_line(&outputs::report, gate::is_enabled(), &mut notice);
}

impl fmt::Display for Status {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let states = [&self.nvtx, &self.roctx, &self.itt, &self.recorder];
        let report: Report =
            &|tell| states.iter().for_each(|state| tell(state.as_deref().map_err(|why| &**why)));
        let mut lines = Vec::new();
        each_line(report, self.enabled, &mut |line| lines.push(line.to_string()));
        f.write_str(&lines.join("\n"))
    }
}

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
        let [nvtx, roctx, itt, recorder] =
            outputs::states().map(|state| state.map(String::from).map_err(String::from));
        Self { nvtx, roctx, itt, recorder, enabled: gate::is_enabled() }
    }
}

/// One line of a status: an output's, or the last.
struct Line<'a>(usize, &'a [Result<&'a str, &'a str>; 4], bool);

const LINES: usize = 5;

impl fmt::Display for Line<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self(index, states, is_enabled) = *self;
        let (name, state, detail) =
            match (["NVTX", "ROCTx", "ITT", "recorder"].get(index), states.get(index)) {
                (Some(name), Some(Ok(tool))) => (*name, "attached: ", *tool),
                (Some(name), Some(Err(why))) => (*name, "not attached: ", *why),
                _ => ("annotations", if is_enabled { "enabled" } else { "disabled" }, ""),
            };
        write!(f, "{name}: {state}{}", Printable(detail))
    }
}

/// Prints the status, without the code that builds one.
pub(crate) fn log() {
    let states = outputs::states();
    (0..LINES)
        .for_each(|index| notice(format_args!("{}", Line(index, &states, gate::is_enabled()))));
}

impl fmt::Display for Status {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let states = [&self.nvtx, &self.roctx, &self.itt, &self.recorder]
            .map(|state| state.as_deref().map_err(|why| &**why));
        (0..LINES).try_for_each(|index| {
            write!(
                f,
                "{}{}",
                if index == 0 { "" } else { "\n" },
                Line(index, &states, self.enabled)
            )
        })
    }
}

//! The built-in recorder of `gpu-range`. It streams Chrome trace JSON, which <https://ui.perfetto.dev> opens,
//! and sums the ranges up by label.
//!
//! `GPU_RANGE_TRACE=file.json` starts it with no code. [`Recorder`] does the same from code.
#![warn(missing_docs)]

mod clock;
mod details;
mod file;
mod hub;
mod lease;
#[cfg(feature = "metrics")]
mod metrics;
mod output;
mod own_ring;
mod pause_log;
mod process;
mod record;
mod ring;
mod ring_writer;
mod run;
mod sampling;
#[cfg(feature = "script")]
#[doc(hidden)]
pub mod script;
mod session;
mod window;
#[cfg(feature = "work")]
mod work;
mod writer;

pub use gpu_range_trace::{
    Device, Finding, GpuUsage, GpuWork, Gpus, Kind, Row, Rule, Selection, Summary,
};
pub use output::{PLUG, gpu_range, is_recording};
pub use session::{collect_with, status};

use file::Destination;
use gpu_range_core::{plug, thread::unrecorded};
use std::{io, path::Path};

/// A recording, which runs until it is finished or dropped, or the process exits.
///
/// ```
/// use gpu_range::recorder::Recorder;
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("trace.json");
/// let recorder = Recorder::start(path)?;
/// gpu_range::scoped_range!("work", {});
/// let summary = recorder.finish()?;
/// assert_eq!(summary.rows[0].label, "work");
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Debug)]
#[must_use = "the recording ends when this is dropped"]
pub struct Recorder {
    /// It reads `GPU_RANGE_TRACE`'s recording, and leaves that running.
    is_guest: bool,
}

impl Recorder {
    /// Starts writing to `path`, in which `%p` stands for the process id. A name in `.gz` is
    /// compressed, and a folder gets a new file. If the file is another rank's, or a running
    /// process holds it, this one's id goes before the extension.
    ///
    /// # Errors
    /// If the file cannot be written, or a recording is running, as under `GPU_RANGE_TRACE`.
    pub fn start(path: impl AsRef<Path>) -> io::Result<Self> {
        PLUG.install();
        unrecorded(output::attach_once);
        Self::start_own(Some(Destination::at(path.as_ref())))
    }

    /// Starts keeping the table, and writes nothing. Under `GPU_RANGE_TRACE` it shares that
    /// recording's table, so a program that has live figures can still be traced.
    ///
    /// # Errors
    /// If another `Recorder` is running.
    ///
    /// ```
    /// let recorder = gpu_range::recorder::Recorder::in_memory()?;
    /// gpu_range::scoped_range!("step", {});
    /// assert_eq!(recorder.snapshot().rows[0].calls, 1);
    /// # Ok::<(), std::io::Error>(())
    /// ```
    pub fn in_memory() -> io::Result<Self> {
        PLUG.install();
        unrecorded(output::attach_once);
        if session::share() { Ok(Self { is_guest: true }) } else { Self::start_own(None) }
    }

    fn start_own(destination: Option<Destination>) -> io::Result<Self> {
        output::start(destination)?;
        plug::announce();
        Ok(Self { is_guest: false })
    }

    /// The table so far, from any thread. It has every range that has ended, and counts the others
    /// in [`Row::open`]. It has the GPU's times for what that has finished, and never waits for it.
    #[must_use]
    pub fn snapshot(&self) -> Summary {
        session::snapshot()
    }

    /// Writes what is left. Ranges that are still open are counted in [`Row::open`].
    ///
    /// # Errors
    /// If a write failed, as on a full disk.
    pub fn finish(self) -> io::Result<Summary> {
        let this = std::mem::ManuallyDrop::new(self);
        if this.is_guest { Ok(this.snapshot()) } else { finish() }
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        if !self.is_guest {
            // Any failure has been reported.
            _ = finish();
        }
    }
}

fn finish() -> io::Result<Summary> {
    let summary = session::finish();
    #[cfg(feature = "metrics")]
    summary.iter().for_each(metrics::finish);
    plug::announce();
    summary
}

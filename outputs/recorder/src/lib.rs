//! The built-in recorder of `gpu-range`. It streams Chrome trace JSON, which <https://ui.perfetto.dev> opens,
//! and sums the ranges up by label.
//!
//! `GPU_RANGE_TRACE=file.json` starts it with no code. [`Recorder`] does the same from code.
#![warn(missing_docs)]

mod clock;
mod file;
mod hub;
mod lease;
mod output;
mod own_ring;
mod pause_log;
mod process;
mod record;
mod ring;
mod ring_writer;
mod run;
#[cfg(feature = "script")]
#[doc(hidden)]
pub mod script;
mod session;
mod window;
#[cfg(feature = "work")]
mod work;
mod writer;

pub use gpu_range_trace::{Device, GpuWork, Gpus, Kind, Row, Summary};
pub use output::{PLUG, gpu_range};
pub use session::{before_finishing, status};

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
pub struct Recorder(());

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
        output::start(Destination::at(path.as_ref()))?;
        plug::announce();
        Ok(Self(()))
    }

    /// Writes what is left. Ranges that are still open are counted in [`Row::open`].
    ///
    /// # Errors
    /// If a write failed, as on a full disk.
    pub fn finish(self) -> io::Result<Summary> {
        std::mem::forget(self);
        finish()
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        // Any failure has been reported.
        _ = finish();
    }
}

fn finish() -> io::Result<Summary> {
    let summary = session::finish();
    plug::announce();
    summary
}

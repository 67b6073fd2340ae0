//! The ranges by row.

use crate::{
    key::{Key, Kind},
    layout::{Column, time, titles, write_table},
    work::{self, GpuWork, Gpus, HasWork},
};
use gpu_range_core::sys::terminal::Printable;
use std::{fmt, path::PathBuf, time::Duration};

/// What a recording held. It displays as a table, and says where the trace is. A precision, as in
/// `{:.20}`, is the most rows to show.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # let recorder = gpu_range::recorder::Recorder::start(folder.path().join("trace.json"))?;
/// let summary = recorder.finish()?;
/// println!("{summary}");
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Summary {
    /// The file that was written.
    pub path: PathBuf,
    /// The most GPU work first, and then the largest total.
    pub rows: Vec<Row>,
    /// How busy the GPUs were, with the feature `cupti`.
    pub gpus: Gpus,
}

/// The ranges with one label, domain and kind. A formatted label is counted under its template,
/// unless that is only a placeholder.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # let recorder = gpu_range::recorder::Recorder::start(folder.path().join("trace.json"))?;
/// (0..3).for_each(|step| gpu_range::scoped_range!("step {step}", {}));
/// let row = &recorder.finish()?.rows[0];
/// assert_eq!((row.label.as_str(), row.calls), ("step {step}", 3));
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Row {
    /// The label.
    pub label: String,
    /// The domain, unless it is the default one.
    pub domain: Option<String>,
    /// Push/pop or start/end.
    pub kind: Kind,
    /// The path of the function, if the label is its name, or a `tracing` span's target. Each has
    /// a row of its own.
    pub function: Option<String>,
    /// How many ranges there were.
    pub calls: u64,
    /// Their time together, on all threads.
    pub total: Duration,
    /// The total, less the time in push/pop ranges nested in them.
    pub self_time: Duration,
    /// The total over the calls.
    pub mean: Duration,
    /// The 25th percentile, within 2%.
    pub p25: Duration,
    /// The median, within 2%.
    pub p50: Duration,
    /// Where the median of many more such calls would lie, with about 95% confidence.
    pub p50_bounds: (Duration, Duration),
    /// The 99th percentile, within 2%.
    pub p99: Duration,
    /// The longest.
    pub max: Duration,
    /// Their time on the GPU together, if they had a `stream`.
    pub gpu: Option<Duration>,
    /// The kernels, copies and sets that they launched, if any. A row may have these and no calls.
    pub work: Option<GpuWork>,
}

impl HasWork for Row {
    fn work(&self) -> Option<GpuWork> {
        self.work
    }
}

impl Row {
    #[doc(hidden)]
    pub fn key(&self) -> Key {
        let Self { label, domain, kind, function, .. } = self.clone();
        Key { label, domain, kind, function }
    }

    fn host_time(&self, value: Duration) -> Option<String> {
        time(value).filter(|_| self.calls != 0)
    }
}

const COLUMNS: &[Column<Row>] = &[
    ("calls", |row| Some(row.calls.to_string())),
    ("total", |row| row.host_time(row.total)),
    ("self", |row| row.host_time(row.self_time)),
    ("mean", |row| row.host_time(row.mean)),
    ("p50", |row| row.host_time(row.p50)),
    ("p99", |row| row.host_time(row.p99)),
    ("max", |row| row.host_time(row.max)),
    ("GPU", |row| time(row.gpu?)),
];

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown = self.rows.len().min(f.precision().unwrap_or(usize::MAX));
        let keys: Vec<_> = self.rows.iter().map(Row::key).collect();
        write_table(
            f,
            &[COLUMNS, &work::columns()].concat(),
            &self.rows,
            titles(&keys).into_iter().take(shown),
        )?;
        if shown < self.rows.len() {
            let more = self.rows.len() - shown;
            writeln!(f, "… and {more} more, cut to fit: `gpu-range report` prints every row.")?;
        }
        write!(f, "{}", self.gpus)?;
        let path = self.path.to_string_lossy();
        if path.is_empty() {
            return Ok(());
        }
        write!(f, "The trace is in {}. Open it at https://ui.perfetto.dev", Printable(&path))
    }
}

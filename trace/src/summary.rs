//! The ranges by row.

use crate::{
    key::{Key, Kind},
    layout::{Column, time, titles, write_table},
    work::{self, GpuWork, Gpus, HasWork},
};
use gpu_range_core::sys::terminal::Printable;
use std::{cmp::Reverse, fmt, iter::zip, path::PathBuf, time::Duration};

/// How many rows with open ranges are named under the table.
const OPEN_ROWS_NAMED: usize = 3;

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
    /// How long the recorder made threads wait, all together, as it does when the disk is slow.
    /// Push/pop ranges leave that time out.
    pub recorder_wait: Duration,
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
    /// How many ranges ended. The mean, the percentiles and the longest are of these alone.
    pub calls: u64,
    /// Their time together on all threads, with that of the open ones so far. Where they nest in
    /// each other, each moment counts once.
    pub total: Duration,
    /// The total, less the time in other rows' push/pop ranges nested in them, and the unseen time.
    pub self_time: Duration,
    /// The part of the total in which nested ranges might have gone unrecorded: outside the window,
    /// while recording was off, across a change of filter, or just before a kill.
    pub unseen: Duration,
    /// How many ranges had not ended when the recording or their thread did.
    pub open: u64,
    /// The age of the oldest of those.
    pub open_age: Duration,
    /// The mean time of a call.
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

    fn sum(&self, value: Duration) -> Option<String> {
        time(value).filter(|_| self.calls + self.open != 0)
    }

    fn of_a_call(&self, value: Duration) -> Option<String> {
        time(value).filter(|_| self.calls != 0)
    }
}

const COLUMNS: &[Column<Row>] = &[
    ("calls", |row| Some(row.calls.to_string())),
    ("total", |row| row.sum(row.total)),
    ("self", |row| row.sum(row.self_time)),
    ("mean", |row| row.of_a_call(row.mean)),
    ("p50", |row| row.of_a_call(row.p50)),
    ("p99", |row| row.of_a_call(row.p99)),
    ("max", |row| row.of_a_call(row.max)),
    ("unseen", |row| time(row.unseen).filter(|_| !row.unseen.is_zero())),
    ("open", |row| (row.open != 0).then(|| row.open.to_string())),
    ("open for", |row| time(row.open_age).filter(|_| row.open != 0)),
    ("GPU", |row| time(row.gpu?)),
];

impl Summary {
    fn titles(&self) -> Vec<String> {
        titles(&self.rows.iter().map(Row::key).collect::<Vec<_>>())
    }

    /// The lines under any table: what its figures leave out, and why.
    #[doc(hidden)]
    pub fn write_notes(&self, out: &mut dyn fmt::Write) -> fmt::Result {
        let mut open: Vec<_> =
            zip(&self.rows, self.titles()).filter(|(row, _)| row.open != 0).collect();
        // What hangs is the innermost, so it has the most time of its own.
        open.sort_by_key(|(row, _)| Reverse(row.open_age.min(row.self_time + row.unseen)));
        let named = |(row, title): &(&Row, String)| format!("{title} for {:.2?}", row.open_age);
        let mut names: Vec<_> = open.iter().take(OPEN_ROWS_NAMED).map(named).collect();
        if open.len() > names.len() {
            names.push(format!("and {} more", open.len() - names.len()));
        }
        if !names.is_empty() {
            writeln!(
                out,
                "Still open, so in the totals and not among the calls: {}.",
                names.join(", ")
            )?;
        }
        if self.rows.iter().any(|row| !row.unseen.is_zero()) {
            writeln!(
                out,
                "Unseen time may belong to nested ranges: recording was paused, cut off or given a new filter."
            )?;
        }
        self.write_wait(out)?;
        write!(out, "{}", self.gpus)
    }

    /// The one of those that holds for single ranges too.
    #[doc(hidden)]
    pub fn write_wait(&self, out: &mut dyn fmt::Write) -> fmt::Result {
        match self.recorder_wait {
            Duration::ZERO => Ok(()),
            wait => writeln!(
                out,
                "The recorder made threads wait {wait:.2?}, which push/pop ranges leave out."
            ),
        }
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown = self.rows.len().min(f.precision().unwrap_or(usize::MAX));
        write_table(
            f,
            &[COLUMNS, &work::columns()].concat(),
            &self.rows,
            self.titles().into_iter().take(shown),
        )?;
        if shown < self.rows.len() {
            let more = self.rows.len() - shown;
            writeln!(f, "… and {more} more, cut to fit: `gpu-range report` prints every row.")?;
        }
        self.write_notes(f)?;
        let path = self.path.to_string_lossy();
        if path.is_empty() {
            return Ok(());
        }
        write!(f, "The trace is in {}. Open it at https://ui.perfetto.dev", Printable(&path))
    }
}

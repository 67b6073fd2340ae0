//! One line of the table.

use crate::{
    gpu_columns::{UsesGpu, write_table},
    histogram::Histogram,
    key::{Key, Kind},
    layout::{Column, time},
    usage::GpuUsage,
    work::GpuWork,
};
use std::{cmp::Reverse, fmt, time::Duration};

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
    /// How many ranges had not ended at a snapshot, or when the recording or their thread did.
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
    /// The GPU's idle time in them, their waits for it, and their device memory.
    pub usage: GpuUsage,
    pub(crate) lengths: Histogram,
    pub(crate) gpu_lengths: Histogram,
}

impl UsesGpu for Row {
    fn work(&self) -> Option<GpuWork> {
        self.work
    }

    fn usage(&self) -> &GpuUsage {
        &self.usage
    }
}

impl Row {
    /// With the figures of single calls, and no sums.
    pub(crate) fn of_calls(key: Key, lengths: Histogram, gpu_lengths: Histogram) -> Self {
        let (Key { label, domain, kind, function }, calls) = (key, lengths.count());
        let at = |rank| Duration::from_nanos(lengths.at(rank));
        // The median's rank has a standard deviation of half the root of the count.
        let (middle, spread) = (calls.div_ceil(2), calls.isqrt());
        Self {
            label,
            domain,
            kind,
            function,
            calls,
            total: Duration::ZERO,
            self_time: Duration::ZERO,
            unseen: Duration::ZERO,
            open: 0,
            open_age: Duration::ZERO,
            mean: Duration::from_nanos(lengths.sum / calls.max(1)),
            p25: at(calls.div_ceil(4)),
            p50: at(middle),
            p50_bounds: (at(middle.saturating_sub(spread).max(1)), at(middle + spread)),
            p99: at(calls - calls / 100),
            max: at(calls),
            gpu: None,
            work: None,
            usage: GpuUsage::default(),
            lengths,
            gpu_lengths,
        }
    }

    /// Those that hold anything: the most GPU work first, and then the largest total.
    pub(crate) fn ranked(rows: impl Iterator<Item = Self>) -> Vec<Self> {
        let holds_any = |row: &Self| {
            row.calls + row.open != 0
                || row.gpu.is_some()
                || row.work.is_some()
                || row.usage.holds_any()
        };
        let mut rows: Vec<_> = rows.filter(holds_any).collect();
        rows.sort_by_cached_key(|row| {
            (Reverse((row.work.map(|work| work.total), row.total)), row.key())
        });
        rows
    }

    pub(crate) fn since(&self, earlier: &Self) -> Self {
        let lengths = self.lengths.since(&earlier.lengths);
        let gpu_lengths = self.gpu_lengths.since(&earlier.gpu_lengths);
        let gpu = self.gpu.filter(|_| gpu_lengths.count() != 0);
        Self {
            total: self.total.saturating_sub(earlier.total),
            self_time: self.self_time.saturating_sub(earlier.self_time),
            unseen: self.unseen.saturating_sub(earlier.unseen),
            open: self.open,
            open_age: self.open_age,
            gpu: gpu.map(|gpu| gpu.saturating_sub(earlier.gpu.unwrap_or_default())),
            work: self.work.and_then(|work| work.since(earlier.work.unwrap_or_default()).if_any()),
            usage: self.usage.since(&earlier.usage),
            ..Self::of_calls(self.key(), lengths, gpu_lengths)
        }
    }

    /// The calls' lengths on the host, and on their streams.
    #[doc(hidden)]
    pub fn histograms(&self) -> [&Histogram; 2] {
        [&self.lengths, &self.gpu_lengths]
    }

    #[doc(hidden)]
    pub fn key(&self) -> Key {
        let (domain, function) = (self.domain.clone(), self.function.clone());
        Key { label: self.label.clone(), domain, kind: self.kind, function }
    }

    #[doc(hidden)]
    pub fn write_table(
        out: &mut dyn fmt::Write,
        rows: &[Self],
        titles: impl IntoIterator<Item = String>,
        is_wide: bool,
    ) -> fmt::Result {
        write_table(out, COLUMNS, rows, titles, is_wide)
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

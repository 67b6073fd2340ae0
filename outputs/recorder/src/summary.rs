//! The table of ranges by label.

use gpu_range_core::sys::terminal::Printable;
use std::{collections::HashMap, fmt, path::PathBuf, time::Duration};

/// How many names from run time get a row. The rest share one.
const RUN_TIME_ROWS: usize = 1024;
/// A power of two is split into `1 << PRECISION` buckets.
const PRECISION: u32 = 5;
const LABEL_COLUMNS: usize = 60;

/// What a recording held. It displays as a table, and says where the trace is.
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
    /// One for each label, the largest total first.
    pub rows: Vec<Row>,
}

/// The ranges with one label. A formatted label is counted under its template.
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
    /// How many ranges there were.
    pub calls: u64,
    /// Their time together, on all threads.
    pub total: Duration,
    /// The total, less the time in push/pop ranges nested in them.
    pub self_time: Duration,
    /// The total over the calls.
    pub mean: Duration,
    /// The median, within 2%.
    pub p50: Duration,
    /// The 99th percentile, within 2%.
    pub p99: Duration,
    /// The longest.
    pub max: Duration,
    /// Their time on the GPU together, if they had a `stream`.
    pub gpu: Option<Duration>,
}

#[derive(Default)]
pub(crate) struct Table {
    rows: HashMap<String, usize>,
    tallies: Vec<Tally>,
    run_time_rows: usize,
}

#[derive(Default)]
struct Tally {
    total: u64,
    self_time: u64,
    max: u64,
    gpu: Option<u64>,
    buckets: Vec<u64>,
}

impl Table {
    pub(crate) fn row(&mut self, label: &str) -> usize {
        *self.rows.entry(label.to_owned()).or_insert_with(|| {
            self.tallies.push(Tally::default());
            self.tallies.len() - 1
        })
    }

    pub(crate) fn run_time_row(&mut self, label: &str) -> Option<usize> {
        self.rows.get(label).copied().or_else(|| {
            self.run_time_rows = self.run_time_rows.saturating_add(1);
            (self.run_time_rows <= RUN_TIME_ROWS).then(|| self.row(label))
        })
    }

    #[inline(always)]
    pub(crate) fn add(&mut self, row: usize, length: u64, self_time: u64) {
        self.tallies[row].add(length, self_time);
    }

    pub(crate) fn add_gpu(&mut self, row: usize, length: u64) {
        *self.tallies[row].gpu.get_or_insert(0) += length;
    }

    pub(crate) fn summary(self, path: PathBuf) -> Summary {
        let rows = self.rows.into_iter().filter_map(|(label, row)| self.tallies[row].row(label));
        let mut rows: Vec<_> = rows.collect();
        rows.sort_by(|a, b| (b.total, &a.label).cmp(&(a.total, &b.label)));
        Summary { path, rows }
    }
}

impl Tally {
    #[inline(always)]
    fn add(&mut self, length: u64, self_time: u64) {
        self.total = self.total.saturating_add(length);
        self.self_time = self.self_time.saturating_add(self_time);
        self.max = self.max.max(length);
        let shift = (length | 1).ilog2().saturating_sub(PRECISION);
        let bucket = ((shift as usize) << PRECISION) + (length >> shift) as usize;
        if bucket >= self.buckets.len() {
            self.buckets.resize(bucket + 1, 0);
        }
        self.buckets[bucket] += 1;
    }

    /// The middle of the bucket that holds the range of this rank, counted from 1.
    fn length_at(&self, rank: u64) -> u64 {
        let mut seen = 0;
        let reaches_rank = |count: &u64| {
            seen += count;
            seen >= rank
        };
        let bucket = self.buckets.iter().position(reaches_rank).unwrap_or(0) as u64;
        let shift = (bucket >> PRECISION).saturating_sub(1);
        (((bucket - (shift << PRECISION)) << shift) + (1 << shift >> 1)).min(self.max)
    }

    fn row(&self, label: String) -> Option<Row> {
        let (calls, time) = (self.buckets.iter().sum(), Duration::from_nanos);
        Some(Row {
            label,
            calls,
            total: time(self.total),
            self_time: time(self.self_time),
            mean: time(self.total.checked_div(calls)?),
            p50: time(self.length_at(calls.div_ceil(2))),
            p99: time(self.length_at(calls - calls / 100)),
            max: time(self.max),
            gpu: self.gpu.map(time),
        })
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let has_gpu = self.rows.iter().any(|row| row.gpu.is_some());
        // The label goes last, where its width cannot disturb the columns.
        let mut line = |cells: [String; 8], label: &str| {
            cells[..7 + usize::from(has_gpu)]
                .iter()
                .try_for_each(|cell| write!(f, "{cell:>9} "))?;
            let label = Printable(label).to_string();
            let mark = if label.chars().count() > LABEL_COLUMNS { "…" } else { "" };
            writeln!(f, " {label:.LABEL_COLUMNS$}{mark}")
        };
        line(
            ["calls", "total", "self", "mean", "p50", "p99", "max", "GPU"].map(String::from),
            "label",
        )?;
        for row in &self.rows {
            let times = [row.total, row.self_time, row.mean, row.p50, row.p99, row.max];
            let [total, own, mean, p50, p99, max] = times.map(|time| format!("{time:.2?}"));
            let gpu = row.gpu.map_or("-".to_owned(), |time| format!("{time:.2?}"));
            line([row.calls.to_string(), total, own, mean, p50, p99, max, gpu], &row.label)?;
        }
        let path = Printable(&self.path.display().to_string()).to_string();
        write!(f, "The trace is in {path}. Open it at https://ui.perfetto.dev")
    }
}

#[cfg(test)]
mod tests {
    use super::Tally;
    use proptest::{prelude::*, test_runner::RngSeed};

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), ..Default::default() })]

        #[test]
        fn every_rank_is_within_two_percent(lengths in prop::collection::vec((0..1u64 << 44, 0..44u32), 1..40)) {
            let mut lengths: Vec<_> = lengths.iter().map(|(length, shift)| length >> shift).collect();
            let mut tally = Tally::default();
            lengths.iter().for_each(|length| tally.add(*length, 0));
            lengths.sort();
            for (rank, length) in (1..).zip(lengths) {
                prop_assert!(tally.length_at(rank).abs_diff(length) <= length / 50);
            }
        }
    }
}

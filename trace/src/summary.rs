//! The ranges by row.

use crate::{
    findings::{self, Finding},
    layout::titles,
    row::Row,
    selection::Selection,
    work::Gpus,
};
use gpu_range_core::sys::terminal::Printable;
use std::{cmp::Reverse, collections::HashMap, fmt, iter::zip, path::PathBuf, time::Duration};

/// How many rows with open ranges are named under the table.
const OPEN_ROWS_NAMED: usize = 3;

/// What a recording held. It displays as a table, and says where the trace is. A precision, as in
/// `{:.20}`, is the most rows to show. With the feature `cupti`, only `{:#}` shows every column.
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
    /// The file that was written. It is empty if there is none, and in a snapshot.
    pub path: PathBuf,
    /// The most GPU work first, and then the largest total.
    pub rows: Vec<Row>,
    /// How long the recorder made threads wait, all together, as it does when the disk is slow.
    /// Push/pop ranges leave that time out.
    pub recorder_wait: Duration,
    /// How busy the GPUs were, with the feature `cupti`.
    pub gpus: Gpus,
    /// What `GPU_RANGE_WINDOW` picked, if it has `every:` or `slow:`. A recording has one at most.
    pub selections: Vec<Selection>,
}

impl Summary {
    /// The table of the interval from an `earlier` snapshot of the same recording to this one.
    ///
    /// A call counts in the interval in which it ended, and its time in those in which it passed.
    /// `max` is within 2%, and the open ranges are this snapshot's.
    ///
    /// ```
    /// let recorder = gpu_range::recorder::Recorder::in_memory()?;
    /// gpu_range::scoped_range!("warm-up", {});
    /// let before = recorder.snapshot();
    /// gpu_range::scoped_range!("step", {});
    /// let [row] = &recorder.snapshot().since(&before).rows[..] else { panic!() };
    /// assert_eq!((row.label.as_str(), row.calls), ("step", 1));
    /// # Ok::<(), std::io::Error>(())
    /// ```
    #[must_use]
    pub fn since(&self, earlier: &Self) -> Self {
        let before: HashMap<_, _> = earlier.rows.iter().map(|row| (row.key(), row)).collect();
        let added =
            |row: &Row| before.get(&row.key()).map_or_else(|| row.clone(), |old| row.since(old));
        let picked = |now: &Selection| {
            let old = earlier.selections.iter().find(|old| old.is_like(now));
            old.map_or_else(|| now.clone(), |old| now.with(old, u64::saturating_sub))
        };
        Self {
            selections: self.selections.iter().map(picked).collect(),
            path: self.path.clone(),
            rows: Row::ranked(self.rows.iter().map(added)),
            recorder_wait: self.recorder_wait.saturating_sub(earlier.recorder_wait),
            gpus: self.gpus.since(&earlier.gpus),
        }
    }

    /// Up to three reasons why the program is slow, as they stand under the table.
    pub fn findings(&self) -> Vec<Finding<'_>> {
        findings::of(self)
    }

    pub(crate) fn titles(&self) -> Vec<String> {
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
            writeln!(out, "Unseen time may belong to nested ranges that were not recorded.")?;
        }
        self.write_wait(out)?;
        write!(out, "{}", self.gpus)?;
        self.write_unplaced_idle(out)?;
        self.selections.iter().try_for_each(|selection| write!(out, "{selection}"))?;
        self.findings().iter().try_for_each(|finding| writeln!(out, "{finding}"))
    }

    /// A gap goes to its ranges only once no earlier work can still come.
    fn write_unplaced_idle(&self, out: &mut dyn fmt::Write) -> fmt::Result {
        let placed: Duration = self.rows.iter().map(|row| row.usage.gpu_idle()).sum();
        let rest = self.gpus.idle().saturating_sub(placed);
        if placed.is_zero() || rest <= placed / 100 {
            return Ok(());
        }
        writeln!(
            out,
            "Idle time in no row, at an edge or behind work that was still due: {rest:.2?}."
        )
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
        let is_wide = f.alternate();
        Row::write_table(f, &self.rows, self.titles().into_iter().take(shown), is_wide)?;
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

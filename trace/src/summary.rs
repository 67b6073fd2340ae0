//! The ranges by row.

use crate::{layout::titles, row::Row, selection::Selection, work::Gpus};
use std::{collections::HashMap, path::PathBuf, time::Duration};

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

    pub(crate) fn titles(&self) -> Vec<String> {
        titles(&self.rows.iter().map(Row::key).collect::<Vec<_>>())
    }
}

//! A summary as text: its table, and the lines under it.

use crate::{row::Row, summary::Summary};
use gpu_range_core::sys::terminal::Printable;
use std::{cmp::Reverse, fmt, iter::zip, time::Duration};

/// How many rows with open ranges are named under the table.
const OPEN_ROWS_NAMED: usize = 3;

impl Summary {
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

//! `--from` and `--to`.

use std::{fmt, time::Duration};

/// Only what lies wholly inside it counts. Then all that is nested in a counted range is counted too.
#[derive(Clone, Copy)]
pub struct Slice {
    from: u64,
    to: u64,
    /// The ranges and pieces of GPU work that lie partly inside.
    pub crossing: u64,
    /// Whether a sum of idle time, waits or memory does.
    pub cuts_usage: bool,
}

impl Default for Slice {
    fn default() -> Self {
        Self::new(None, None)
    }
}

impl Slice {
    pub fn new(from: Option<Duration>, to: Option<Duration>) -> Self {
        let nanoseconds = |time: Duration| time.as_nanos().try_into().unwrap_or(u64::MAX);
        Self {
            from: from.map_or(0, nanoseconds),
            to: to.map_or(u64::MAX, nanoseconds),
            crossing: 0,
            cuts_usage: false,
        }
    }

    pub fn is_all(&self) -> bool {
        (self.from, self.to) == (0, u64::MAX)
    }

    #[inline]
    pub fn holds(&self, begin: u64, end: u64) -> bool {
        self.from <= begin && end <= self.to
    }

    /// For what it does not hold.
    pub fn leave_out(&mut self, begin: u64, end: u64) {
        self.crossing += u64::from(self.overlaps(begin, end));
    }

    /// The same for a sum, which may be of ranges that it does hold.
    pub fn leave_out_usage(&mut self, begin: u64, end: u64) {
        self.cuts_usage |= self.overlaps(begin, end);
    }

    fn overlaps(&self, begin: u64, end: u64) -> bool {
        begin < self.to && self.from < end
    }
}

impl fmt::Display for Slice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.crossing != 0 {
            let count = self.crossing;
            writeln!(
                f,
                "Ranges and GPU work that cross an edge of this slice, and are left out: {count}."
            )?;
        }
        if self.cuts_usage {
            writeln!(
                f,
                "Idle time, waits and memory are too low: the trace sums them over 10 ms, and a sum crosses an edge."
            )?;
        }
        Ok(())
    }
}

//! `--from` and `--to`.

use std::{fmt, time::Duration};

/// Only what lies wholly inside it counts. Then all that is nested in a counted range is counted too.
#[derive(Clone, Copy)]
pub struct Slice {
    from: u64,
    to: u64,
    /// The ranges and pieces of GPU work that lie partly inside.
    pub crossing: u64,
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
        self.crossing += u64::from(begin < self.to && self.from < end);
    }
}

impl fmt::Display for Slice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.crossing {
            0 => Ok(()),
            count => {
                writeln!(
                    f,
                    "Ranges and GPU work that cross an edge of this slice, and are left out: {count}."
                )
            }
        }
    }
}

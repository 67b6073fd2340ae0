//! Shares out one thread's time among its open push/pop ranges.

use crate::{pauses::Pauses, table::RowId, times::Times};

/// A thread's open ranges, each with a `T` of the caller's. Times must not run backwards.
///
/// The counters only grow, and may wrap. A range's part is how much they grew while it was open.
#[derive(Clone)]
pub struct Stack<T> {
    pub(crate) frames: Vec<Frame<T>>,
    /// The time up to which everything is shared out.
    pub(crate) settled: u64,
    pub(crate) waited: u64,
    /// By row: the time in its ranges that have ended, with each moment counted once.
    covered: Vec<u64>,
}

/// An open range.
#[derive(Clone)]
pub struct Frame<T> {
    /// The caller's.
    pub data: T,
    /// When it began.
    pub begin: u64,
    pub(crate) row: RowId,
    own: u64,
    nested: u64,
    /// It was the innermost in a pause. What began then may still be open, so no more is its own.
    is_blind: bool,
    /// The stack's counters when it began.
    waited_before: u64,
    covered_before: u64,
}

impl<T> Default for Stack<T> {
    fn default() -> Self {
        Self { frames: Vec::new(), settled: 0, waited: 0, covered: Vec::new() }
    }
}

impl<T> Stack<T> {
    /// The outermost first.
    #[inline(always)]
    pub fn frames(&self) -> &[Frame<T>] {
        &self.frames
    }

    /// Opens a range.
    #[inline(always)]
    pub fn push(&mut self, data: T, row: RowId, begin: u64, pauses: &Pauses) {
        self.run_until(begin, pauses);
        self.add_frame(data, row, begin, Times::default(), false);
    }

    /// Ends the innermost range. There is none if it began before the recording did.
    #[inline(always)]
    pub fn pop(&mut self, end: u64, pauses: &Pauses) -> Option<(Frame<T>, Times)> {
        self.run_until(end, pauses);
        self.take_frame(end)
    }

    /// Ends the innermost range, which is counted nowhere. The one round it has not seen that time.
    pub fn discard(&mut self, end: u64) -> Option<Frame<T>> {
        self.settled = end;
        let frame = self.frames.pop()?;
        self.add_nested(frame.nested);
        Some(frame)
    }

    /// The recorder made the thread wait, which is no range's time.
    pub fn wait(&mut self, begin: u64, end: u64, pauses: &Pauses) {
        self.run_until(begin, pauses);
        self.settled = end;
        self.waited = self.waited.wrapping_add(end - begin);
    }

    /// An open range's times so far, and from when on more may be its own.
    pub fn so_far(&self, depth: usize) -> (Times, Option<u64>) {
        let frame = &self.frames[depth];
        let known = self.frames.get(depth + 1).map_or(self.settled, |inner| inner.begin);
        (self.times(frame, known), (!frame.is_blind).then_some(known))
    }

    /// Gives the innermost range the time since the last event, up to any pause.
    #[inline(always)]
    pub(crate) fn run_until(&mut self, time: u64, pauses: &Pauses) {
        if let Some(innermost) = self.frames.last_mut().filter(|frame| !frame.is_blind) {
            let pause = pauses.first_in(self.settled..time);
            let seen = pause.unwrap_or(time).saturating_sub(self.settled);
            (innermost.own, innermost.is_blind) =
                (innermost.own.wrapping_add(seen), pause.is_some());
        }
        self.settled = time;
    }

    #[inline(always)]
    pub(crate) fn add_frame(
        &mut self,
        data: T,
        row: RowId,
        begin: u64,
        so_far: Times,
        is_blind: bool,
    ) {
        let Times { own, nested, recursive, waited, .. } = so_far;
        let (waited_before, covered_before) =
            (self.waited.wrapping_sub(waited), self.covered(row).wrapping_sub(recursive));
        self.frames.push(Frame {
            data,
            begin,
            row,
            own,
            nested,
            is_blind,
            waited_before,
            covered_before,
        });
    }

    #[inline(always)]
    pub(crate) fn take_frame(&mut self, end: u64) -> Option<(Frame<T>, Times)> {
        let frame = self.frames.pop()?;
        let times = self.times(&frame, end);
        self.covered[frame.row] = frame.covered_before.wrapping_add(times.length);
        self.add_nested(times.length);
        Some((frame, times))
    }

    #[inline(always)]
    pub(crate) fn add_nested(&mut self, length: u64) {
        if let Some(outer) = self.frames.last_mut() {
            outer.nested = outer.nested.wrapping_add(length);
        }
    }

    /// Counts a range that had no frame.
    pub(crate) fn cover(&mut self, row: RowId, times: Times) {
        let covered = self.covered(row);
        *covered = covered.wrapping_add(times.length.saturating_sub(times.recursive));
    }

    #[inline(always)]
    fn covered(&mut self, row: RowId) -> &mut u64 {
        if row >= self.covered.len() {
            self.covered.resize(row + 1, 0);
        }
        &mut self.covered[row]
    }

    #[inline(always)]
    fn times(&self, frame: &Frame<T>, end: u64) -> Times {
        let waited = self.waited.wrapping_sub(frame.waited_before);
        Times {
            length: end.saturating_sub(frame.begin).saturating_sub(waited),
            own: frame.own,
            nested: frame.nested,
            recursive: self.covered[frame.row].wrapping_sub(frame.covered_before),
            waited,
        }
    }
}

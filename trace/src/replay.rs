//! Follows a thread through a trace, for the sake of the ranges whose end never comes.
//!
//! A range that has ended brings its own times. One that has only a begin event gets them here. A
//! young range has no event at all, so its time must not be taken for that of the one round it.

use crate::{
    pauses::Pauses,
    stack::{Frame, Stack},
    table::RowId,
    times::Times,
};

/// The ranges of one thread that have had only a begin event.
pub struct Replay<T> {
    stack: Stack<T>,
    /// The earliest beginning of a range that ended inside one of which nothing is known yet.
    doubt: Option<u64>,
}

impl<T> Default for Replay<T> {
    fn default() -> Self {
        Self { stack: Stack::default(), doubt: None }
    }
}

impl<T> Replay<T> {
    /// The range that the next end event is for.
    pub fn innermost(&self) -> Option<&Frame<T>> {
        self.stack.frames().last()
    }

    /// A begin event, with what [`Stack::so_far`] gave for it.
    pub fn begin(
        &mut self,
        data: T,
        row: RowId,
        begin: u64,
        (times, known): (Times, Option<u64>),
        pauses: &Pauses,
    ) {
        self.run_until(begin, pauses);
        self.stack.add_frame(data, row, begin, times, known.is_none());
        self.stack.settled = known.unwrap_or(begin);
    }

    /// The innermost range's end event.
    pub fn end(&mut self, end: u64, times: Times) -> Option<Frame<T>> {
        let frame = self.stack.frames.pop()?;
        self.stack.cover(frame.row, times);
        self.stack.add_nested(times.length);
        (self.stack.settled, self.doubt) = (end, None);
        Some(frame)
    }

    /// A range with no begin event, straight inside the innermost one or deeper.
    pub fn whole(&mut self, row: RowId, begin: u64, times: Times, is_child: bool, pauses: &Pauses) {
        self.stack.cover(row, times);
        self.pass_over(begin, times.length.saturating_add(times.waited), is_child, pauses);
        self.stack.add_nested(if is_child { times.length } else { 0 });
    }

    /// The recorder made the thread wait, straight inside the innermost range or deeper.
    pub fn waited(&mut self, begin: u64, length: u64, is_child: bool, pauses: &Pauses) {
        self.stack.waited = self.stack.waited.wrapping_add(length);
        self.pass_over(begin, length, is_child, pauses);
    }

    /// The trace stops at `end`, and every range that began before `announced` has an event in it.
    /// Gives those that are still open, the innermost first.
    pub fn stop(
        mut self,
        announced: u64,
        end: u64,
        pauses: &Pauses,
    ) -> impl Iterator<Item = (Frame<T>, Times)> + use<T> {
        self.run_until(announced, pauses);
        std::iter::from_fn(move || self.stack.take_frame(end))
    }

    fn pass_over(&mut self, begin: u64, length: u64, is_child: bool, pauses: &Pauses) {
        if is_child {
            self.run_until(begin, pauses);
            self.stack.settled = begin.saturating_add(length);
        } else {
            self.doubt = Some(begin.min(self.doubt.unwrap_or(begin)));
        }
    }

    fn run_until(&mut self, time: u64, pauses: &Pauses) {
        self.stack.run_until(time.min(self.doubt.take().unwrap_or(time)), pauses);
    }
}

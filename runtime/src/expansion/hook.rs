//! What a site does round each poll of a future or a stream, and each step of an iterator.

/// A clone has the same options and correlation id, and has not been polled.
pub trait PollHook: Clone {
    /// Lives for one poll.
    type Guard;
    /// A guard that does nothing.
    fn no_range(&self) -> Self::Guard;
    fn before_poll(&mut self) -> Self::Guard;
    /// Lives inside that guard, and no longer than `time` runs.
    fn during_poll(&self) -> impl Sized {}
    fn after_last_poll(&mut self) {}
    /// Whether a poll now would do anything.
    fn is_wanted(&self) -> bool;
    /// Whether no poll will do anything until the program attaches an output.
    fn is_idle(&self) -> bool;
    /// Takes the correlation id that is current, unless it has its own.
    fn inheriting(self) -> Self {
        self
    }

    /// Runs one poll. `is_last` says whether its result ends the source.
    #[inline(always)]
    fn time<T>(&mut self, poll: impl FnOnce() -> T, is_last: impl FnOnce(&T) -> bool) -> T {
        let guard = self.before_poll();
        let result = (self.during_poll(), poll()).1;
        drop(guard);
        if is_last(&result) {
            self.after_last_poll();
        }
        result
    }
}

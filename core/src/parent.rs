//! A place among one thread's ranges, for work on other threads.

use crate::{
    correlation, gate,
    plug::{self, Plug},
    thread,
};
use std::{fmt, ptr};

/// A thread's open ranges and correlation id, for work that other threads do on their behalf.
/// A range with the option `parent` takes both in place of its own thread's; a future, at each poll.
/// The recorder keeps a path until at least 65,536 others have been taken or used.
///
/// ```
/// use gpu_range::{Parent, scoped_range, testing};
///
/// let events = testing::record(|| {
///     scoped_range!("request", correlation = 7);
///     let parent = Parent::current();
///     let chunk = move || scoped_range!("chunk", parent = parent, {});
///     std::thread::spawn(testing::carry(chunk)).join().unwrap();
/// });
/// assert_eq!(events[1].external_id, Some(7));
/// ```
#[derive(Clone, Copy, Default)]
pub struct Parent {
    /// From the first output that keeps paths.
    path: Option<(&'static Plug, u64)>,
    pub(crate) correlation: Option<u64>,
}

// A closure holds one, and must keep its unwind safety.
impl std::panic::UnwindSafe for Parent {}
impl std::panic::RefUnwindSafe for Parent {}

impl Parent {
    /// The calling thread's. While nothing records it is the default, which has no range and no id.
    #[inline]
    #[must_use]
    pub fn current() -> Self {
        if gate::is_open() { Self::ask_outputs() } else { Self::default() }
    }

    #[cold]
    #[inline(never)]
    fn ask_outputs() -> Self {
        let ask = |plug: &'static Plug| Some((plug, (plug.path)()?));
        let path = thread::enter()
            .and_then(|_thread| gate::recording().filter_map(plug::at).find_map(ask));
        Self { path, correlation: correlation::current() }
    }

    pub(crate) fn path_in(&self, plug: &Plug) -> Option<u64> {
        self.path.filter(|(own, _)| ptr::eq(*own, plug)).map(|(_, path)| path)
    }
}

impl fmt::Debug for Parent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Parent").field("correlation", &self.correlation).finish_non_exhaustive()
    }
}

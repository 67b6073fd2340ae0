//! `push_range!` and `pop_range`.

use super::{Form, entry_points, guard};
use crate::{Guard, control::gate, event::hit::Hit, site::callsite::Callsite, thread};
use std::{cell::Cell, error::Error, fmt};

/// Counts the open manual ranges that nothing recorded, above the last that something did. That
/// makes `pop_range` answer the same with and without a profiler. With a count for each end, a
/// push does not wait for the pop before it.
struct Unrecorded {
    pushes: Cell<usize>,
    pops: Cell<usize>,
}

thread_local! {
    static UNRECORDED: Unrecorded = const { Unrecorded { pushes: Cell::new(0), pops: Cell::new(0) } };
}

impl Unrecorded {
    #[inline(always)]
    fn push(count: usize) {
        _ = UNRECORDED.try_with(|open| open.pushes.set(open.pushes.get().wrapping_add(count)));
    }

    #[inline(always)]
    fn pop(&self) -> bool {
        let is_any = self.pops.get() != self.pushes.get();
        if is_any {
            self.pops.set(self.pops.get().wrapping_add(1));
        }
        is_any
    }

    fn take_all(&self) -> usize {
        self.pushes.get().wrapping_sub(self.pops.replace(self.pushes.get()))
    }
}

/// The form of `push_range!`, which leaves no guard.
pub struct Manual;

impl Form for Manual {
    #[inline(always)]
    fn idle(_: &'static Callsite) -> Self {
        Unrecorded::push(1);
        Self
    }

    fn record(hit: &Hit) -> Self {
        let token = Guard::record(hit).into_token();
        if token == 0 {
            return Self::idle(hit.site.callsite);
        }
        let under = UNRECORDED.try_with(Unrecorded::take_all).unwrap_or(0);
        thread::with(|thread| thread.manual.push((token, under)));
        Self
    }

    entry_points!();
}

/// Ends this thread's latest [`push_range!`](crate::push_range), and no other kind of range.
///
/// # Errors
/// If the thread has none open. The answer is the same with and without a profiler.
///
/// ```
/// gpu_range::push_range!("callback");
/// assert!(gpu_range::pop_range().is_ok());
/// assert!(gpu_range::pop_range().is_err());
/// ```
#[inline]
pub fn pop_range() -> Result<(), NoOpenRange> {
    match UNRECORDED.try_with(Unrecorded::pop) {
        Ok(true) => Ok(()),
        _ if gate::COMPILED_IN => pop_recorded(),
        _ => Err(NoOpenRange(())),
    }
}

#[cold]
#[inline(never)]
fn pop_recorded() -> Result<(), NoOpenRange> {
    let (token, under) =
        thread::with(|thread| thread.manual.pop()).flatten().ok_or(NoOpenRange(()))?;
    Unrecorded::push(under);
    guard::pop(token);
    Ok(())
}

/// The error of [`pop_range`].
///
/// ```
/// let error = gpu_range::pop_range().unwrap_err();
/// assert!(error.to_string().contains("push_range!"));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NoOpenRange(());

impl fmt::Display for NoOpenRange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("this thread has no `push_range!` open")
    }
}

impl Error for NoOpenRange {}

//! `push_range!` and `pop_range`.

use super::{Form, entry_points, guard};
use crate::{control::gate, event::hit::Hit, site::callsite::Callsite, stack, thread};
use std::{cell::Cell, error::Error, fmt};

thread_local! {
    /// The open manual ranges that nothing recorded, above the last that something did. Counting
    /// them makes `pop_range` answer the same with and without a profiler.
    static UNRECORDED: Cell<usize> = const { Cell::new(0) };
}

/// The form of `push_range!`, which leaves no guard.
pub struct Manual;

impl Manual {
    #[inline(always)]
    fn unrecorded() -> Self {
        _ = UNRECORDED.try_with(|count| count.set(count.get().wrapping_add(1)));
        Self
    }
}

impl Form for Manual {
    #[inline(always)]
    fn idle(_: &'static Callsite) -> Self {
        Self::unrecorded()
    }

    fn record(hit: &Hit) -> Self {
        let depth = stack::push(hit);
        if depth == 0 {
            return Self::unrecorded();
        }
        let under = UNRECORDED.try_with(Cell::take).unwrap_or(0);
        thread::with(|thread| thread.manual.push((depth, under)));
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
    let pop_unrecorded = |count: &Cell<usize>| count.get().checked_sub(1).map(|n| count.set(n));
    match UNRECORDED.try_with(pop_unrecorded) {
        Ok(Some(())) => Ok(()),
        _ if gate::COMPILED_IN => pop_recorded(),
        _ => Err(NoOpenRange(())),
    }
}

#[cold]
#[inline(never)]
fn pop_recorded() -> Result<(), NoOpenRange> {
    let (depth, under) =
        thread::with(|thread| thread.manual.pop()).flatten().ok_or(NoOpenRange(()))?;
    _ = UNRECORDED.try_with(|count| count.set(under));
    guard::pop(depth);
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

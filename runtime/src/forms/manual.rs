//! `push_range!` and `pop_range`.

use super::form::{Form, entry_points};
use crate::{callsite::Callsite, expansion::error::NoOpenRange};
use gpu_range_core::{
    Hit,
    emit::{self, Key},
    gate, thread,
};
use std::cell::Cell;

/// Counts the open manual ranges that nothing recorded, above the last that something did. That
/// makes `pop_range` answer the same with and without a profiler. With a count for each end, a
/// push does not wait for the pop before it.
struct Unrecorded {
    pushes: Cell<usize>,
    pops: Cell<usize>,
}

thread_local! {
    static UNRECORDED: Unrecorded = const { Unrecorded { pushes: Cell::new(0), pops: Cell::new(0) } };
    /// The open manual ranges on the stack. Each notes how many unrecorded ones lie under it.
    static RECORDED: Cell<usize> = const { Cell::new(0) };
}

impl Unrecorded {
    #[inline]
    fn push(count: usize) {
        _ = UNRECORDED.try_with(|open| open.pushes.set(open.pushes.get().wrapping_add(count)));
    }

    #[inline]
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

impl Manual {
    #[inline]
    fn push(hit: Option<&Hit>, id: Option<u64>) -> Self {
        let under = UNRECORDED.try_with(Unrecorded::take_all).unwrap_or(0);
        match emit::push_with(hit, id, Some((Key::Manual, under as u64))) {
            0 => Unrecorded::push(under.wrapping_add(1)),
            _ => RECORDED.set(RECORDED.get() + 1),
        }
        Self
    }
}

impl Form for Manual {
    #[inline]
    fn idle(_: &'static Callsite) -> Self {
        Unrecorded::push(1);
        Self
    }

    #[inline]
    fn record(hit: &Hit) -> Self {
        Self::push(Some(hit), None)
    }

    #[inline]
    fn correlated(hit: Option<&Hit>, id: u64) -> Self {
        Self::push(hit, Some(id))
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
    fn pop() {
        match thread::is_busy() {
            true => thread::defer(pop),
            false => Unrecorded::push(emit::pop_filed(Key::Manual).unwrap_or(0) as usize),
        }
    }
    RECORDED.set(RECORDED.get().checked_sub(1).ok_or(NoOpenRange(()))?);
    pop();
    Ok(())
}

//! The values of open ranges that the tool gets only at their ends.

use super::words::Words;
use crate::names::Told;
use gpu_range_core::{Color, sys::NoDropLocal};

pub(super) struct Held {
    pub(super) words: Words,
    /// Set for a batched range: its schema, colour and begin time. Else it is a C call.
    pub(super) stamp: Option<(&'static Told, Color, u64)>,
}

/// Ranges in different domains may end in any order, so this is no stack.
struct Places {
    all: Vec<Held>,
    free: Vec<usize>,
}

const NONE: Places = Places { all: Vec::new(), free: Vec::new() };

thread_local!(static PLACES: NoDropLocal<Places> = const { NoDropLocal::new(NONE) });

#[cold]
#[inline(never)]
fn grow(all: &mut Vec<Held>, free: &mut Vec<usize>) {
    free.push(all.len());
    all.push(Held { words: Words::EMPTY, stamp: None });
}

/// Gives the place that `fill` wrote to, unless it gave `None`.
#[inline]
pub(super) fn hold(fill: impl FnOnce(&mut Held) -> Option<()>) -> Option<usize> {
    NoDropLocal::with(&PLACES, |Places { all, free }| {
        if free.is_empty() {
            grow(all, free);
        }
        fill(all.get_mut(*free.last()?)?)?;
        free.pop()
    })?
}

#[inline]
pub(super) fn release<R>(place: usize, read: impl FnOnce(&mut Held) -> R) -> Option<R> {
    NoDropLocal::with(&PLACES, |Places { all, free }| {
        let held = all.get_mut(place)?;
        free.push(place);
        Some(read(held))
    })?
}

pub(super) fn release_thread() {
    NoDropLocal::with(&PLACES, |places| *places = NONE);
}

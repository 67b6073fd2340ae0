//! The values of open ranges that the tool gets only at their ends: batched ones, and C calls.

use crate::{layout::Numbers, names::Registration};
use gpu_range_core::{Color, sys::NoDropLocal};

pub(crate) struct OpenValues {
    pub(crate) numbers: Numbers,
    /// A batched range's schema, colour and begin time.
    pub(crate) stamp: Option<(&'static Registration, Color, u64)>,
    next_free: usize,
}

/// Ranges in different domains may end in any order, so this is no stack.
struct Places {
    all: Vec<OpenValues>,
    /// The length of `all`, if none is free.
    first_free: usize,
}

const NONE: Places = Places { all: Vec::new(), first_free: 0 };

thread_local!(static PLACES: NoDropLocal<Places> = const { NoDropLocal::new(NONE) });

/// Gives the place that `fill` wrote to, unless it gave `None`.
#[inline(always)]
pub(crate) fn keep(fill: impl FnOnce(&mut OpenValues) -> Option<()>) -> Option<usize> {
    #[cold]
    fn grow(all: &mut Vec<OpenValues>) {
        all.push(OpenValues { numbers: Numbers::NONE, stamp: None, next_free: all.len() + 1 });
    }
    NoDropLocal::with(
        &PLACES,
        #[inline(always)]
        |Places { all, first_free }| {
            if *first_free == all.len() {
                grow(all);
            }
            let open = all.get_mut(*first_free)?;
            fill(open)?;
            Some(std::mem::replace(first_free, open.next_free))
        },
    )?
}

#[inline(always)]
pub(crate) fn take<R>(place: usize, read: impl FnOnce(&mut OpenValues) -> R) -> Option<R> {
    NoDropLocal::with(
        &PLACES,
        #[inline(always)]
        |Places { all, first_free }| {
            let open = all.get_mut(place)?;
            open.next_free = std::mem::replace(first_free, place);
            Some(read(open))
        },
    )?
}

pub(crate) fn release_thread() {
    NoDropLocal::with(&PLACES, |places| *places = NONE);
}

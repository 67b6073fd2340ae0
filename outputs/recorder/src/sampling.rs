//! `GPU_RANGE_WINDOW=every:..`: picks calls, on the threads that make them.

use crate::window::{self, Window};
use gpu_range_core::{Flag, Hit, filter::Filter, hash::mix, sys::Once};
use gpu_range_trace::{Rule, Selection};
use std::{
    cell::Cell,
    ptr,
    sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed},
};

/// Which ranges are calls. It is empty unless the recording samples.
static FILTER: Once<Filter> = Once::new();
static EVERY: AtomicU64 = AtomicU64::new(1);
static CALLS: AtomicU64 = AtomicU64::new(0);
static SAMPLES: AtomicU64 = AtomicU64::new(0);

/// What became of a call. All that is nested in it shares that.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Fate {
    Sampled = 1,
    PassedOver = 2,
}

impl Fate {
    pub(crate) fn to_bits(fate: Option<Self>) -> u64 {
        fate.map_or(0, |fate| fate as u64)
    }

    /// From the lowest two.
    pub(crate) fn from_bits(bits: u64) -> Option<Self> {
        [Self::Sampled, Self::PassedOver].into_iter().find(|fate| bits & 3 == *fate as u64)
    }
}

thread_local!(static FATE: Cell<Option<Fate>> = const { Cell::new(None) });

/// Whether a site's ranges are calls: the address of the filter that was asked, plus 1 for yes.
#[derive(Default)]
pub(crate) struct Answer(AtomicUsize);

impl Answer {
    fn is_call(&self, hit: &Hit, filter: &'static Filter) -> bool {
        let (known, address) = (self.0.load(Relaxed), ptr::from_ref(filter).addr());
        if known & !1 == address {
            return known != address;
        }
        let (site, is_named) = (hit.site(), hit.site().has(Flag::NamedPerHit));
        let is_call = filter
            .admits_name(site.domain(), if is_named { hit.label().as_str() } else { site.label() });
        if !is_named {
            self.0.store(address | usize::from(is_call), Relaxed);
        }
        is_call
    }
}

/// For a new recording.
pub(crate) fn follow(window: Window) {
    count_afresh();
    FILTER.forget();
    if let Window::Every(every, filter) = window {
        EVERY.store(every, Relaxed);
        FILTER.set_static(filter);
    }
}

pub(crate) fn count_afresh() {
    [&CALLS, &SAMPLES].into_iter().for_each(|count| count.store(0, Relaxed));
}

/// `None` unless the hit begins a call, outside any other. The window stays open for one that is
/// sampled, until `end_sample`.
#[inline]
pub(crate) fn begin_call(hit: &Hit, answer: &Answer) -> Option<Fate> {
    if FATE.get().is_some() || !answer.is_call(hit, FILTER.get()?) {
        return None;
    }
    let (number, every) = (CALLS.fetch_add(1, Relaxed), EVERY.load(Relaxed));
    // A fixed place among each `every` calls would always hit, or always miss, work that recurs.
    if number % every != (mix(mix(1, number / every), 0) >> 8) % every {
        return Some(Fate::PassedOver);
    }
    SAMPLES.fetch_add(1, Relaxed);
    window::count_sample(true);
    Some(Fate::Sampled)
}

pub(crate) fn end_sample() {
    window::count_sample(false);
}

pub(crate) fn fate() -> Option<Fate> {
    FATE.get()
}

/// Sets the fate of what the calling thread does, and gives the one before.
#[inline]
pub(crate) fn replace_fate(fate: Option<Fate>) -> Option<Fate> {
    FATE.replace(fate)
}

/// Whether what the calling thread does now must stay out, though the plug is not paused.
#[inline]
pub(crate) fn is_hiding() -> bool {
    !window::takes_all()
        && FATE.get().map_or(window::period().is_none(), |fate| fate == Fate::PassedOver)
}

pub(crate) fn selection() -> Option<Selection> {
    let mut selection = Selection::new(Rule::Every(EVERY.load(Relaxed)), FILTER.get()?.to_string());
    (selection.picked, selection.calls) = (SAMPLES.load(Relaxed), CALLS.load(Relaxed));
    selection.written = selection.picked;
    Some(selection)
}

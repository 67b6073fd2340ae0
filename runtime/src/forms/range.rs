//! Start/end ranges.

use super::{
    form::{Form, entry_points},
    guard::Guard,
};
use crate::{callsite::Callsite, correlation::with_correlation, if_recorded::IfRecorded};
use gpu_range_core::{
    Hit,
    emit::{self, Started},
};
use std::fmt;

/// A range that may overlap others and move between threads. It ends when it is dropped.
///
/// ```
/// let request = gpu_range::start_range!("request");
/// std::thread::spawn(move || request.end()).join().unwrap();
/// ```
#[must_use = "the range ends when this is dropped"]
pub struct Range(IfRecorded<Started>);

impl Range {
    pub(crate) const IDLE: Self = Self(IfRecorded::IDLE);

    /// Until the guard is dropped, it takes the fields that the calling thread adds.
    ///
    /// # Safety
    /// The guard must be dropped first.
    #[inline]
    pub(crate) unsafe fn take_fields(&self) -> Guard {
        // SAFETY: the caller vouches for that.
        Guard::new(self.0.as_ref().map_or(0, |range| unsafe { range.count_as_open() }))
    }

    /// Ends the range, as dropping it does.
    #[inline]
    pub fn end(self) {}
}

impl Form for Range {
    #[inline(always)]
    fn idle(_: &'static Callsite) -> Self {
        Self::IDLE
    }

    #[inline]
    fn record(hit: &Hit) -> Self {
        Self(IfRecorded::new(emit::start(hit)))
    }

    #[inline]
    fn correlated(hit: Option<&Hit>, id: u64) -> Self {
        hit.map_or(Self::IDLE, |hit| with_correlation(id, || Self::record(hit)))
    }

    entry_points!();
}

impl fmt::Debug for Range {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Range").field(&self.0.as_ref().map(Started::site)).finish()
    }
}

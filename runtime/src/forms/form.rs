//! What every form of annotation has in common.

use crate::{
    callsite::{Callsite, LEFT_OUT},
    correlation,
};
use gpu_range_core::{Hit, Site, Value, gate};
use std::fmt::Arguments;

/// What a macro's expansion gives: a guard, a range, or nothing.
pub trait Form: Sized {
    /// When nothing records the site.
    fn idle(callsite: &'static Callsite) -> Self;

    /// Sends the event to the outputs.
    fn record(hit: &Hit) -> Self;

    /// The same with a correlation id, which nested events need even if the hit is left out.
    #[inline]
    fn correlated(hit: Option<&Hit>, _id: u64) -> Self {
        hit.map_or_else(|| Self::idle(&LEFT_OUT), Self::record)
    }

    /// Records a hit whose label has been formatted, if the filter lets it through.
    #[inline]
    fn filtered(hit: &Hit) -> Self {
        let admitted = hit.is_admitted().then_some(hit);
        match correlation::of(hit) {
            Some(id) => Self::correlated(admitted, id),
            None => admitted.map_or_else(|| Self::idle(&LEFT_OUT), Self::record),
        }
    }

    /// A site with nothing to evaluate.
    #[inline]
    fn bare(callsite: &'static Callsite) -> Self {
        if gate::is_open() { Self::bare_past_gate(callsite) } else { Self::idle(callsite) }
    }

    /// The rest of `bare`.
    fn bare_past_gate(callsite: &'static Callsite) -> Self;

    /// A wanted site whose arguments have been evaluated.
    #[inline(always)]
    fn open(site: &'static Site, label: Option<Arguments>, values: &[Option<Value>]) -> Self {
        match label {
            None => Self::with_values(site, values),
            Some(_) => Self::with_label(site, label, values),
        }
    }

    /// The rest of `open`, for a label that is static.
    fn with_values(site: &'static Site, values: &[Option<Value>]) -> Self;

    /// The rest of `open`, for any label.
    fn with_label(site: &'static Site, label: Option<Arguments>, values: &[Option<Value>]) -> Self;
}

/// The parts of a [`Form`] that stay out of line. As default methods they would be
/// compiled again in every crate that uses them.
macro_rules! entry_points {
    () => {
        #[cold]
        #[inline(never)]
        fn bare_past_gate(callsite: &'static $crate::callsite::Callsite) -> Self {
            match callsite.admitted() {
                Some(site) => Self::record(&gpu_range_core::Hit::new(site, &[])),
                None => Self::idle(callsite),
            }
        }

        #[inline(never)]
        fn with_values(
            site: &'static gpu_range_core::Site,
            values: &[Option<gpu_range_core::Value>],
        ) -> Self {
            // Only a site with an id is wanted though the filter leaves it out.
            match site.has(gpu_range_core::Flag::Correlates) {
                false => Self::record(&gpu_range_core::Hit::new(site, values)),
                true => Self::with_label(site, None, values),
            }
        }

        #[inline(never)]
        fn with_label(
            site: &'static gpu_range_core::Site,
            label: Option<std::fmt::Arguments>,
            values: &[Option<gpu_range_core::Value>],
        ) -> Self {
            gpu_range_core::Hit::new(site, values).with_formatted(label, Self::filtered)
        }
    };
}
pub(super) use entry_points;

//! The ways to make an event.

#[allow(missing_docs, reason = "only the macros use it")]
pub(crate) mod async_fn;
pub(crate) mod attributes;
mod described;
pub(crate) mod foreign;
#[allow(missing_docs, reason = "only the macros use it")]
pub(crate) mod future;
pub(crate) mod guard;
pub(crate) mod if_recorded;
#[allow(missing_docs, reason = "only the macros use it")]
pub(crate) mod instant;
mod macros;
pub(crate) mod manual;
#[allow(missing_docs, reason = "only the macros use it")]
pub(crate) mod on_device;
pub(crate) mod range;
#[cfg(feature = "tracing")]
pub(crate) mod tracing_layer;

use crate::{
    Site, Value,
    control::gate,
    event::{hit::Hit, text::Text},
    site::callsite::Callsite,
    sys::keeping_errno,
};
use std::fmt::Arguments;

/// What a macro's expansion gives: a guard, a range, or nothing.
pub trait Form: Sized {
    /// When nothing records the site.
    fn idle(callsite: &'static Callsite) -> Self;

    /// Sends the event to the outputs.
    fn record(hit: &Hit) -> Self;

    /// A site with nothing to evaluate.
    #[inline]
    fn bare(callsite: &'static Callsite) -> Self {
        if gate::is_open() { Self::bare_past_gate(callsite) } else { Self::idle(callsite) }
    }

    /// The rest of `bare`.
    fn bare_past_gate(callsite: &'static Callsite) -> Self;

    /// A site whose arguments have been evaluated.
    fn open(site: &'static Site, label: Option<Arguments>, values: &[Option<Value>]) -> Self;
}

/// The parts of a [`Form`] that stay out of line. As default methods they would be
/// compiled again in every crate that uses them.
macro_rules! entry_points {
    () => {
        #[cold]
        #[inline(never)]
        fn bare_past_gate(callsite: &'static $crate::site::callsite::Callsite) -> Self {
            match callsite.wanted_past_gate() {
                Some(site) => Self::record(&$crate::event::hit::Hit::new(site, &[])),
                None => Self::idle(callsite),
            }
        }

        #[inline(never)]
        fn open(
            site: &'static $crate::Site,
            label: Option<std::fmt::Arguments>,
            values: &[Option<$crate::Value>],
        ) -> Self {
            $crate::forms::with_hit(site, label, values, Self::record)
        }
    };
}
use entry_points;

/// Formats the label first: a `Display` may panic or hit a site, and must find nothing half done.
#[inline(always)]
fn with_hit<R>(
    site: &'static Site,
    label: Option<Arguments>,
    values: &[Option<Value>],
    record: impl FnOnce(&Hit) -> R,
) -> R {
    let (mut text, mut hit);
    hit = Hit::new(site, values);
    if let Some(label) = label {
        text = Text::EMPTY;
        keeping_errno(|| text.write_label(label, site.spec.group));
        hit.own_label = Some(&text);
    }
    record(&hit)
}

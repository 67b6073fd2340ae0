//! `tracing` spans as ranges.

use super::tracing_spans::Spans;
use crate::control::{has_output, may_record};
use gpu_range_core::plug;
use std::{any::TypeId, ptr};
use tracing_core::{
    Event, Interest, LevelFilter, Metadata, Subscriber,
    span::{Attributes, Id, Record},
};
use tracing_subscriber::{
    Registry,
    filter::Filtered,
    layer::{Context, Filter, Layer},
    registry::LookupSpan,
};

/// A `tracing` layer that makes a push/pop range each time a span is entered, and a mark of each
/// event. Fields stay typed, and the target is the category. Fields called `color`, `domain` and
/// `payload` act as the options do where their values could be those options'.
///
/// - `payload` must be a number, and `color` a colour's text or a number from `0x80` up. `domain` must
///   have no `.`, `/` or `@`, at most 64 bytes, and be among the first 16 values at its place in the code.
/// - The first 31 fields are kept. A value that is recorded in an entered span becomes a mark, as
///   does, with no lifetimes, one that is recorded after the last exit.
/// - `tracing` enables a span as it is created. With the feature `recorder` every span is enabled, so
///   that stored ones are in a later recording, unless `GPU_RANGE_FILTER=off`. Without it, spans are
///   disabled while no output is attached, so add an observer before building a model.
///
/// ```
/// use tracing_subscriber::{Layer, filter::LevelFilter, layer::SubscriberExt};
///
/// // Without a level filter, the spans inside libraries such as h2 would fill the profile.
/// let layer = gpu_range::TracingLayer::new().with_filter(LevelFilter::INFO);
/// let subscriber = tracing_subscriber::registry().with(layer);
/// tracing::subscriber::set_global_default(subscriber).unwrap();
///
/// let events = gpu_range::testing::record(|| {
///     tracing::info_span!("decode", tokens = 12, color = "orange").in_scope(|| {});
/// });
/// assert_eq!(events.to_string(), "decode [tokens=12]\n");
/// ```
#[derive(Debug)]
pub struct TracingLayer<S = Registry>(Filtered<Spans, WhileAttached, S>);

impl<S: Subscriber + for<'a> LookupSpan<'a>> TracingLayer<S> {
    /// The layer has a filter of its own: while nothing is attached, it leaves events disabled, and
    /// spans too unless the feature `recorder` is on. Other layers see what they otherwise would.
    #[allow(clippy::new_without_default, reason = "it looks for profilers")]
    pub fn new() -> Self {
        plug::watch(&(tracing_core::callsite::rebuild_interest_cache as fn()));
        // Start now, outside `tracing`'s locks.
        has_output();
        Self(Filtered::new(Spans { has_lifetimes: false }, WhileAttached))
    }

    /// Gives each span a start/end range too, from its creation to its close, with all its values.
    /// For an async span, that is the latency.
    ///
    /// ```
    /// use tracing_subscriber::layer::SubscriberExt;
    ///
    /// let layer = gpu_range::TracingLayer::new().with_lifetimes();
    /// tracing::subscriber::set_global_default(tracing_subscriber::registry().with(layer)).unwrap();
    ///
    /// let events = gpu_range::testing::record(|| {
    ///     tracing::info_span!("embed", tokens = tracing::field::Empty).record("tokens", 12);
    /// });
    /// assert_eq!(events.to_string(), "start embed [tokens=12]\n");
    /// ```
    #[must_use]
    pub fn with_lifetimes(mut self) -> Self {
        self.0.inner_mut().has_lifetimes = true;
        self
    }
}

/// Writes methods that pass their calls on to the filtered layer.
macro_rules! pass_on {
    ($(fn $name:ident($($argument:ident: $type:ty),*) $(-> $result:ty)?;)*) => {$(
        fn $name(&self, $($argument: $type),*) $(-> $result)? {
            self.0.$name($($argument),*)
        }
    )*};
}

impl<S: Subscriber + for<'a> LookupSpan<'a>> Layer<S> for TracingLayer<S> {
    pass_on! {
        fn register_callsite(metadata: &'static Metadata<'static>) -> Interest;
        fn enabled(metadata: &Metadata<'_>, context: Context<'_, S>) -> bool;
        fn event_enabled(event: &Event<'_>, context: Context<'_, S>) -> bool;
        fn max_level_hint() -> Option<LevelFilter>;
        fn on_new_span(attributes: &Attributes<'_>, id: &Id, context: Context<'_, S>);
        fn on_record(id: &Id, values: &Record<'_>, context: Context<'_, S>);
        fn on_enter(id: &Id, context: Context<'_, S>);
        fn on_exit(id: &Id, context: Context<'_, S>);
        fn on_close(id: Id, context: Context<'_, S>);
        fn on_event(event: &Event<'_>, context: Context<'_, S>);
    }

    fn on_layer(&mut self, subscriber: &mut S) {
        self.0.on_layer(subscriber);
    }

    /// That is how a subscriber learns that the layer has a filter of its own.
    unsafe fn downcast_raw(&self, id: TypeId) -> Option<*const ()> {
        let own = (id == TypeId::of::<Self>()).then(|| ptr::from_ref(self).cast());
        // SAFETY: the caller's promises are the ones that this needs.
        own.or_else(|| unsafe { self.0.downcast_raw(id) })
    }
}

#[derive(Debug)]
struct WhileAttached;

/// `tracing` decides once, as a span is made, and a model may store its spans long before a
/// `Recorder` starts.
fn wants_spans() -> bool {
    has_output() || cfg!(feature = "recorder") && may_record()
}

fn wants(metadata: &Metadata<'_>) -> bool {
    if metadata.is_span() { wants_spans() } else { has_output() }
}

impl<S> Filter<S> for WhileAttached {
    fn enabled(&self, metadata: &Metadata<'_>, _: &Context<'_, S>) -> bool {
        wants(metadata)
    }

    fn callsite_enabled(&self, metadata: &'static Metadata<'static>) -> Interest {
        if wants(metadata) { Interest::always() } else { Interest::never() }
    }

    fn max_level_hint(&self) -> Option<LevelFilter> {
        Some(if wants_spans() { LevelFilter::TRACE } else { LevelFilter::OFF })
    }
}

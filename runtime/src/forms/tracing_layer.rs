//! `tracing` spans as ranges.

use super::tracing_fields::Fields;
use crate::control::{has_output, may_record};
use gpu_range_core::{
    Hit,
    emit::{self, Key},
    gate, plug, thread,
};
use std::cell::Cell;
use tracing_core::{
    Event, Interest, LevelFilter, Metadata, Subscriber,
    span::{Attributes, Id, Record},
};
use tracing_subscriber::{
    filter::Filtered,
    layer::{Context, Filter, Layer},
    registry::LookupSpan,
};

/// A `tracing` layer that makes a push/pop range each time a span is entered, and a mark of each
/// event. Fields stay typed, and the target is the category. Fields called `color`, `domain` and
/// `payload` act as the options do where their values could be those options'.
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
pub struct TracingLayer(());

impl TracingLayer {
    /// The layer, behind a filter of its own: while nothing is attached, it leaves events disabled,
    /// and spans too unless the feature `recorder` is on. Other layers see what they otherwise would.
    pub fn new<S>() -> Filtered<Self, WhileAttached, S>
    where
        S: Subscriber + for<'a> LookupSpan<'a>,
    {
        plug::watch(&(tracing_core::callsite::rebuild_interest_cache as fn()));
        // Start now, outside `tracing`'s locks.
        has_output();
        Self(()).with_filter(WhileAttached(()))
    }
}

/// The filter that [`TracingLayer::new`] puts before the layer.
///
/// ```
/// use gpu_range::{TracingLayer, WhileAttached};
/// use tracing_subscriber::{Registry, filter::Filtered};
/// let layer: Filtered<TracingLayer, WhileAttached, Registry> = TracingLayer::new();
/// ```
#[derive(Debug)]
pub struct WhileAttached(());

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

thread_local! {
    /// The spans that were entered inside an output's callback, and so are on no stack.
    static UNFILED: Cell<usize> = const { Cell::new(0) };
}

fn exit(key: Key) {
    match (UNFILED.get(), thread::is_busy()) {
        (0, true) => thread::defer(move || exit(key)),
        (unfiled, true) => UNFILED.set(unfiled - 1),
        _ => _ = emit::pop_filed(key),
    }
}

impl<S: Subscriber + for<'a> LookupSpan<'a>> Layer<S> for TracingLayer {
    fn on_new_span(&self, attributes: &Attributes<'_>, id: &Id, context: Context<'_, S>) {
        if let Some(span) = context.span(id).filter(|_| !attributes.is_empty()) {
            let mut fields = Fields::new(span.metadata());
            attributes.record(&mut fields);
            span.extensions_mut().replace(fields);
        }
    }

    fn on_record(&self, id: &Id, values: &Record<'_>, context: Context<'_, S>) {
        let Some(span) = context.span(id) else { return };
        // A `Debug` may enter this span, so it runs with the span unlocked.
        let mut recorded = Fields::new(span.metadata());
        values.record(&mut recorded);
        let mut extensions = span.extensions_mut();
        let all = extensions.remove::<Fields>().unwrap_or_else(|| Fields::new(span.metadata()));
        extensions.insert(all.updated_by(&mut recorded));
        drop(extensions);
        // A profiler takes a range's values when it opens, so these become a mark inside it.
        if context.lookup_current().is_some_and(|inner| inner.scope().any(|open| open.id() == *id))
        {
            recorded.with(|hit| hit.map(emit::mark));
        }
    }

    fn on_enter(&self, id: &Id, context: Context<'_, S>) {
        let Some(span) = context.span(id) else { return };
        let push =
            |hit: Option<&Hit>| emit::push_with(hit, None, Some((Key::Id(id.into_u64()), 0)));
        let without_fields = || Fields::new(span.metadata()).with(push);
        let serial = match span.metadata().fields().is_empty() {
            true => without_fields(),
            false => span
                .extensions()
                .get::<Fields>()
                .map_or_else(without_fields, |fields| fields.with(push)),
        };
        UNFILED.set(UNFILED.get() + usize::from(serial == 0));
    }

    fn on_exit(&self, id: &Id, _: Context<'_, S>) {
        exit(Key::Id(id.into_u64()));
    }

    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        if !gate::is_open() {
            return;
        }
        let mut fields = Fields::new(event.metadata());
        event.record(&mut fields);
        fields.with(|hit| hit.map(emit::mark));
    }
}

//! `tracing` spans as ranges.

use super::{paint::Paint, run_time_sites::RunTimeSites};
use crate::{callsite::Callsite, control::has_output};
use gpu_range_core::{
    Flag, Hit, Spec, Value,
    emit::{self, Key},
    gate, plug,
    text::Text,
    thread,
};
use gpu_range_support::OwnedHit;
use std::{cell::Cell, fmt, ptr};
use tracing_core::{
    Event, Interest, LevelFilter, Metadata, Subscriber,
    field::{Field, Visit},
    span::{Attributes, Id, Record},
};
use tracing_subscriber::{
    filter::Filtered,
    layer::{Context, Filter, Layer},
    registry::LookupSpan,
};

/// A `tracing` layer that makes a push/pop range each time a span is entered, and a mark of each
/// event. Fields stay typed; those called `color`, `domain` and `payload` act as the options do.
///
/// ```
/// use tracing_subscriber::layer::SubscriberExt;
///
/// let subscriber = tracing_subscriber::registry().with(gpu_range::TracingLayer::new());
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
    /// The layer, behind a filter of its own: while nothing is attached, it leaves spans disabled,
    /// and other layers see what they otherwise would.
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

impl<S> Filter<S> for WhileAttached {
    fn enabled(&self, _: &Metadata<'_>, _: &Context<'_, S>) -> bool {
        has_output()
    }

    fn callsite_enabled(&self, _: &'static Metadata<'static>) -> Interest {
        if has_output() { Interest::always() } else { Interest::never() }
    }

    fn max_level_hint(&self) -> Option<LevelFilter> {
        Some(if has_output() { LevelFilter::TRACE } else { LevelFilter::OFF })
    }
}

thread_local! {
    /// The spans that were entered inside an output's callback, and so are on no stack.
    static UNFILED: Cell<usize> = const { Cell::new(0) };
}

/// Value 0 is the payload, and value `n + 1` is field `n`.
fn callsite(metadata: &'static Metadata<'static>, domain: Option<&str>) -> &'static Callsite {
    static SITES: RunTimeSites = RunTimeSites::new();
    SITES.get(ptr::from_ref(metadata).addr(), domain, None, &|| {
        let fields = metadata.fields().iter().map(|field| field.name());
        let names: Vec<_> = ["payload"].into_iter().chain(fields).collect();
        let spec = Spec::named(metadata.name()).with(Flag::Payload).values(names.leak());
        let spec = if metadata.is_event() { spec.with(Flag::Formatted) } else { spec };
        spec.at(metadata.file().unwrap_or(""), metadata.line().unwrap_or(0))
    })
}

/// The fields of a span or an event.
#[derive(Clone, Default)]
struct Fields {
    is_event: bool,
    domain: Option<Box<str>>,
    hit: OwnedHit,
}

impl Fields {
    fn set(&mut self, field: &Field, value: Value) {
        match (field.name(), value) {
            ("message", Value::Str(text)) if self.is_event => {
                self.hit.label = Some(Box::new(Text::new(text)))
            }
            ("domain", Value::Str(name)) => self.domain = (!name.is_empty()).then(|| name.into()),
            ("color", Value::Str(text)) => self.hit.color = Paint::from(text).color(),
            ("color", Value::I64(_) | Value::U64(_)) => {
                self.hit.color = Paint::from(value.word().1 as u32).color()
            }
            ("payload", Value::I64(_) | Value::U64(_) | Value::F64(_)) => self.hit.set(0, value),
            _ => self.hit.set(field.index() + 1, value),
        }
    }

    /// Calls `record` with the hit, or with `None` if nothing would record it.
    fn with<R>(
        &self,
        metadata: &'static Metadata<'static>,
        record: impl FnOnce(Option<&Hit>) -> R,
    ) -> R {
        match gate::is_open().then(|| callsite(metadata, self.domain.as_deref()).admitted()) {
            Some(Some(site)) => self.hit.with(site, |hit| record(Some(hit))),
            _ => record(None),
        }
    }
}

fn exit(key: Key) {
    match (UNFILED.get(), thread::is_busy()) {
        (0, true) => thread::defer(move || exit(key)),
        (unfiled, true) => UNFILED.set(unfiled - 1),
        _ => _ = emit::pop_filed(key),
    }
}

macro_rules! visit {
    ($($method:ident($type:ty) => $variant:ident,)*) => {$(
        fn $method(&mut self, field: &Field, value: $type) {
            self.set(field, Value::$variant(value));
        }
    )*};
}

impl Visit for Fields {
    visit! {
        record_i64(i64) => I64, record_u64(u64) => U64, record_i128(i128) => I128,
        record_u128(u128) => U128, record_f64(f64) => F64, record_bool(bool) => Bool,
        record_str(&str) => Str,
    }

    fn record_debug(&mut self, field: &Field, value: &dyn fmt::Debug) {
        self.set(field, Value::Str(Text::format(format_args!("{value:?}")).as_str()));
    }
}

impl<S: Subscriber + for<'a> LookupSpan<'a>> Layer<S> for TracingLayer {
    fn on_new_span(&self, attributes: &Attributes<'_>, id: &Id, context: Context<'_, S>) {
        if !attributes.is_empty() {
            self.on_record(id, &Record::new(attributes.values()), context);
        }
    }

    fn on_record(&self, id: &Id, values: &Record<'_>, context: Context<'_, S>) {
        let Some(span) = context.span(id) else { return };
        // A `Debug` may enter this span, so it runs on a copy, with the span unlocked.
        let mut fields = span.extensions().get::<Fields>().cloned().unwrap_or_default();
        values.record(&mut fields);
        span.extensions_mut().replace(fields);
    }

    fn on_enter(&self, id: &Id, context: Context<'_, S>) {
        let Some(span) = context.span(id) else { return };
        let metadata = span.metadata();
        let push = |hit: Option<&Hit>| emit::push_filed(hit, Key::Id(id.into_u64()), 0);
        let is_filed = match metadata.fields().is_empty() {
            true => Fields::default().with(metadata, push),
            false => span.extensions().get().unwrap_or(&Fields::default()).with(metadata, push),
        };
        UNFILED.set(UNFILED.get() + usize::from(!is_filed));
    }

    fn on_exit(&self, id: &Id, _: Context<'_, S>) {
        exit(Key::Id(id.into_u64()));
    }

    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        if !gate::is_open() {
            return;
        }
        let mut fields = Fields { is_event: true, ..Fields::default() };
        event.record(&mut fields);
        fields.with(event.metadata(), |hit| hit.map(emit::mark));
    }
}

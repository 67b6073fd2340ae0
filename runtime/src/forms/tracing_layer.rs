//! `tracing` spans as ranges.

use super::{Form, instant::Mark};
use crate::{
    Guard, Paint, Value,
    control::gate::{self, has_output},
    event::{
        hit::{Hit, VALUE_LIMIT},
        text::Text,
        value::OwnedValue,
    },
    site::{Trait, callsite::Callsite, spec::Spec},
    sys::lock::ColdLock,
};
use smallvec::SmallVec;
use std::{
    cell::RefCell,
    collections::HashMap,
    fmt, ptr,
    sync::atomic::{AtomicBool, Ordering::SeqCst},
};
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
        IN_USE.store(true, SeqCst);
        // Start now, outside `tracing`'s locks.
        has_output();
        Self(()).with_filter(WhileAttached(()))
    }
}

static IN_USE: AtomicBool = AtomicBool::new(false);

pub(crate) fn refresh() {
    if IN_USE.load(SeqCst) {
        tracing_core::callsite::rebuild_interest_cache();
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

/// The address of a `tracing` call site's metadata, and a domain.
type Key = (usize, Option<Box<str>>);

thread_local! {
    static ENTERED: RefCell<Vec<(Id, Guard)>> = const { RefCell::new(Vec::new()) };
    /// Sorted, and short enough to search faster than a hash is computed.
    static CALLSITES: RefCell<Vec<(Key, &'static Callsite)>> = const { RefCell::new(Vec::new()) };
}

fn callsite(
    metadata: &'static Metadata<'static>,
    domain: Option<&str>,
) -> Option<&'static Callsite> {
    static SHARED: ColdLock<HashMap<Key, &'static Callsite>> = ColdLock::new();
    let address = ptr::from_ref(metadata).addr();
    let shared = || {
        SHARED.with(|shared| {
            let make = || &*Box::leak(Box::new(Callsite::new(spec(metadata, domain))));
            *shared.entry((address, domain.map(Into::into))).or_insert_with(make)
        })
    };
    let cached = CALLSITES.try_with(|cache| {
        let mut cache = cache.try_borrow_mut().ok()?;
        match cache
            .binary_search_by(|((at, name), _)| (*at, name.as_deref()).cmp(&(address, domain)))
        {
            Ok(index) => Some(cache[index].1),
            Err(index) => shared()
                .inspect(|new| cache.insert(index, ((address, domain.map(Into::into)), new))),
        }
    });
    cached.unwrap_or_else(|_| shared())
}

/// Value 0 is the payload, and value `n + 1` is field `n`.
fn spec(metadata: &'static Metadata<'static>, domain: Option<&str>) -> Spec {
    let fields = metadata.fields().iter().map(|field| field.name());
    let names: Vec<_> = ["payload"].into_iter().chain(fields).take(VALUE_LIMIT).collect();
    let mut spec = Spec::named(metadata.name()).payload().values(names.leak());
    spec.domain = domain.map(|name| &*name.to_owned().leak());
    if metadata.is_event() {
        spec = spec.instant().with(Trait::Formatted);
    }
    spec.at(metadata.file().unwrap_or(""), metadata.line().unwrap_or(0))
}

/// The fields of a span or an event.
#[derive(Clone, Default)]
struct Fields {
    is_event: bool,
    message: Option<Box<Text>>,
    domain: Option<Box<str>>,
    color: Option<crate::Color>,
    values: SmallVec<[Option<OwnedValue>; 4]>,
}

impl Fields {
    fn set(&mut self, field: &Field, value: Value) {
        let index = match (field.name(), value) {
            ("message", Value::Str(text)) if self.is_event => {
                return self.message = Some(Box::new(Text::new(text)));
            }
            ("domain", Value::Str(name)) => {
                return self.domain = (!name.is_empty()).then(|| name.into());
            }
            ("color", Value::Str(text)) => return self.color = Paint::from(text).color(),
            ("color", Value::I64(_) | Value::U64(_)) => {
                return self.color = Paint::from(value.word().1 as u32).color();
            }
            ("payload", Value::I64(_) | Value::U64(_) | Value::F64(_)) => 0,
            _ => field.index() + 1,
        };
        if index < VALUE_LIMIT {
            self.values.resize(self.values.len().max(index + 1), None);
            self.values[index] = Some(OwnedValue::new(value));
        }
    }

    fn record<F: Form>(&self, metadata: &'static Metadata<'static>) -> Option<F> {
        let site = callsite(metadata, self.domain.as_deref())?.wanted()?;
        let values: SmallVec<[_; 8]> =
            self.values.iter().map(|value| value.as_ref().map(OwnedValue::get)).collect();
        let color = self.color.unwrap_or(site.color());
        Some(F::record(&Hit { site, own_label: self.message.as_deref(), color, values: &values }))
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
        let guard = match metadata.fields().is_empty() {
            true => callsite(metadata, None).map(Guard::bare),
            false => span.extensions().get().unwrap_or(&Fields::default()).record(metadata),
        };
        // Idle guards are kept too, so that each exit finds its own enter.
        let entry = (id.clone(), guard.unwrap_or(Guard::IDLE));
        _ = ENTERED
            .try_with(|entered| entered.try_borrow_mut().map(|mut entered| entered.push(entry)));
    }

    fn on_exit(&self, id: &Id, _: Context<'_, S>) {
        let entry = ENTERED.try_with(|entered| {
            let mut entered = entered.try_borrow_mut().ok()?;
            let index = entered.iter().rposition(|(entered, _)| entered == id)?;
            Some(entered.remove(index))
        });
        drop(entry);
    }

    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        if !gate::is_open() {
            return;
        }
        let mut fields = Fields { is_event: true, ..Fields::default() };
        event.record(&mut fields);
        fields.record::<Mark>(event.metadata());
    }
}

//! What `TracingLayer` does with the spans and events that its filter lets through.

use super::tracing_fields::Fields;
use gpu_range_core::{
    Hit,
    emit::{self, Key, Started},
    gate, thread,
};
use std::{
    cell::Cell,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};
use tracing_core::{
    Event, Subscriber,
    span::{Attributes, Id, Record},
};
use tracing_subscriber::{
    layer::{Context, Layer},
    registry::LookupSpan,
};

#[derive(Debug)]
pub(super) struct Spans {
    pub(super) has_lifetimes: bool,
}

/// What a span holds for the layer.
struct Kept {
    fields: Fields,
    life: Option<Started>,
    /// The values that were recorded after its creation.
    late: Option<Box<Fields>>,
    /// No range or mark has had some of those.
    is_unsent: AtomicBool,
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

impl<S: Subscriber + for<'a> LookupSpan<'a>> Layer<S> for Spans {
    fn on_new_span(&self, attributes: &Attributes<'_>, id: &Id, context: Context<'_, S>) {
        let has_life = self.has_lifetimes && gate::is_open();
        let Some(span) = context.span(id).filter(|_| has_life || !attributes.is_empty()) else {
            return;
        };
        let mut fields = Fields::new(span.metadata());
        attributes.record(&mut fields);
        let life = has_life.then(|| fields.with(|hit| emit::start(hit?))).flatten();
        span.extensions_mut().replace(Kept { fields, life, late: None, is_unsent: false.into() });
    }

    fn on_record(&self, id: &Id, values: &Record<'_>, context: Context<'_, S>) {
        let Some(span) = context.span(id) else { return };
        let new = || Fields::new(span.metadata());
        let is_entered = context
            .lookup_current()
            .is_some_and(|inner| inner.scope().any(|open| open.id() == *id));
        // A `Debug` may enter this span, so it runs with the span unlocked.
        let mut recorded = new();
        values.record(&mut recorded);
        let mut extensions = span.extensions_mut();
        let (fields, life, late, was_unsent) = match extensions.remove() {
            Some(Kept { fields, life, late, is_unsent }) => {
                (fields, life, late, is_unsent.into_inner())
            }
            None => (new(), None, None, false),
        };
        let fields = fields.updated_by(&mut recorded);
        let late = Some(Box::new(late.map_or_else(new, |late| *late).updated_by(&mut recorded)));
        extensions.insert(Kept {
            fields,
            life,
            late,
            is_unsent: (was_unsent || !is_entered).into(),
        });
        drop(extensions);
        // A profiler takes a range's values when it opens, so these become a mark inside it.
        if is_entered {
            recorded.with(|hit| hit.map(emit::mark));
        }
    }

    fn on_enter(&self, id: &Id, context: Context<'_, S>) {
        let Some(span) = context.span(id) else { return };
        let push =
            |hit: Option<&Hit>| emit::push_with(hit, None, Some((Key::Id(id.into_u64()), 0)));
        let without_fields = || Fields::new(span.metadata()).with(push);
        let with_fields = |kept: &Kept| {
            kept.is_unsent.store(false, Relaxed);
            kept.fields.with(push)
        };
        let serial = match span.metadata().fields().is_empty() {
            true => without_fields(),
            false => span.extensions().get().map_or_else(without_fields, with_fields),
        };
        UNFILED.set(UNFILED.get() + usize::from(serial == 0));
    }

    fn on_close(&self, id: Id, context: Context<'_, S>) {
        let span = context
            .span(&id)
            .filter(|span| self.has_lifetimes || !span.metadata().fields().is_empty());
        let kept = span.and_then(|span| span.extensions_mut().remove());
        let Some(Kept { life, late: Some(late), is_unsent, .. }) = kept else { return };
        late.with(|hit| match (hit, &life) {
            (Some(hit), Some(life)) => life.add_fields(hit),
            (Some(hit), None) if is_unsent.into_inner() => emit::mark(hit),
            _ => {}
        });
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

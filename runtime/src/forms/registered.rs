//! Attributes that have a site of their own.

use super::{
    described::Description,
    field_list::{Collected, FieldList},
    form::Form,
    guard::Guard,
    instant::Mark,
    paint::Paint,
    range::Range,
    run_time_sites::{Names, keep},
};
use crate::{
    callsite::Callsite,
    expansion::field::{Field, Number},
};
use gpu_range_core::{Hit, Spec, Table, Value, emit, gate, hash::stable_hash};
use std::{fmt, panic::Location, ptr};

struct Sites {
    description: Description<'static>,
    /// For ranges and marks with no fields.
    events: Callsite,
    counter: Callsite,
}

impl Sites {
    /// Shared only with identical descriptions.
    #[inline]
    fn of(description: &Description) -> &'static Self {
        static REGISTERED: Table<(String, Sites)> = Table::new();
        static COMPILED_OUT: Sites = Sites {
            description: Description {
                name: "",
                domain: None,
                category: None,
                color: None,
                location: Location::caller(),
            },
            events: Callsite::new(Spec::named("")),
            counter: Callsite::new(Spec::named("")),
        };
        if !gate::COMPILED_IN {
            return &COMPILED_OUT;
        }
        let new = || {
            let names = description.names(Some(description.name), &[]).copied(keep);
            let description = Description {
                name: names.label.unwrap_or_default(),
                domain: names.domain,
                category: names.category,
                color: description.color.and_then(Paint::color).map(Paint::from),
                location: description.location,
            };
            let (events, counter) =
                (description.event_spec(names), description.counter_spec(names));
            Self { description, events: Callsite::new(events), counter: Callsite::new(counter) }
        };
        let key = format!("{description:?}");
        &REGISTERED
            .find_or_add(stable_hash(&key), |(known, _)| *known == key, || (key.clone(), new()))
            .1
    }

    #[cold]
    #[inline(never)]
    fn record<E: Form>(&'static self, payload: Option<Value>) -> E {
        match payload.and_then(|_| self.events.admitted()) {
            Some(site) => E::open(site, None, &[payload]),
            None => E::bare_past_gate(&self.events),
        }
    }

    #[cold]
    #[inline(never)]
    fn record_with_fields<E: Form>(&'static self, all: &Collected) -> E {
        // The address stands for all but the fields, which spares hashing the rest.
        let place = ptr::from_ref(self).addr();
        let names = Names { place, label: None, domain: None, category: None, fields: &all.names };
        let spec = |names: Names<'static>| {
            self.description
                .event_spec(self.description.names(Some(self.description.name), names.fields))
        };
        names
            .site(&spec)
            .admitted()
            .map_or_else(|| E::idle(&self.events), |site| E::open(site, None, &all.values))
    }
}

/// [`Attributes`](crate::Attributes) that have been registered: cheap to copy, and as fast as a static site.
///
/// ```
/// let nodes = ["embed", "attend"].map(|name| gpu_range::Attributes::new(name).register());
/// for step in 0..3 {
///     for node in &nodes {
///         let _guard = node.payload(step).scoped();
///     }
/// }
/// ```
#[derive(Clone, Copy)]
pub struct Registered<F = ()> {
    sites: &'static Sites,
    payload: Option<Value<'static>>,
    fields: F,
}

impl<F: FieldList> Registered<F> {
    #[inline]
    pub(super) fn new(
        description: &Description,
        payload: Option<Value<'static>>,
        fields: F,
    ) -> Self {
        Self { sites: Sites::of(description), payload, fields }
    }

    /// The same site with another payload.
    #[inline]
    #[must_use]
    pub fn payload(self, payload: impl Number) -> Self {
        Self { payload: Some(payload.into_value()), ..self }
    }

    /// The same with one more named value.
    #[inline]
    #[must_use]
    pub fn field<N: AsRef<str>, V: Field>(self, name: N, value: V) -> Registered<(F, N, V)> {
        Registered { sites: self.sites, payload: self.payload, fields: (self.fields, name, value) }
    }

    /// Opens a push/pop range.
    #[inline]
    pub fn scoped(&self) -> Guard {
        self.record()
    }

    /// Opens a start/end range.
    #[inline]
    pub fn start(&self) -> Range {
        self.record()
    }

    /// Records an instant.
    #[inline]
    pub fn mark(&self) {
        self.record::<Mark>();
    }

    /// Records a sample on the track of this name and domain.
    #[inline]
    pub fn counter(&self, value: impl Number) {
        if let Some(site) = self.sites.counter.wanted() {
            emit::counter(&Hit::new(site, &[Some(value.into_value())]));
        }
    }

    #[inline(always)]
    fn record<E: Form>(&self) -> E {
        if !gate::is_open() {
            E::idle(&self.sites.events)
        } else if F::IS_EMPTY {
            self.sites.record(self.payload)
        } else {
            self.sites.record_with_fields(&Collected::new(self.payload, &self.fields))
        }
    }
}

impl<F> fmt::Debug for Registered<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Registered").field("payload", &self.payload).finish_non_exhaustive()
    }
}

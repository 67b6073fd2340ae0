//! Events from values known only at run time.

use super::{
    described::Description,
    field_list::{Collected, FieldList},
    form::Form,
    guard::Guard,
    instant::Mark,
    paint::Paint,
    range::Range,
    registered::Registered,
};
use crate::expansion::field::{Field, Number};
use gpu_range_core::{Value, gate};
use std::{borrow::Cow, panic::Location};

/// An event described at run time: for graph executors, interpreters and plug-ins.
///
/// Every part is optional. Any number of distinct labels may be used. Each distinct domain,
/// category, counter and set of field names is kept for the rest of the run, up to 4,096 in all.
/// Further ones go under `(too many names)`, and stderr says so.
///
/// ```
/// use gpu_range::Attributes;
/// # let (node_name, index) = (String::from("conv_3"), 3);
/// let _guard = Attributes::new(&node_name).domain("graph").color("teal").payload(index).scoped();
/// ```
#[derive(Clone, Debug)]
#[must_use = "call `scoped`, `start`, `mark`, `counter` or `register` to use it"]
pub struct Attributes<'a, F = ()> {
    name: Cow<'a, str>,
    domain: Option<Cow<'a, str>>,
    category: Option<Cow<'a, str>>,
    color: Option<Paint<'a>>,
    payload: Option<Value<'static>>,
    location: &'static Location<'static>,
    fields: F,
}

impl Default for Attributes<'_> {
    /// An event with no name.
    #[track_caller]
    fn default() -> Self {
        Self::new("")
    }
}

impl<'a> Attributes<'a> {
    /// An event with this label.
    #[inline]
    #[track_caller]
    pub fn new(name: impl Into<Cow<'a, str>>) -> Self {
        let (name, location) = (name.into(), Location::caller());
        Self {
            name,
            domain: None,
            category: None,
            color: None,
            payload: None,
            location,
            fields: (),
        }
    }
}

impl<'a, F: FieldList> Attributes<'a, F> {
    /// Sets the colour. Without it, one is picked from the label.
    #[inline]
    pub fn color(mut self, color: impl Into<Paint<'a>>) -> Self {
        self.color = Some(color.into());
        self
    }

    /// Sets the category.
    #[inline]
    pub fn category(mut self, category: impl Into<Cow<'a, str>>) -> Self {
        self.category = Some(category.into());
        self
    }

    /// Sets the domain. Without it the event is in the default one, whatever the crate's is.
    #[inline]
    pub fn domain(mut self, domain: impl Into<Cow<'a, str>>) -> Self {
        self.domain = Some(domain.into());
        self
    }

    /// Sets the payload.
    #[inline]
    pub fn payload(mut self, payload: impl Number) -> Self {
        self.payload = Some(payload.into_value());
        self
    }

    /// Adds a named value.
    ///
    /// ```
    /// # let shape = vec![8_usize, 512];
    /// gpu_range::Attributes::new("conv").field("shape", &shape).field("fused", true).mark();
    /// ```
    #[inline]
    pub fn field<N: AsRef<str>, V: Field>(self, name: N, value: V) -> Attributes<'a, (F, N, V)> {
        self.with_fields(|fields| (fields, name, value))
    }

    /// Adds as many named values as there are at run time. For mixed types, pass [`Value`]s.
    #[inline]
    pub fn fields<N: AsRef<str>, V: Field>(
        self,
        list: &[(N, V)],
    ) -> Attributes<'a, (F, &[(N, V)])> {
        self.with_fields(|fields| (fields, list))
    }

    #[inline]
    fn with_fields<G>(self, add: impl FnOnce(F) -> G) -> Attributes<'a, G> {
        let Self { name, domain, category, color, payload, location, fields } = self;
        Attributes { name, domain, category, color, payload, location, fields: add(fields) }
    }

    /// Opens a push/pop range.
    #[inline]
    pub fn scoped(&self) -> Guard {
        self.record().unwrap_or(Guard::IDLE)
    }

    /// Opens a start/end range.
    #[inline]
    pub fn start(&self) -> Range {
        self.record().unwrap_or(Range::IDLE)
    }

    /// Records an instant.
    #[inline]
    pub fn mark(&self) {
        self.record::<Mark>();
    }

    /// Records a sample on the track of this name and domain.
    ///
    /// ```
    /// # let free_bytes = [7_u64, 9];
    /// for (gpu, free) in free_bytes.iter().enumerate() {
    ///     gpu_range::Attributes::new(format!("GPU {gpu} free")).counter(free);
    /// }
    /// ```
    #[inline]
    pub fn counter(&self, value: impl Number) {
        if gate::is_open() {
            self.description().count(value.into_value());
        }
    }

    /// Makes a site of these attributes, as fast as a macro's. It is kept for the rest of the
    /// run; registering the same attributes again gives the same site.
    #[inline]
    pub fn register(&self) -> Registered<F>
    where
        F: Clone,
    {
        Registered::new(&self.description(), self.payload, self.fields.clone())
    }

    #[inline(always)]
    fn description(&self) -> Description<'_> {
        Description {
            name: &self.name,
            domain: self.domain.as_deref().filter(|name| !name.is_empty()),
            category: self.category.as_deref().filter(|name| !name.is_empty()),
            color: self.color,
            location: self.location,
        }
    }

    #[inline(always)]
    fn record<E: Form>(&self) -> Option<E> {
        // Lending `self` to a call would make the idle path build it in memory.
        if !gate::is_open() {
            None
        } else if F::IS_EMPTY {
            self.description().record(&[], &[self.payload][..usize::from(self.payload.is_some())])
        } else {
            let all = Collected::new(self.payload, &self.fields);
            self.description().record(&all.names, &all.values)
        }
    }
}

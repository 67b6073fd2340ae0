//! Events from values known only at run time.

use super::{
    described::Description, form::Form, guard::Guard, instant::Mark, paint::Paint, range::Range,
};
use crate::{callsite::Callsite, expansion::field::Number};
use gpu_range_core::{Value, gate};
use std::{borrow::Cow, fmt, panic::Location};

/// An event described at run time: for graph executors, interpreters and plug-ins.
///
/// Every part is optional. Any number of distinct names may be used; each distinct domain and
/// category is kept for the rest of the run.
///
/// ```
/// use gpu_range::Attributes;
/// # let (node_name, index) = (String::from("conv_3"), 3);
/// let _guard = Attributes::new(&node_name).domain("graph").color("teal").payload(index).scoped();
/// ```
#[derive(Clone, Debug)]
#[must_use = "call `scoped`, `start`, `mark` or `register` to use it"]
pub struct Attributes<'a> {
    name: Cow<'a, str>,
    domain: Option<Cow<'a, str>>,
    category: Option<Cow<'a, str>>,
    color: Option<Paint<'a>>,
    payload: Option<Value<'static>>,
    location: &'static Location<'static>,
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
        Self { name, domain: None, category: None, color: None, payload: None, location }
    }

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

    /// Makes a site of these attributes, as fast as a macro's. It is kept for the rest of the
    /// run; registering the same attributes again gives the same site.
    #[inline]
    pub fn register(&self) -> Registered {
        Registered { callsite: self.description().register(), payload: self.payload }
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
    fn record<F: Form>(&self) -> Option<F> {
        // Lending `self` to a call would make the idle path build it in memory.
        if gate::is_open() { self.description().record(&{ self.payload }) } else { None }
    }
}

/// [`Attributes`] that have been registered: cheap to copy, and as fast as a static site.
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
pub struct Registered {
    callsite: &'static Callsite,
    payload: Option<Value<'static>>,
}

impl Registered {
    /// The same site with another payload.
    #[inline]
    #[must_use]
    pub fn payload(self, payload: impl Number) -> Self {
        Self { payload: Some(payload.into_value()), ..self }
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

    #[inline(always)]
    fn record<F: Form>(&self) -> F {
        #[cold]
        #[inline(never)]
        fn past_gate<F: Form>(site: &Registered) -> F {
            let Registered { callsite, payload } = *site;
            match payload.and_then(|_| callsite.wanted()) {
                Some(site) => F::open(site, None, &[payload]),
                None => F::bare_past_gate(callsite),
            }
        }
        if gate::is_open() { past_gate(&{ *self }) } else { F::idle(self.callsite) }
    }
}

impl fmt::Debug for Registered {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Registered").field("payload", &self.payload).finish_non_exhaustive()
    }
}

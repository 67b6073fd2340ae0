//! Finds or makes the site for an event that is described at run time.

use super::Form;
use crate::{
    Paint, Site, Value,
    control::{gate, startup},
    event::{hit::Hit, text::Text},
    site::{self, Trait, callsite::Callsite, spec::Spec},
    sys::{list::List, lock::ColdLock},
};
use std::{collections::HashMap, fmt::Write, panic::Location, ptr};

#[derive(Debug)]
pub(super) struct Description<'a> {
    pub(super) name: &'a str,
    pub(super) domain: Option<&'a str>,
    pub(super) category: Option<&'a str>,
    pub(super) color: Option<Paint<'a>>,
    pub(super) location: &'static Location<'static>,
}

impl Description<'_> {
    fn spec(&self, name: &'static str) -> Spec {
        let mut spec = Spec::named(name).payload().values(&["payload"]);
        let keep = |name: &str| &*name.to_owned().leak();
        (spec.domain, spec.category) = (self.domain.map(keep), self.category.map(keep));
        spec.at(self.location.file(), self.location.line())
    }

    /// A site of its own, shared only with identical descriptions.
    pub(super) fn register(&self) -> &'static Callsite {
        static REGISTERED: ColdLock<HashMap<String, &'static Callsite>> = ColdLock::new();
        static UNNAMED: Callsite = Callsite::new(Spec::named(""));
        if !gate::COMPILED_IN {
            return &UNNAMED;
        }
        let make = || {
            let mut spec = self.spec(Text::new(self.name).leak().as_str());
            spec.color = self.color.and_then(Paint::color);
            &*Box::leak(Box::new(Callsite::new(spec)))
        };
        let key = format!("{self:?}");
        REGISTERED.with(|sites| *sites.entry(key).or_insert_with(make)).unwrap_or(&UNNAMED)
    }

    /// The C ABI tells the caller that this never unwinds. Else it would keep its `Attributes` in
    /// memory, ready to be dropped, on the idle path too.
    #[cold]
    #[inline(never)]
    #[allow(improper_ctypes_definitions, reason = "only Rust calls it")]
    pub(super) extern "C" fn record<F: Form>(&self, payload: &Option<Value>) -> Option<F> {
        let (site, payload) = (self.shared_site()?, *payload);
        let color = self.color.and_then(Paint::color).unwrap_or_else(|| site::color_of(self.name));
        let mut name = Text::EMPTY;
        _ = name.write_str(self.name);
        let values = &[payload][..usize::from(payload.is_some())];
        Some(F::record(&Hit { site, own_label: Some(&name), color, values }))
    }

    /// One site serves all the names used at a place, so that memory stays flat.
    fn shared_site(&self) -> Option<&'static Site> {
        static SITES: List<(&Location, Callsite)> = List::new();
        static ADDING: ColdLock<()> = ColdLock::new();
        if !startup::settings()?.filter.admits(self.domain, self.name, false)
            || gate::outputs() == 0
        {
            return None;
        }
        let matches = |(location, Callsite { spec, .. }): &(&Location, Callsite)| {
            ptr::eq(*location, self.location)
                && (spec.domain, spec.category) == (self.domain, self.category)
        };
        let make = |(): &mut ()| {
            let spec = self.spec("(named at run time)").with(Trait::NamedPerHit);
            Some((self.location, Callsite::new(spec)))
        };
        SITES.find_or_add(matches, &ADDING, make)?.1.wanted_past_gate()
    }
}

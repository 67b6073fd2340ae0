//! Finds or makes the site for an event that is described at run time.

use super::{
    form::Form,
    paint::Paint,
    run_time_sites::{RunTimeSites, keep, with_names},
};
use crate::{callsite::Callsite, control};
use gpu_range_core::{
    Flag, Hit, Site, Spec, Value,
    filter::Filter,
    gate,
    sys::Once,
    text::{Text, stable_hash},
    thread,
};
use gpu_range_support::Table;
use std::{fmt::Write, panic::Location, ptr};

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
        let spec = Spec::named(name).with(Flag::Payload).values(&["payload"]);
        spec.at(self.location.file(), self.location.line())
    }

    /// A site of its own, shared only with identical descriptions.
    #[inline]
    pub(super) fn register(&self) -> &'static Callsite {
        static REGISTERED: Table<(String, Once<Callsite>)> = Table::new();
        static UNNAMED: Callsite = Callsite::new(Spec::named(""));
        if !gate::COMPILED_IN {
            return &UNNAMED;
        }
        let make = || {
            let spec = with_names(self.spec(keep(self.name)), self.domain, self.category);
            Callsite::new(self.color.and_then(Paint::color).map_or(spec, |color| spec.color(color)))
        };
        let key = format!("{self:?}");
        let new = || (key.clone(), Once::new());
        let (_, callsite) =
            REGISTERED.find_or_add(stable_hash(&key), |(known, _)| *known == key, new);
        callsite.get_or_make(make).unwrap_or(&UNNAMED)
    }

    /// The C ABI tells the caller that this never unwinds. Else it would keep its `Attributes` in
    /// memory, ready to be dropped, on the idle path too.
    #[cold]
    #[inline(never)]
    #[allow(improper_ctypes_definitions, reason = "only Rust calls it")]
    pub(super) extern "C" fn record<F: Form>(&self, payload: &Option<Value>) -> Option<F> {
        let (site, payload) = (self.shared_site()?, *payload);
        let color = self.color.and_then(Paint::color).unwrap_or_else(|| Site::color_of(self.name));
        let mut name = Text::EMPTY;
        _ = name.write_str(self.name);
        let values = &[payload][..usize::from(payload.is_some())];
        Some(F::record(&Hit::new(site, values).with_label(Some(&name)).with_color(color)))
    }

    /// One site serves all the names used at a place, so that memory stays flat.
    #[inline]
    fn shared_site(&self) -> Option<&'static Site> {
        static SITES: RunTimeSites = RunTimeSites::new();
        let is_recording = (gate::has_started() || control::start()) && gate::is_recording();
        if !is_recording || thread::is_busy() || !Filter::get().admits_name(self.domain, self.name)
        {
            return None;
        }
        let spec = || self.spec("(named at run time)").with(Flag::NamedPerHit);
        SITES.get(ptr::from_ref(self.location).addr(), self.domain, self.category, &spec).admitted()
    }
}

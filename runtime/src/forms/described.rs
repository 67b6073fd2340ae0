//! Finds or makes the site for an event that is described at run time.

use super::{form::Form, paint::Paint, run_time_sites::Names};
use crate::control;
use gpu_range_core::{
    Flag, Hit, Site, Spec, Value, emit, filter::Filter, gate, text::Text, thread,
};
use std::{fmt::Write, panic::Location, ptr};

#[derive(Clone, Copy, Debug)]
pub(super) struct Description<'a> {
    pub(super) name: &'a str,
    pub(super) domain: Option<&'a str>,
    pub(super) category: Option<&'a str>,
    pub(super) color: Option<Paint<'a>>,
    pub(super) location: &'static Location<'static>,
}

impl<'a> Description<'a> {
    pub(super) fn names(&self, label: Option<&'a str>, fields: &'a [&'a str]) -> Names<'a> {
        let Self { domain, category, location, .. } = *self;
        Names { place: ptr::from_ref(location).addr(), label, domain, category, fields }
    }

    fn spec(&self, names: Names<'static>) -> Spec {
        let spec = match names.label {
            Some(label) => Spec::named(label),
            None => Spec::named("(named at run time)").with(Flag::NamedPerHit),
        };
        let spec = names.domain.map_or(spec, |name| spec.domain(name));
        let spec = names.category.map_or(spec, |name| spec.category(name));
        let color = self.color.filter(|_| names.label.is_some()).and_then(Paint::color);
        color.map_or(spec, |color| spec.color(color)).at(self.location.file(), self.location.line())
    }

    /// For ranges and marks.
    pub(super) fn event_spec(&self, names: Names<'static>) -> Spec {
        self.spec(names).with(Flag::Payload).values([&["payload"], names.fields].concat().leak())
    }

    pub(super) fn counter_spec(&self, names: Names<'static>) -> Spec {
        self.spec(names).values(&["value"])
    }

    fn is_recorded(&self) -> bool {
        let is_recording = (gate::has_started() || control::start()) && gate::is_recording();
        is_recording && !thread::is_busy() && Filter::get().admits_name(self.domain, self.name)
    }

    /// One site serves all the names used at a place, so that memory stays flat.
    #[cold]
    #[inline(never)]
    pub(super) fn record<F: Form>(&self, fields: &[&str], values: &[Option<Value>]) -> Option<F> {
        let names = self.is_recorded().then(|| self.names(None, fields))?;
        let site = names.site(&|names| self.event_spec(names)).admitted()?;
        let color = self.color.and_then(Paint::color).unwrap_or_else(|| Site::color_of(self.name));
        let mut name = Text::EMPTY;
        _ = name.write_str(self.name);
        Some(F::record(&Hit::new(site, values).with_label(Some(&name)).with_color(color)))
    }

    /// Each name is a track, and so a site.
    #[cold]
    pub(super) fn count(&self, sample: Value) {
        if self.is_recorded()
            && let Some(site) =
                self.names(Some(self.name), &[]).site(&|names| self.counter_spec(names)).admitted()
        {
            emit::counter(&Hit::new(site, &[Some(sample)]));
        }
    }
}

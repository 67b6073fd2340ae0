//! The static that a macro emits.
#![allow(missing_docs, reason = "only the macros use it")]

use crate::control;
use gpu_range_core::{Flag, Site, Spec, emit, gate, startup, sys::Once};

pub struct Callsite {
    site: Once<Site>,
    spec: Option<Spec>,
}

/// Stands for a site whose text the filter has left out. It never records.
pub(crate) static LEFT_OUT: Callsite = Callsite { site: Once::new(), spec: None };

impl Callsite {
    pub const fn new(spec: Spec) -> Self {
        Self { site: Once::new(), spec: Some(spec) }
    }

    /// The site, if something records it now. Idle, this is one load and one branch.
    #[inline]
    pub fn wanted(&'static self) -> Option<&'static Site> {
        if gate::is_open() { self.wanted_past_gate() } else { None }
    }

    #[cold]
    #[inline(never)]
    fn wanted_past_gate(&'static self) -> Option<&'static Site> {
        let site = self.site.get().or_else(|| self.make_site())?;
        if site.has(Flag::AddsFields) {
            return emit::has_open_range().then_some(site);
        }
        // The ranges nested in it need its id, even where it is left out itself.
        (site.has(Flag::Correlates) || emit::is_wanted(site)).then_some(site)
    }

    /// The site, unless the filter leaves it out or nothing has recorded yet.
    #[inline]
    pub(crate) fn admitted(&'static self) -> Option<&'static Site> {
        self.site.get().or_else(|| self.make_site()).filter(|site| site.is_admitted())
    }

    #[cold]
    #[inline(never)]
    fn make_site(&'static self) -> Option<&'static Site> {
        startup::make_site(&self.site, self.spec.as_ref().filter(|_| control::start())?)
    }
}

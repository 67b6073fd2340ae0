//! The static that a macro emits.
#![allow(missing_docs, reason = "only the macros use it")]

use crate::{control, outputs};
use gpu_range_core::{Flag, Site, Spec, Usage, emit, gate, startup, sys::Once};

pub struct Callsite {
    site: Once<Site>,
    /// What comes before its first event. It is chosen at compile time, so that a program links
    /// only what its sites need.
    prepare: fn() -> bool,
    spec: Spec,
}

/// Stands for a site whose text the filter has left out. It never records.
pub(crate) static LEFT_OUT: Callsite =
    Callsite { site: Once::new(), prepare: || false, spec: Spec::named("") };

impl Callsite {
    pub const fn new(spec: Spec) -> Self {
        fn start_with_values() -> bool {
            outputs::link(Usage::Values);
            control::start()
        }
        fn start_with_extras() -> bool {
            outputs::link(Usage::Extras);
            control::start()
        }
        let is_bare = !spec.has(Flag::Instant) && !spec.has(Flag::StartEnd);
        let prepare = match (spec.has_values(), is_bare) {
            (true, _) => start_with_values,
            (false, false) => start_with_extras,
            (false, true) => control::start,
        };
        Self { site: Once::new(), prepare, spec }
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
        (self.prepare)().then(|| startup::make_site(&self.site, &self.spec))?
    }
}

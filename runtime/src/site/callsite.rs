//! The static that a macro emits.

use super::{Site, spec::Spec};
use crate::{
    control::{gate, startup},
    outputs::observers,
    sys::lock::ColdLock,
};
use std::sync::OnceLock;

pub struct Callsite {
    site: OnceLock<&'static Site>,
    pub(crate) spec: Spec,
}

impl Callsite {
    pub const fn new(spec: Spec) -> Self {
        Self { site: OnceLock::new(), spec }
    }

    /// The site, if something records it now. Idle, this is one load and one branch.
    #[inline]
    pub fn wanted(&'static self) -> Option<&'static Site> {
        if gate::is_open() { self.wanted_out_of_line() } else { None }
    }

    #[cold]
    #[inline(never)]
    fn wanted_out_of_line(&'static self) -> Option<&'static Site> {
        self.wanted_past_gate()
    }

    #[inline(always)]
    pub(crate) fn resolved(&self) -> Option<&'static Site> {
        self.site.get().copied()
    }

    #[inline]
    pub(crate) fn wanted_past_gate(&'static self) -> Option<&'static Site> {
        let site = self.resolved().or_else(|| self.resolve())?;
        let is_wanted = site.is_admitted
            && match gate::outputs() {
                0 => false,
                gate::OBSERVERS => observers::any_wants(site),
                _ => true,
            };
        is_wanted.then_some(site)
    }

    #[cold]
    #[inline(never)]
    fn resolve(&'static self) -> Option<&'static Site> {
        let settings = startup::settings()?;
        if gate::outputs() == 0 {
            return None;
        }
        static CREATING: ColdLock<()> = ColdLock::new();
        CREATING.with(|()| {
            if self.site.get().is_none() {
                _ = self.site.set(Site::create(self, settings));
            }
        });
        self.site.get().copied()
    }
}

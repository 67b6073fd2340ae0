//! The option `parent`.

use super::guard::Guard;
use crate::{callsite::Callsite, expansion::hook::PollHook};
use gpu_range_core::{Flag, Parent, Spec, emit, gate};

/// Whether the option is worth evaluating now.
#[inline(always)]
pub fn is_open() -> bool {
    gate::is_open()
}

/// The value of the `parent` option.
#[inline]
pub fn parent(parent: &Parent) -> Option<Parent> {
    Some(*parent)
}

/// Until the guard is dropped, the thread works for the parent. That holds even if the filter leaves
/// the range itself out.
#[inline(always)]
pub fn adopt(parent: Option<Parent>) -> Guard {
    #[cold]
    #[inline(never)]
    fn adopt(parent: &Parent) -> Guard {
        static SITE: Callsite = Callsite::new(Spec::named("(parent)").with(Flag::Adopts));
        Guard::new(SITE.admitted().map_or(0, |site| emit::adopt(site, parent)))
    }
    parent.as_ref().map_or(Guard::IDLE, adopt)
}

/// Another hook, whose polls work for a parent.
#[derive(Clone)]
pub struct Adopted<H> {
    inner: H,
    parent: Option<Parent>,
}

impl<H> Adopted<H> {
    #[inline(always)]
    pub fn new(parent: Option<Parent>, inner: H) -> Self {
        Self { inner, parent }
    }
}

impl<H: PollHook> PollHook for Adopted<H> {
    /// The range ends first.
    type Guard = (H::Guard, Guard);

    #[inline(always)]
    fn no_range(&self) -> Self::Guard {
        (self.inner.no_range(), Guard::IDLE)
    }

    #[inline]
    fn before_poll(&mut self) -> Self::Guard {
        let adoption = if is_open() { adopt(self.parent) } else { Guard::IDLE };
        (self.inner.before_poll(), adoption)
    }

    #[inline]
    fn during_poll(&self) -> impl Sized {
        self.inner.during_poll()
    }

    #[inline]
    fn after_last_poll(&mut self) {
        self.inner.after_last_poll();
    }

    #[inline]
    fn is_wanted(&self) -> bool {
        self.parent.is_some() && is_open() || self.inner.is_wanted()
    }

    #[inline]
    fn is_idle(&self) -> bool {
        self.inner.is_idle()
    }
}

//! Ranges round futures.

use super::{
    form::{Form, entry_points},
    guard::Guard,
    range::Range,
};
use crate::{
    callsite::Callsite, capture::Window, expansion::hooked::Hook, if_recorded::IfRecorded,
};
use gpu_range_core::{Hit, Site, Spec, gate};
use gpu_range_support::OwnedHit;

type Evaluated = (&'static Site, OwnedHit);

/// A push/pop range for each poll.
pub struct EachPoll {
    callsite: &'static Callsite,
    /// In its place, if something was recording when the options would be evaluated.
    evaluated: IfRecorded<Evaluated>,
}

impl EachPoll {
    #[inline(always)]
    fn open<F: Form>(&self) -> F {
        if gate::is_open() {
            open_past_gate(self.callsite, self.evaluated.get())
        } else {
            F::idle(self.callsite)
        }
    }
}

#[cold]
#[inline(never)]
fn open_past_gate<F: Form>(callsite: &'static Callsite, evaluated: Option<&Evaluated>) -> F {
    match evaluated {
        Some((site, hit)) => hit.with(site, F::record),
        None => F::bare_past_gate(callsite),
    }
}

impl Form for EachPoll {
    #[inline(always)]
    fn idle(callsite: &'static Callsite) -> Self {
        Self { callsite, evaluated: IfRecorded::IDLE }
    }

    fn record(hit: &Hit) -> Self {
        static UNUSED: Callsite = Callsite::new(Spec::named(""));
        let evaluated = Box::new((hit.site(), OwnedHit::new(hit)));
        Self { callsite: &UNUSED, evaluated: IfRecorded::new(Some(evaluated)) }
    }

    #[inline(always)]
    fn bare(callsite: &'static Callsite) -> Self {
        Self::idle(callsite)
    }

    entry_points!();
}

impl Hook for EachPoll {
    type During = Guard;

    #[inline(always)]
    fn no_range(&self) -> Guard {
        Guard::idle(self.callsite)
    }

    #[inline(always)]
    fn before_poll(&mut self) -> Guard {
        self.open()
    }

    #[inline(always)]
    fn is_wanted(&self) -> bool {
        self.evaluated.get().is_some() || self.callsite.wanted().is_some()
    }
}

/// One start/end range, from the first poll to completion or drop.
pub struct WholeLife {
    unpolled: Option<EachPoll>,
    range: Range,
}

impl Form for WholeLife {
    #[inline(always)]
    fn idle(callsite: &'static Callsite) -> Self {
        Self { unpolled: Some(EachPoll::idle(callsite)), range: Range::IDLE }
    }

    fn record(hit: &Hit) -> Self {
        Self { unpolled: Some(EachPoll::record(hit)), range: Range::IDLE }
    }

    #[inline(always)]
    fn bare(callsite: &'static Callsite) -> Self {
        Self::idle(callsite)
    }

    entry_points!();
}

impl Hook for WholeLife {
    type During = ();

    #[inline(always)]
    fn no_range(&self) {}

    #[inline]
    fn before_poll(&mut self) {
        if let Some(site) = self.unpolled.take() {
            self.range = site.open();
        }
    }

    #[inline]
    fn after_last_poll(&mut self) {
        self.range = Range::IDLE;
    }

    #[inline]
    fn is_wanted(&self) -> bool {
        self.unpolled.as_ref().map_or_else(gate::is_open, EachPoll::is_wanted)
    }
}

/// A capture window round another hook, from the first poll to completion or drop.
pub struct Windowed<H> {
    // Dropped first, so that its range ends inside the window.
    inner: H,
    window: Window,
}

impl<H> Windowed<H> {
    #[inline(always)]
    pub fn new(inner: H) -> Self {
        Self { inner, window: Window::CLOSED }
    }
}

impl<H: Hook> Hook for Windowed<H> {
    type During = H::During;

    #[inline(always)]
    fn no_range(&self) -> H::During {
        self.inner.no_range()
    }

    #[inline]
    fn before_poll(&mut self) -> H::During {
        if !self.window.is_open() {
            self.window = Window::open_for(false);
        }
        self.inner.before_poll()
    }

    #[inline]
    fn after_last_poll(&mut self) {
        self.inner.after_last_poll();
        self.window = Window::CLOSED;
    }

    #[inline]
    fn is_wanted(&self) -> bool {
        true
    }
}

//! Ranges round futures.

use super::{
    form::{Form, entry_points},
    guard::Guard,
    range::Range,
};
use crate::{
    callsite::{Callsite, LEFT_OUT},
    capture::Window,
    correlation,
    expansion::hooked::Hook,
    if_recorded::IfRecorded,
};
use gpu_range_core::{Hit, OwnedHit, Site, gate};

/// What a future keeps, if something was recording when it began.
#[derive(Default)]
struct Kept {
    /// The options' values.
    hit: Option<(&'static Site, OwnedHit)>,
    /// Its own correlation id, or else the one that it was made under.
    id: Option<u64>,
}

/// A push/pop range for each poll.
pub struct EachPoll {
    callsite: &'static Callsite,
    kept: IfRecorded<Kept>,
}

impl EachPoll {
    fn with_hit<R>(
        callsite: &'static Callsite,
        kept: Option<&Kept>,
        record: impl FnOnce(Option<&Hit>) -> R,
    ) -> R {
        match kept.and_then(|kept| kept.hit.as_ref()) {
            Some((site, hit)) => hit.with(site, |hit| record(Some(hit))),
            None => record(
                callsite
                    .admitted()
                    .map(|site| Hit::new(site, &[]))
                    .filter(Hit::is_admitted)
                    .as_ref(),
            ),
        }
    }

    #[cold]
    #[inline(never)]
    fn push(callsite: &'static Callsite, kept: Option<&Kept>) -> Guard {
        Self::with_hit(callsite, kept, |hit| match kept.and_then(|kept| kept.id) {
            Some(id) => Guard::correlated(hit, id),
            None => hit.map_or(Guard::IDLE, Guard::record),
        })
    }

    #[cold]
    #[inline(never)]
    fn start(callsite: &'static Callsite, kept: Option<&Kept>) -> Range {
        Self::with_hit(callsite, kept, |hit| hit.map_or(Range::IDLE, Range::record))
    }
}

impl Form for EachPoll {
    #[inline(always)]
    fn idle(callsite: &'static Callsite) -> Self {
        Self { callsite, kept: IfRecorded::IDLE }
    }

    #[inline]
    fn record(hit: &Hit) -> Self {
        let kept = Kept { hit: Some((hit.site(), OwnedHit::new(hit))), id: None };
        Self { callsite: &LEFT_OUT, kept: IfRecorded::new(Some(Box::new(kept))) }
    }

    #[inline]
    fn correlated(hit: Option<&Hit>, id: u64) -> Self {
        hit.map_or_else(|| Self::idle(&LEFT_OUT), Self::record).inherit(id)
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
        if gate::is_open() { Self::push(self.callsite, self.kept.get()) } else { Guard::IDLE }
    }

    #[inline(always)]
    fn is_wanted(&self) -> bool {
        self.kept.get().is_some()
            || Self::id_to_inherit().is_some()
            || self.callsite.wanted().is_some()
    }

    #[inline(always)]
    fn id_to_inherit() -> Option<u64> {
        correlation::to_inherit()
    }

    #[cold]
    #[inline(never)]
    fn inherit(mut self, id: u64) -> Self {
        let mut kept = self.kept.take().unwrap_or_default();
        kept.id.get_or_insert(id);
        Self { kept: IfRecorded::new(Some(kept)), ..self }
    }
}

/// One start/end range, from the first poll to completion or drop.
pub struct WholeLife {
    site: EachPoll,
    /// `None` until the first poll.
    range: Option<Range>,
}

impl Form for WholeLife {
    #[inline(always)]
    fn idle(callsite: &'static Callsite) -> Self {
        Self { site: EachPoll::idle(callsite), range: None }
    }

    #[inline]
    fn record(hit: &Hit) -> Self {
        Self { site: EachPoll::record(hit), range: None }
    }

    #[inline]
    fn correlated(hit: Option<&Hit>, id: u64) -> Self {
        Self { site: EachPoll::correlated(hit, id), range: None }
    }

    #[inline(always)]
    fn bare(callsite: &'static Callsite) -> Self {
        Self::idle(callsite)
    }

    entry_points!();
}

impl Hook for WholeLife {
    /// It sets the correlation id for the poll, and shows nowhere.
    type During = Guard;

    #[inline(always)]
    fn no_range(&self) -> Guard {
        Guard::IDLE
    }

    #[inline]
    fn before_poll(&mut self) -> Guard {
        if !gate::is_open() {
            self.range.get_or_insert(Range::IDLE);
            return Guard::IDLE;
        }
        let (callsite, kept) = (self.site.callsite, self.site.kept.get());
        let during =
            kept.and_then(|kept| kept.id).map_or(Guard::IDLE, |id| Guard::correlated(None, id));
        self.range.get_or_insert_with(|| EachPoll::start(callsite, kept));
        during
    }

    #[inline]
    fn after_last_poll(&mut self) {
        self.range = Some(Range::IDLE);
    }

    #[inline]
    fn is_wanted(&self) -> bool {
        self.range.is_some() && gate::is_open() || self.site.is_wanted()
    }

    #[inline(always)]
    fn id_to_inherit() -> Option<u64> {
        correlation::to_inherit()
    }

    #[inline]
    fn inherit(self, id: u64) -> Self {
        Self { site: self.site.inherit(id), ..self }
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

    #[inline(always)]
    fn id_to_inherit() -> Option<u64> {
        H::id_to_inherit()
    }

    #[inline]
    fn inherit(self, id: u64) -> Self {
        Self { inner: self.inner.inherit(id), ..self }
    }
}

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
    expansion::hook::PollHook,
    if_recorded::IfRecorded,
};
use gpu_range_core::{Flag, Hit, OwnedHit, Site, gate};
use gpu_range_device::profiler;
use std::{
    num::NonZeroU32,
    sync::atomic::{AtomicU32, Ordering::Relaxed},
};

/// What a future keeps, if something was recording when it began.
#[derive(Clone, Default)]
struct Kept {
    /// The options' values.
    hit: Option<(&'static Site, OwnedHit)>,
    /// Its own correlation id, or else the one that it was made under.
    id: Option<u64>,
}

/// A push/pop range for each poll.
pub struct EachPoll {
    callsite: &'static Callsite,
    kept: IfRecorded<Box<Kept>>,
}

impl EachPoll {
    fn with_hit<R>(
        callsite: &'static Callsite,
        kept: Option<&Kept>,
        record: impl FnOnce(Option<&Hit>) -> R,
    ) -> R {
        match kept.and_then(|kept| kept.hit.as_ref()) {
            Some((site, hit)) => hit.with(site, |hit| record(hit.is_admitted().then_some(hit))),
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

    /// Keeps the id, unless it has its own.
    #[cold]
    #[inline(never)]
    fn inherit(mut self, id: u64) -> Self {
        let mut kept = self.kept.take().unwrap_or_default();
        kept.id.get_or_insert(id);
        Self { kept: IfRecorded::new(Some(kept)), ..self }
    }
}

impl Form for EachPoll {
    #[inline(always)]
    fn idle(callsite: &'static Callsite) -> Self {
        Self { callsite, kept: IfRecorded::IDLE }
    }

    #[inline]
    fn record(hit: &Hit) -> Self {
        static FUTURES: AtomicU32 = AtomicU32::new(1);
        let mut owned = OwnedHit::new(hit);
        if cfg!(feature = "cupti") && !hit.site().has(Flag::Items) {
            owned.future = NonZeroU32::new(FUTURES.fetch_add(1, Relaxed));
        }
        let kept = Kept { hit: Some((hit.site(), owned)), id: None };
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

impl PollHook for EachPoll {
    type Guard = Guard;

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
            || correlation::to_inherit().is_some()
            || self.callsite.wanted().is_some()
    }

    /// An output that is attached may resume, or get a new filter, at any time.
    #[inline(always)]
    fn is_idle(&self) -> bool {
        // The first question may be what looks for outputs.
        !self.is_wanted() && !gate::may_have_output()
    }

    #[inline(always)]
    fn inheriting(self) -> Self {
        if let Some(id) = correlation::to_inherit() { self.inherit(id) } else { self }
    }
}

impl Clone for EachPoll {
    #[inline]
    fn clone(&self) -> Self {
        Self {
            callsite: self.callsite,
            kept: IfRecorded::new(self.kept.get().cloned().map(Box::new)),
        }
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

impl PollHook for WholeLife {
    /// It sets the correlation id for the poll, and shows nowhere.
    type Guard = Guard;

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
    fn during_poll(&self) -> impl Sized {
        // SAFETY: only `time` calls this, and it drops the guard before it lets go of the range.
        self.range.as_ref().map(|range| unsafe { range.take_fields() })
    }

    #[inline]
    fn after_last_poll(&mut self) {
        self.range = Some(Range::IDLE);
    }

    #[inline]
    fn is_wanted(&self) -> bool {
        self.range.is_some() && gate::is_open() || self.site.is_wanted()
    }

    #[inline]
    fn is_idle(&self) -> bool {
        self.site.is_idle()
    }

    #[inline(always)]
    fn inheriting(self) -> Self {
        Self { site: self.site.inheriting(), ..self }
    }
}

impl Clone for WholeLife {
    #[inline]
    fn clone(&self) -> Self {
        Self { site: self.site.clone(), range: None }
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

impl<H: PollHook> PollHook for Windowed<H> {
    type Guard = H::Guard;

    #[inline(always)]
    fn no_range(&self) -> H::Guard {
        self.inner.no_range()
    }

    #[inline]
    fn before_poll(&mut self) -> H::Guard {
        if !self.window.is_open() {
            self.window = Window::open_for(false);
        }
        self.inner.before_poll()
    }

    #[inline]
    fn during_poll(&self) -> impl Sized {
        self.inner.during_poll()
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

    /// A tool may be waiting for the window with no output attached.
    #[inline]
    fn is_idle(&self) -> bool {
        let has_tool =
            || gate::COMPILED_IN && profiler::may_be_attached() && profiler::is_attached();
        self.inner.is_idle() && !has_tool()
    }

    #[inline(always)]
    fn inheriting(self) -> Self {
        Self { inner: self.inner.inheriting(), ..self }
    }
}

impl<H: Clone> Clone for Windowed<H> {
    #[inline]
    fn clone(&self) -> Self {
        Self::new(self.inner.clone())
    }
}

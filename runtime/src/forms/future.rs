//! Ranges round futures.

use super::{Form, entry_points, if_recorded::IfRecorded};
use crate::{
    Guard, Range,
    control::{capture::Window, gate},
    event::hit::{Hit, OwnedHit},
    site::callsite::Callsite,
};
use core::{
    mem,
    pin::Pin,
    task::{Context, Poll},
};

/// What happens round a future's polls.
pub trait Hook {
    /// Lives for one poll.
    type During;
    /// A `During` that does nothing.
    fn no_range(&self) -> Self::During;
    fn before_poll(&mut self) -> Self::During;
    fn after_last_poll(&mut self) {}
    /// Whether a poll now would do anything.
    fn is_wanted(&self) -> bool;
}

pin_project_lite::pin_project! {
    #[must_use = "futures do nothing unless they are awaited or polled"]
    pub struct Hooked<F, H: Hook> {
        // Dropped first, so inside the timer's ranges. Any wrapper round it would count against
        // the compiler's limit on nested types, once for each future in a chain of calls.
        #[pin]
        future: F,
        timer: Timer<H>,
        // Outside the timer, where it can lie in the padding after the future.
        is_suspended: bool,
    }

    impl<F, H: Hook> PinnedDrop for Hooked<F, H> {
        fn drop(this: Pin<&mut Self>) {
            let this = this.project();
            this.timer.before_drop::<F>(*this.is_suspended);
        }
    }
}

impl<F: Future, H: Hook> Hooked<F, H> {
    #[inline(always)]
    pub fn new(hook: H, future: F) -> Self {
        Self { future, timer: Timer::new(hook), is_suspended: false }
    }
}

impl<F: Future, H: Hook> Future for Hooked<F, H> {
    type Output = F::Output;

    #[inline]
    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<F::Output> {
        let this = self.project();
        this.timer.poll(this.future, this.is_suspended, context)
    }
}

/// Runs a hook round the polls and the drop of a future that lies in the field before it.
pub struct Timer<H: Hook> {
    clean_up: CleanUp<H::During>,
    hook: H,
}

/// The range round a cancelled future's drop.
struct CleanUp<G>(G);

// SAFETY: the guard is idle until its future is being dropped, when nothing can move or share it.
unsafe impl<G> Send for CleanUp<G> {}
// SAFETY: as above.
unsafe impl<G> Sync for CleanUp<G> {}

impl<H: Hook> Timer<H> {
    #[inline(always)]
    pub(super) fn new(hook: H) -> Self {
        Self { clean_up: CleanUp(hook.no_range()), hook }
    }

    #[inline(always)]
    pub(super) fn poll<F: Future>(
        &mut self,
        future: Pin<&mut F>,
        is_suspended: &mut bool,
        context: &mut Context<'_>,
    ) -> Poll<F::Output> {
        // A future that panics has cleaned up already.
        *is_suspended = false;
        let during = self.hook.before_poll();
        let poll = future.poll(context);
        drop(during);
        match poll {
            Poll::Ready(_) => self.hook.after_last_poll(),
            Poll::Pending => *is_suspended = true,
        }
        poll
    }

    /// A cancelled future cleans up as if in one more poll. Only its owner's `drop` may call this.
    #[inline(always)]
    pub(super) fn before_drop<F>(&mut self, is_suspended: bool) {
        if mem::needs_drop::<F>() && is_suspended {
            self.clean_up.0 = self.hook.before_poll();
        }
    }
}

/// A push/pop range for each poll.
pub struct EachPoll {
    callsite: &'static Callsite,
    /// The options' values, if something was recording when they would be evaluated.
    evaluated: IfRecorded<OwnedHit>,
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
fn open_past_gate<F: Form>(callsite: &'static Callsite, evaluated: Option<&OwnedHit>) -> F {
    match evaluated {
        Some(hit) => hit.with(F::record),
        None => F::bare_past_gate(callsite),
    }
}

impl Form for EachPoll {
    #[inline(always)]
    fn idle(callsite: &'static Callsite) -> Self {
        Self { callsite, evaluated: IfRecorded::IDLE }
    }

    fn record(hit: &Hit) -> Self {
        Self {
            callsite: hit.site.callsite,
            evaluated: IfRecorded::new(Some(Box::new(OwnedHit::new(hit)))),
        }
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
        self.callsite.wanted().is_some()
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

#[inline(always)]
pub fn into_future<F: IntoFuture>(future: F) -> F::IntoFuture {
    future.into_future()
}

//! Ranges round futures.

use super::{Form, entry_points, if_recorded::IfRecorded};
use crate::{
    Guard, Range,
    control::{capture::Window, gate},
    event::hit::{Hit, OwnedHit},
    site::callsite::Callsite,
};
use std::{
    marker::PhantomData,
    pin::Pin,
    task::{Context, Poll},
};

/// What happens round a future's polls.
pub trait Hook {
    /// Lives for one poll.
    type During;
    fn before_poll(&mut self) -> Self::During;
    fn after_last_poll(&mut self) {}
}

pin_project_lite::pin_project! {
    #[must_use = "futures do nothing unless they are awaited or polled"]
    pub struct Hooked<F, H> {
        // Dropped first, so that a cancelled future's clean-up is inside a whole-life range.
        #[pin]
        future: F,
        hook: H,
    }
}

impl<F: Future, H: Hook> Hooked<F, H> {
    #[inline(always)]
    pub fn new(hook: H, future: F) -> Self {
        Self { future, hook }
    }
}

impl<F: Future, H: Hook> Future for Hooked<F, H> {
    type Output = F::Output;

    #[inline]
    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<F::Output> {
        let this = self.project();
        let during = this.hook.before_poll();
        let poll = this.future.poll(context);
        drop(during);
        if poll.is_ready() {
            this.hook.after_last_poll();
        }
        poll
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
    fn before_poll(&mut self) -> Guard {
        self.open()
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
}

/// A capture window, from the first poll to completion or drop.
pub struct Windowed(Window);

impl Windowed {
    pub const CLOSED: Self = Self(Window::CLOSED);
}

impl Hook for Windowed {
    type During = ();

    #[inline]
    fn before_poll(&mut self) {
        if !self.0.is_open() {
            self.0 = Window::open_for(false);
        }
    }

    #[inline]
    fn after_last_poll(&mut self) {
        self.0 = Window::CLOSED;
    }
}

#[inline(always)]
pub fn into_future<F: IntoFuture>(future: F) -> F::IntoFuture {
    future.into_future()
}

/// Stands for an async function's return type.
pub struct Output<T>(PhantomData<fn() -> T>);

impl<T> Output<T> {
    pub const NEW: Self = Self(PhantomData);

    /// Named only under `if false`.
    pub fn value(&self) -> T {
        unreachable!()
    }
}

impl<T> Clone for Output<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Output<T> {}

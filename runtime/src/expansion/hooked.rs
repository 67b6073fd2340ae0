//! A future with something round its polls.

use core::{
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
    #[inline]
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

#[inline]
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

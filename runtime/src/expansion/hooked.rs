//! A future with something round its polls.

use core::{
    mem,
    pin::Pin,
    task::{Context, Poll},
};

/// What happens round a future's polls.
pub trait Hook: Sized {
    /// Lives for one poll.
    type During;
    /// A `During` that does nothing.
    fn no_range(&self) -> Self::During;
    fn before_poll(&mut self) -> Self::During;
    fn after_last_poll(&mut self) {}
    /// Whether a poll now would do anything.
    fn is_wanted(&self) -> bool;
    /// The correlation id that a future made now is to keep.
    #[inline(always)]
    fn id_to_inherit() -> Option<u64> {
        None
    }
    /// Gives it the id, unless it has its own.
    fn inherit(self, _id: u64) -> Self {
        self
    }
    #[inline(always)]
    fn inheriting(self, id: Option<u64>) -> Self {
        if let Some(id) = id { self.inherit(id) } else { self }
    }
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
        Self { future, timer: Timer::new(hook.inheriting(H::id_to_inherit())), is_suspended: false }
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

#[inline(always)]
pub fn into_future<F: IntoFuture>(future: F) -> F::IntoFuture {
    future.into_future()
}

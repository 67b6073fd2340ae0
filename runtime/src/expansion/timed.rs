//! A future or a stream with a range round each poll.

use super::hook::PollHook;
use core::{
    fmt, mem,
    pin::Pin,
    task::{Context, Poll},
};

pin_project_lite::pin_project! {
    #[must_use = "futures and streams do nothing unless they are awaited or polled"]
    pub struct Timed<S, H: PollHook> {
        // Dropped first, so inside the ranges of the next two. Any wrapper round it would count
        // against the compiler's limit on nested types, once for each future in a chain of calls.
        #[pin]
        source: S,
        clean_up: CleanUp<H::Guard>,
        hook: H,
        // Whether it has been polled, and has not ended.
        is_under_way: bool,
    }

    impl<S, H: PollHook> PinnedDrop for Timed<S, H> {
        /// A cancelled source cleans up as if in one more poll.
        fn drop(this: Pin<&mut Self>) {
            let this = this.project();
            if mem::needs_drop::<S>() && *this.is_under_way {
                this.clean_up.0 = this.hook.before_poll();
            }
        }
    }
}

/// The range round a cancelled source's drop.
struct CleanUp<G>(G);

// SAFETY: the guard is idle until its source is being dropped, when nothing can move or share it.
unsafe impl<G> Send for CleanUp<G> {}
// SAFETY: as above.
unsafe impl<G> Sync for CleanUp<G> {}

impl<S, H: PollHook> Timed<S, H> {
    #[inline(always)]
    pub fn new(hook: H, source: S) -> Self {
        Self::unpolled(hook.inheriting(), source)
    }

    #[inline(always)]
    fn unpolled(hook: H, source: S) -> Self {
        Self { source, clean_up: CleanUp(hook.no_range()), hook, is_under_way: false }
    }

    #[inline(always)]
    fn time<T>(
        self: Pin<&mut Self>,
        poll: impl FnOnce(Pin<&mut S>) -> T,
        is_last: impl Fn(&T) -> bool,
    ) -> T {
        let this = self.project();
        // A source that panics has cleaned up already.
        *this.is_under_way = false;
        let result = this.hook.time(|| poll(this.source), &is_last);
        *this.is_under_way = !is_last(&result);
        result
    }
}

impl<F: Future, H: PollHook> Future for Timed<F, H> {
    type Output = F::Output;

    #[inline]
    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<F::Output> {
        self.time(|future| future.poll(context), Poll::is_ready)
    }
}

impl<S: Clone, H: PollHook> Clone for Timed<S, H> {
    fn clone(&self) -> Self {
        Self::unpolled(self.hook.clone(), self.source.clone())
    }
}

impl<S: fmt::Debug, H: PollHook> fmt::Debug for Timed<S, H> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.source.fmt(f)
    }
}

#[inline(always)]
pub fn into_future<F: IntoFuture>(future: F) -> F::IntoFuture {
    future.into_future()
}

/// Marks what `item_range!` takes where it is no `IntoIterator`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is neither an iterator nor a stream",
    label = "`item_range!` takes an `IntoIterator` or a `Stream`",
    note = "a `Stream` needs the feature `futures`; for a future, write `future_range!`"
)]
pub trait ItemStream {}

#[cfg(feature = "futures")]
mod futures {
    use super::{Context, ItemStream, Pin, Poll, PollHook, Timed};
    use futures_core::{FusedFuture, FusedStream, Stream};

    #[diagnostic::do_not_recommend]
    impl<S: Stream> ItemStream for S {}

    impl<S: Stream, H: PollHook> Stream for Timed<S, H> {
        type Item = S::Item;

        #[inline]
        fn poll_next(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<S::Item>> {
            self.time(|stream| stream.poll_next(context), |poll| matches!(poll, Poll::Ready(None)))
        }

        #[inline]
        fn size_hint(&self) -> (usize, Option<usize>) {
            self.source.size_hint()
        }
    }

    impl<S: FusedStream, H: PollHook> FusedStream for Timed<S, H> {
        fn is_terminated(&self) -> bool {
            self.source.is_terminated()
        }
    }

    impl<F: FusedFuture, H: PollHook> FusedFuture for Timed<F, H> {
        fn is_terminated(&self) -> bool {
            self.source.is_terminated()
        }
    }
}

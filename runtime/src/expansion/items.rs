//! An iterator or a stream with something round each call for an item.

use super::hooked::Hook;
use core::iter::FusedIterator;

pin_project_lite::pin_project! {
    #[must_use = "iterators and streams do nothing unless they are consumed"]
    pub struct Items<S, H> {
        #[pin]
        source: S,
        hook: H,
    }
}

impl<S, H: Hook> Items<S, H> {
    #[inline(always)]
    pub fn new(hook: H, source: S) -> Self {
        Self { source, hook: hook.inheriting(H::id_to_inherit()) }
    }
}

#[inline(always)]
fn timed<T>(hook: &mut impl Hook, next: impl FnOnce() -> T, is_end: impl FnOnce(&T) -> bool) -> T {
    let during = hook.before_poll();
    let item = next();
    drop(during);
    if is_end(&item) {
        hook.after_last_poll();
    }
    item
}

impl<S: Iterator, H: Hook> Iterator for Items<S, H> {
    type Item = S::Item;

    #[inline]
    fn next(&mut self) -> Option<S::Item> {
        timed(&mut self.hook, || self.source.next(), Option::is_none)
    }

    /// One range, since the iterator may skip without making the items.
    #[inline]
    fn nth(&mut self, skipped: usize) -> Option<S::Item> {
        timed(&mut self.hook, || self.source.nth(skipped), Option::is_none)
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.source.size_hint()
    }
}

impl<S: DoubleEndedIterator, H: Hook> DoubleEndedIterator for Items<S, H> {
    #[inline]
    fn next_back(&mut self) -> Option<S::Item> {
        timed(&mut self.hook, || self.source.next_back(), Option::is_none)
    }
}

impl<S: ExactSizeIterator, H: Hook> ExactSizeIterator for Items<S, H> {}

impl<S: FusedIterator, H: Hook> FusedIterator for Items<S, H> {}

/// Marks what `item_range!` takes where it is no `IntoIterator`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is neither an iterator nor a stream",
    label = "`item_range!` takes an `IntoIterator` or a `Stream`",
    note = "a `Stream` needs the feature `futures`; for a future, write `future_range!`"
)]
pub trait ItemStream {}

#[cfg(feature = "futures")]
mod stream {
    use super::{Hook, ItemStream, Items, timed};
    use core::{
        pin::Pin,
        task::{Context, Poll},
    };
    use futures_core::{FusedStream, Stream};

    #[diagnostic::do_not_recommend]
    impl<S: Stream> ItemStream for S {}

    impl<S: Stream, H: Hook> Stream for Items<S, H> {
        type Item = S::Item;

        #[inline]
        fn poll_next(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<S::Item>> {
            let this = self.project();
            timed(
                this.hook,
                || this.source.poll_next(context),
                |poll| matches!(poll, Poll::Ready(None)),
            )
        }

        #[inline]
        fn size_hint(&self) -> (usize, Option<usize>) {
            self.source.size_hint()
        }
    }

    impl<S: FusedStream, H: Hook> FusedStream for Items<S, H> {
        fn is_terminated(&self) -> bool {
            self.source.is_terminated()
        }
    }
}

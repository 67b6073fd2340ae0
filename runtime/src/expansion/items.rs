//! An iterator with a range round each call for an item.

use super::hook::PollHook;
use core::{
    fmt,
    iter::{FusedIterator, Product, Sum},
};

/// It has no `Drop` of its own, so a borrow in the source ends at its last use.
#[derive(Clone)]
#[must_use = "iterators do nothing unless they are consumed"]
pub struct TimedIterator<S, H> {
    source: S,
    hook: H,
}

impl<S, H: PollHook> TimedIterator<S, H> {
    #[inline(always)]
    pub fn new(hook: H, source: S) -> Self {
        Self { source, hook: hook.inheriting() }
    }
}

/// The body of a method that takes many items. Idle, it is the source's own, which may be far
/// faster. Otherwise it is that of `&mut Self`, which goes through `next` or `next_back`.
macro_rules! take_many {
    (&mut $this:ident.$method:ident $arguments:tt) => {
        match $this.hook.is_idle() {
            true => $this.source.$method $arguments,
            false => (&mut &mut *$this).$method $arguments,
        }
    };
    ($this:ident.$method:ident $arguments:tt) => {
        match $this.hook.is_idle() {
            true => $this.source.$method $arguments,
            false => { $this }.by_ref().$method $arguments,
        }
    };
}

impl<S: Iterator, H: PollHook> Iterator for TimedIterator<S, H> {
    type Item = S::Item;

    #[inline]
    fn next(&mut self) -> Option<S::Item> {
        self.hook.time(|| self.source.next(), Option::is_none)
    }

    /// One range, since the iterator may skip without making the items.
    #[inline]
    fn nth(&mut self, skipped: usize) -> Option<S::Item> {
        self.hook.time(|| self.source.nth(skipped), Option::is_none)
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.source.size_hint()
    }

    #[inline]
    fn fold<B, F: FnMut(B, S::Item) -> B>(self, first: B, combine: F) -> B {
        take_many!(self.fold(first, combine))
    }

    #[inline]
    fn for_each<F: FnMut(S::Item)>(self, visit: F) {
        take_many!(self.for_each(visit))
    }

    #[inline]
    fn collect<B: FromIterator<S::Item>>(self) -> B {
        take_many!(self.collect())
    }

    #[inline]
    fn count(self) -> usize {
        take_many!(self.count())
    }

    #[inline]
    fn last(self) -> Option<S::Item> {
        take_many!(self.last())
    }

    #[inline]
    fn sum<B: Sum<S::Item>>(self) -> B {
        take_many!(self.sum())
    }

    #[inline]
    fn product<B: Product<S::Item>>(self) -> B {
        take_many!(self.product())
    }

    #[inline]
    fn min(self) -> Option<S::Item>
    where
        S::Item: Ord,
    {
        take_many!(self.min())
    }

    #[inline]
    fn max(self) -> Option<S::Item>
    where
        S::Item: Ord,
    {
        take_many!(self.max())
    }

    #[inline]
    fn all<F: FnMut(S::Item) -> bool>(&mut self, test: F) -> bool {
        take_many!(&mut self.all(test))
    }

    #[inline]
    fn any<F: FnMut(S::Item) -> bool>(&mut self, test: F) -> bool {
        take_many!(&mut self.any(test))
    }

    #[inline]
    fn find<F: FnMut(&S::Item) -> bool>(&mut self, test: F) -> Option<S::Item> {
        take_many!(&mut self.find(test))
    }

    #[inline]
    fn find_map<B, F: FnMut(S::Item) -> Option<B>>(&mut self, test: F) -> Option<B> {
        take_many!(&mut self.find_map(test))
    }

    #[inline]
    fn position<F: FnMut(S::Item) -> bool>(&mut self, test: F) -> Option<usize> {
        take_many!(&mut self.position(test))
    }
}

impl<S: DoubleEndedIterator, H: PollHook> DoubleEndedIterator for TimedIterator<S, H> {
    #[inline]
    fn next_back(&mut self) -> Option<S::Item> {
        self.hook.time(|| self.source.next_back(), Option::is_none)
    }

    #[inline]
    fn nth_back(&mut self, skipped: usize) -> Option<S::Item> {
        self.hook.time(|| self.source.nth_back(skipped), Option::is_none)
    }

    #[inline]
    fn rfold<B, F: FnMut(B, S::Item) -> B>(self, first: B, combine: F) -> B {
        take_many!(self.rfold(first, combine))
    }

    #[inline]
    fn rfind<F: FnMut(&S::Item) -> bool>(&mut self, test: F) -> Option<S::Item> {
        take_many!(&mut self.rfind(test))
    }
}

impl<S: ExactSizeIterator, H: PollHook> ExactSizeIterator for TimedIterator<S, H> {
    #[inline]
    fn len(&self) -> usize {
        self.source.len()
    }
}

impl<S: FusedIterator, H: PollHook> FusedIterator for TimedIterator<S, H> {}

impl<S: fmt::Debug, H> fmt::Debug for TimedIterator<S, H> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.source.fmt(f)
    }
}

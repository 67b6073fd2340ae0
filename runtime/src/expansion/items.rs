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

/// Methods that take many items. Idle, each is the source's own, which may be far faster.
/// Otherwise it is that of `&mut Self`, which goes through `next` or `next_back`.
macro_rules! take_many {
    ($($name:ident[$($generics:tt)*](self $(, $argument:ident: $type:ty)*) -> $output:ty
        $(where $item:ty: $bound:path)?;)*) => {$(
        #[inline]
        fn $name<$($generics)*>(mut self $(, $argument: $type)*) -> $output $(where $item: $bound)? {
            match self.hook.is_idle() {
                true => self.source.$name($($argument),*),
                false => self.by_ref().$name($($argument),*),
            }
        }
    )*};
    ($($name:ident[$($generics:tt)*](&mut self, $test:ident: $type:ty) -> $output:ty;)*) => {$(
        #[inline]
        fn $name<$($generics)*>(mut self: &mut Self, $test: $type) -> $output {
            match self.hook.is_idle() {
                true => self.source.$name($test),
                false => (&mut self).$name($test),
            }
        }
    )*};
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

    take_many! {
        fold[B, F: FnMut(B, S::Item) -> B](self, first: B, combine: F) -> B;
        for_each[F: FnMut(S::Item)](self, visit: F) -> ();
        collect[B: FromIterator<S::Item>](self) -> B;
        count[](self) -> usize;
        last[](self) -> Option<S::Item>;
        sum[B: Sum<S::Item>](self) -> B;
        product[B: Product<S::Item>](self) -> B;
        min[](self) -> Option<S::Item> where S::Item: Ord;
        max[](self) -> Option<S::Item> where S::Item: Ord;
    }

    take_many! {
        all[F: FnMut(S::Item) -> bool](&mut self, test: F) -> bool;
        any[F: FnMut(S::Item) -> bool](&mut self, test: F) -> bool;
        find[F: FnMut(&S::Item) -> bool](&mut self, test: F) -> Option<S::Item>;
        find_map[B, F: FnMut(S::Item) -> Option<B>](&mut self, test: F) -> Option<B>;
        position[F: FnMut(S::Item) -> bool](&mut self, test: F) -> Option<usize>;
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

    take_many! { rfold[B, F: FnMut(B, S::Item) -> B](self, first: B, combine: F) -> B; }
    take_many! { rfind[F: FnMut(&S::Item) -> bool](&mut self, test: F) -> Option<S::Item>; }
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

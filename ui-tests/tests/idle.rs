//! With no output attached. It is a process of its own, since any recording would attach one.

use gpu_range::item_range;
use std::iter::Sum;

/// Has no items to step through, but its own answer to each method.
struct Shortcuts;

impl Iterator for Shortcuts {
    type Item = u8;

    fn next(&mut self) -> Option<u8> {
        None
    }

    fn fold<B, F: FnMut(B, u8) -> B>(self, first: B, mut combine: F) -> B {
        combine(first, 1)
    }

    fn sum<B: Sum<u8>>(self) -> B {
        [2].into_iter().sum()
    }

    fn position<F: FnMut(u8) -> bool>(&mut self, _: F) -> Option<usize> {
        Some(3)
    }
}

impl DoubleEndedIterator for Shortcuts {
    fn next_back(&mut self) -> Option<u8> {
        None
    }

    fn nth_back(&mut self, _: usize) -> Option<u8> {
        Some(4)
    }

    fn rfold<B, F: FnMut(B, u8) -> B>(self, first: B, mut combine: F) -> B {
        combine(first, 5)
    }
}

#[test]
fn an_iterator_runs_its_own_methods() {
    let items = || item_range!("item", Shortcuts);
    assert_eq!(items().fold(0, u8::max), 1);
    assert_eq!(items().sum::<u8>(), 2);
    assert_eq!(items().position(|_| false), Some(3));
    assert_eq!(items().nth_back(9), Some(4));
    assert_eq!(items().rev().fold(0, u8::max), 5);
    assert_eq!(item_range!("item", start_end, capture, Shortcuts).fold(0, u8::max), 1);
}

use crate::{Noisy, expect, take_drops};
use futures_core::Stream;
use gpu_range::{item_range, mark};
use std::{
    marker::PhantomPinned,
    pin::{Pin, pin},
    sync::atomic::{AtomicU8, Ordering::Relaxed},
    task::{Context, Poll, Waker},
};

#[test]
fn each_next_is_a_range_and_the_loops_body_is_outside_it() {
    let tree = "token\n  mark made\nmark used\n".repeat(2) + "token\n";
    expect(&tree, || {
        let mut sum = 0;
        for token in item_range!("token", (1..3).inspect(|_| mark!("made"))) {
            mark!("used");
            sum += token;
        }
        assert_eq!(sum, 3);
    });
}

#[test]
fn it_takes_what_a_for_loop_does_and_stays_as_able() {
    let list = vec![1, 2, 3, 4];
    expect(&"item 4 [n=4]\n".repeat(2), || {
        let mut items = item_range!("item {}", list.len(), fields(n = 4), &list,);
        assert_eq!((items.len(), items.next_back(), items.nth(1)), (4, Some(&4), Some(&2)));
    });
}

#[test]
fn it_keeps_len_clone_and_debug() {
    /// Its `size_hint` does not tell its length.
    #[derive(Clone, Debug)]
    struct Rows(u8);
    impl Iterator for Rows {
        type Item = u8;
        fn next(&mut self) -> Option<u8> {
            self.0 = self.0.checked_sub(1)?;
            Some(self.0)
        }
    }
    impl ExactSizeIterator for Rows {
        fn len(&self) -> usize {
            self.0.into()
        }
    }
    expect(&"row [n=1]\n".repeat(4), || {
        let rows = item_range!("row", fields(n = 1), Rows(2));
        assert_eq!((rows.len(), format!("{rows:?}")), (2, "Rows(2)".to_owned()));
        assert_eq!(Vec::from_iter(rows.cycle().take(3)), [1, 0, 1]);
    });
    expect("start all\nstart all\n", || {
        let mut items = item_range!("all", start_end, 0..3);
        assert_eq!((items.next(), items.clone().sum::<u8>()), (Some(0), 3));
    });
}

#[test]
fn methods_that_take_many_items_time_each() {
    macro_rules! check {
        ($($ranges:literal $method:ident $(::<$type:ty>)? ($($argument:expr),*);)*) => {$(
            expect(&"item\n".repeat($ranges), || assert_eq!(
                item_range!("item", 1..4_u8).$method$(::<$type>)?($($argument),*),
                (1..4_u8).$method$(::<$type>)?($($argument),*),
            ));
        )*};
    }
    check! {
        4 fold(0, |a, b| a * 2 + b); 4 rfold(0, |a, b| a * 2 + b); 4 collect::<Vec<_>>();
        4 count(); 4 last(); 4 min(); 4 max(); 4 sum::<u8>(); 4 product::<u8>();
        2 all(|x| x < 2); 2 any(|x| x == 2); 3 find(|x| *x == 3); 1 rfind(|x| *x == 3);
        2 find_map(|x| x.checked_sub(2)); 3 position(|x| x == 3); 1 nth_back(2);
    }
}

#[test]
fn a_borrow_ends_at_the_iterators_last_use() {
    expect("item\n", || {
        let mut list = vec![1];
        let mut items = item_range!("item", list.iter().copied());
        let first = items.next();
        list.extend(first);
    });
}

#[test]
fn start_end_gives_one_range_from_the_first_item_to_the_last() {
    let events = expect("mark before\nstart all\n", || {
        let items = item_range!("all", start_end, 0..3);
        mark!("before");
        assert_eq!(items.sum::<u8>(), 3);
    });
    assert!(events.iter().all(|event| !event.is_open));
}

#[test]
fn items_that_were_not_taken_are_dropped_with_the_iterator() {
    expect("item\n", || {
        let mut items = item_range!("item", [Noisy('a'), Noisy('b')]);
        let first = items.next();
        drop(items);
        drop(first);
    });
    assert_eq!(take_drops(), "ba");
}

/// Pending, an item, then the end.
#[derive(Default)]
struct Tokens(AtomicU8, PhantomPinned);

impl Tokens {
    fn step(&self) -> Poll<Option<u8>> {
        [Poll::Pending, Poll::Ready(Some(7)), Poll::Ready(None)]
            [self.0.fetch_add(1, Relaxed) as usize]
    }
}

impl Stream for Tokens {
    type Item = u8;

    fn poll_next(self: Pin<&mut Self>, _: &mut Context) -> Poll<Option<u8>> {
        self.step()
    }
}

#[test]
fn each_poll_of_a_stream_is_a_range() {
    expect(&"token\n".repeat(3), || {
        let mut tokens = pin!(item_range!("token", Tokens::default()));
        let polls =
            [(); 3].map(|()| tokens.as_mut().poll_next(&mut Context::from_waker(Waker::noop())));
        assert_eq!(polls, [Poll::Pending, Poll::Ready(Some(7)), Poll::Ready(None)]);
    });
}

#[test]
fn a_cancelled_stream_cleans_up_inside_its_range() {
    #[derive(Default)]
    struct Buffered(Tokens);
    impl Stream for Buffered {
        type Item = u8;
        fn poll_next(self: Pin<&mut Self>, _: &mut Context) -> Poll<Option<u8>> {
            self.0.step()
        }
    }
    impl Drop for Buffered {
        fn drop(&mut self) {
            mark!("free");
        }
    }
    for (polls, is_cancelled) in [(0, false), (1, true), (2, true), (3, false)] {
        let last = if is_cancelled { "token\n  mark free\n" } else { "mark free\n" };
        expect(&("token\n".repeat(polls) + last), || {
            let mut tokens = pin!(item_range!("token", Buffered::default()));
            for _ in 0..polls {
                _ = tokens.as_mut().poll_next(&mut Context::from_waker(Waker::noop()));
            }
        });
    }
}

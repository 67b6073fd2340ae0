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

impl Stream for Tokens {
    type Item = u8;

    fn poll_next(self: Pin<&mut Self>, _: &mut Context) -> Poll<Option<u8>> {
        [Poll::Pending, Poll::Ready(Some(7)), Poll::Ready(None)]
            [self.0.fetch_add(1, Relaxed) as usize]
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

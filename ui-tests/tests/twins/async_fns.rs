//! An `async fn` keeps its parameters, size, depth and warnings.
#![deny(warnings)]
#![allow(clippy::toplevel_ref_arg)]

use crate::{Noisy, Yield, agree, expect, finish, poll, twins};
use gpu_range::{future_range, gpu_range, mark};
use std::{convert::Infallible, fmt::Debug, future::Future, hint::black_box};

const WORDS: usize = 6 * size_of::<usize>();

macro_rules! never {
    () => { ! };
}

twins! {
    pub async fn passes_on(work: impl Future) { work.await; }

    pub async fn used_early(bytes: [u8; 4096]) {
        let _first = bytes[0];
        Yield::default().await;
    }

    pub async fn empty() {}

    pub async fn attributes(
        _context: String,
        #[allow(non_snake_case)] M: u8,
        #[expect(unused_variables)] spare: Noisy,
        #[cfg_attr(all(), allow(unused), cfg(any()))] gone: String,
    ) -> u8 {
        M
    }

    pub async fn last_temporary(_a: Noisy) -> char {
        let _local = Noisy('l');
        Noisy('t').0
    }

    pub async fn items_see_each_other(x: u8) -> u8 {
        macro_rules! parameter { () => { x }; }
        fn first() -> u8 { last() }
        let sum = first() + parameter!();
        return sum + last();
        fn last() -> u8 { 1 }
    }

    pub async fn borrows<'a, T>(text: &'a str, _other: &T) -> &'a str where T: ?Sized { text }

    pub async fn closure() -> impl Fn(&str) -> &str { str::trim }

    pub async fn coerces(text: &str) -> Result<Box<dyn Debug>, Box<dyn std::error::Error>> {
        Ok(Box::new(text.parse::<u8>()?))
    }

    pub async fn opaque_parts(work: impl Future) -> (Result<impl Fn() -> u8 + Send, u8>, [impl Debug; 1]) {
        work.await;
        (Ok(|| 1), [2])
    }

    pub async fn recurses(depth: u8) -> u8 {
        if depth == 0 { 0 } else { Box::pin(recurses(depth - 1)).await + 1 }
    }

    pub async fn uninhabited() -> Infallible {
        loop { Yield::default().await }
    }

    pub async fn never_by_macro() -> never!() {
        loop { Yield::default().await }
    }

    #[allow(unused_variables, non_snake_case)]
    pub async fn unused(first: Noisy, used: Noisy, Upper: Noisy, (left, _right): (Noisy, Noisy)) -> char {
        Yield::default().await;
        used.0
    }

    #[expect(unused_variables)]
    pub async fn expects(spare: u8) {}

    #[allow(async_fn_in_trait)]
    pub trait Hooks {
        async fn on_start(&self) {}
        async fn on_stop(&self, code: &u8) -> u8;
    }

    impl Hooks for u8 {
        async fn on_stop(&self, code: &u8) -> u8 { self + code }
    }
}

#[test]
fn bodies_and_parameters_mean_the_same() {
    agree!("empty\n", |twin| finish(twin::empty()));
    agree!("attributes\n", |twin| finish(twin::attributes(String::new(), 1, Noisy('s'))));
    agree!("last_temporary\n", |twin| finish(twin::last_temporary(Noisy('a'))));
    agree!("items_see_each_other\n", |twin| finish(twin::items_see_each_other(1)));
    agree!("borrows\n", |twin| finish(twin::borrows("a", "b")));
    agree!("closure\n", |twin| finish(twin::closure())(" a "));
    agree!("coerces\n", |twin| format!("{:?}", finish(twin::coerces("1"))));
    agree!("opaque_parts\n", |twin| finish(twin::opaque_parts(async {})).0.map(|get| get()));
    agree!("recurses\n  recurses\n", |twin| finish(twin::recurses(1)));
    agree!("uninhabited\nuninhabited\n", |twin| poll(1, twin::uninhabited()));
    agree!("never_by_macro\nnever_by_macro\n", |twin| poll(1, twin::never_by_macro()).is_none());
    agree!("expects\n", |twin| finish(twin::expects(1)));
    agree!("Hooks::on_start\n", |twin| finish(twin::Hooks::on_start(&1)));
    agree!("u8::on_stop\n", |twin| finish(twin::Hooks::on_stop(&1, &2)));
}

#[test]
fn unused_parameters_drop_in_their_turn() {
    let n = Noisy;
    for (polls, ranges) in [(0, 0), (1, 2), (2, 2)] {
        agree!(&"unused\n".repeat(ranges), |twin| poll(
            polls,
            twin::unused(n('a'), n('b'), n('c'), (n('d'), n('e')))
        ));
    }
}

#[test]
fn what_no_variable_owns_drops_last() {
    #[gpu_range]
    async fn work(_a: Noisy, _: Noisy, (_c, _): (Noisy, Noisy), ref _e: Noisy, _f: Noisy) {}
    let n = Noisy;
    expect("work\n", || finish(work(n('a'), n('b'), (n('c'), n('d')), n('e'), n('f'))));
    assert_eq!(crate::take_drops(), "fcaedb");
}

#[test]
fn a_parameter_need_not_be_sync_for_the_future_to_be_send() {
    #[gpu_range(fields(value = cell.get()))]
    async fn work(cell: std::cell::Cell<u8>) -> u8 {
        Yield::default().await;
        cell.get()
    }
    let task: Box<dyn Future<Output = u8> + Send> = Box::new(work(1.into()));
    expect(&"work [value=1]\n".repeat(2), || assert_eq!(finish(Box::into_pin(task)), 1));
}

#[test]
fn options_see_any_parameter() {
    #[gpu_range("{type}", fields(rows, key = format!("shard-{id}"), only_here, next = items.next().unwrap()))]
    async fn work(
        _context: Noisy,
        (mut rows, columns): (u32, u32),
        id: u32,
        r#type: u8,
        (only_here, None | Some(_)): (u8, Option<u8>),
        mut items: std::ops::Range<u8>,
    ) -> u32 {
        rows += u32::from(items.next().unwrap() > 0);
        rows * columns
    }
    expect("4 [rows=1 key=shard-3 only_here=5 next=7]\n", || {
        assert_eq!(finish(work(Noisy('c'), (1, 2), 3, 4, (5, None), 7..9)), 4)
    });

    #[gpu_range(fields(first = first.0, second))]
    async fn lends((ref first, mut second): (Noisy, u8)) -> (char, u8) {
        second += 1;
        (first.0, second)
    }
    expect("lends [first=f second=1]\n", || assert_eq!(finish(lends((Noisy('f'), 1))), ('f', 2)));
}

mod order_of_drops {
    use crate::{Noisy, Yield, agree, poll};

    macro_rules! declare {
        ($module:ident, $b:ident, $c:ident, #[$attribute:meta]) => {
            mod $module {
                use super::*;
                pub struct Owner(pub Noisy);

                impl Owner {
                    #[$attribute]
                    pub async fn work(
                        self,
                        _a: Noisy,
                        $b: Noisy,
                        ($c, _d): (Noisy, Noisy),
                    ) -> [char; 3] {
                        Yield::default().await;
                        [self.0.0, $b.0, $c.0]
                    }
                }
            }
        };
    }
    declare!(plain, b, c, #[inline]);
    declare!(noted, b, c, #[gpu_range::gpu_range(fields(c = c.0, b = b.0))]);

    #[test]
    fn options_do_not_change_it() {
        let n = Noisy;
        for (polls, ranges) in [(0, 0), (1, 2), (2, 2)] {
            agree!(&"Owner::work [c=c b=b]\n".repeat(ranges), |twin| poll(
                polls,
                twin::Owner(n('s')).work(n('a'), n('b'), (n('c'), n('d')))
            ));
        }
    }
}

#[test]
fn an_argument_is_stored_at_most_once_more() {
    async fn leaf() {
        let bytes = [0_u8; 4096];
        Yield::default().await;
        black_box(&bytes);
    }
    #[gpu_range(fields(length = bytes.len()))]
    async fn with_field(bytes: [u8; 4096], work: impl Future) {
        work.await;
        black_box(&bytes);
    }
    async fn without(bytes: [u8; 4096], work: impl Future) {
        work.await;
        black_box(&bytes);
    }
    let (work, bytes) = (size_of_val(&leaf()), [0; 4096]);
    for (plain, noted, copied) in [
        (size_of_val(&plain::passes_on(leaf())), size_of_val(&noted::passes_on(leaf())), work),
        (size_of_val(&plain::used_early(bytes)), size_of_val(&noted::used_early(bytes)), 4096),
        // The plain function has a second copy of what it uses after an `.await`.
        (size_of_val(&without(bytes, leaf())), size_of_val(&with_field(bytes, leaf())), work),
    ] {
        assert!(noted <= plain + copied + WORDS, "{plain} grew to {noted}");
    }
}

#[test]
fn a_deep_chain_of_calls_compiles() {
    macro_rules! chain {
        ($last:ident) => { async fn $last() {} };
        ($name:ident $next:ident $($rest:ident)*) => {
            #[gpu_range("{}", "link")]
            async fn $name() { $next().await }
            chain!($next $($rest)*);
        };
    }
    chain!(a b c d e f g h i j k l m n);
    let task: std::pin::Pin<Box<dyn Future<Output = ()> + Send>> = Box::pin(a());
    expect(&(0..13).map(|depth| "  ".repeat(depth) + "link\n").collect::<String>(), || {
        finish(task)
    });
}

#[test]
fn a_cancelled_future_cleans_up_inside_its_range() {
    struct Buffer;
    impl Drop for Buffer {
        fn drop(&mut self) {
            mark!("free");
        }
    }
    async fn work(_buffer: Buffer) {
        Yield::default().await;
    }
    #[gpu_range]
    async fn job(_buffer: Buffer) {
        Yield::default().await;
    }
    expect("job\njob\n  mark free\n", || poll(1, job(Buffer)));
    expect("job\njob\n  mark free\n", || poll(2, job(Buffer)));
    expect("work\nwork\n  mark free\n", || poll(1, future_range!("work", work(Buffer))));
    expect("mark free\n", || poll(0, job(Buffer)));
}

#[test]
fn a_later_macro_still_finds_an_async_fn() {
    #[gpu_range(fields(value))]
    #[tokio::main(flavor = "current_thread")]
    async fn blocking(value: u8) -> u8 {
        value
    }
    expect("blocking [value=1]\n", || assert_eq!(blocking(1), 1));
}

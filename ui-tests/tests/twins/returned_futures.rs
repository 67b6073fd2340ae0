//! A function that returns a future is timed on every path.
#![deny(warnings)]
#![allow(
    clippy::needless_return,
    clippy::non_minimal_cfg,
    clippy::let_and_return,
    clippy::manual_async_fn
)]

use crate::{agree, finish, twins};
use gpu_range::mark;
use std::{future::Future, pin::Pin};

pub type Task = Pin<Box<dyn Future<Output = u8>>>;

pub type MaybeTask = Option<Task>;

/// As that of the `futures` crate.
trait FutureExt: Future<Output = u8> + Sized + 'static {
    fn boxed_local(self) -> Task {
        Box::pin(self)
    }
}

impl<F: Future<Output = u8> + 'static> FutureExt for F {}

async fn work(value: u8) -> u8 {
    mark!("work");
    value
}

fn stored(value: u8) -> Task {
    Box::pin(work(value))
}

macro_rules! leave_if {
    ($condition:expr, $value:expr) => {
        if $condition {
            return $value;
        }
    };
}

twins! {
    pub fn paths(path: u8) -> Pin<Box<dyn Future<Output = u8>>> {
        let not_an_exit = |x: u8| { return x; };
        for step in 0..2 {
            if step == path {
                return if step == 0 { Box::pin(async { return work(0).await }) } else { stored(1) };
            }
        }
        match not_an_exit(path) {
            2 => return Box::pin(work(2)),
            3 => { Box::pin(async { work(3).await }) as Task }
            4 => if path == 4 { stored(4) } else if path == 5 { unreachable!() } else { std::process::abort() }
            _ => { let later = Box::pin(work(5)); later }
        }
    }

    pub fn configured(is_early: bool) -> Task {
        #[cfg(not(any()))]
        { 'exit: { if is_early { break 'exit Box::pin(async { work(0).await }); } stored(1) } }
        #[cfg(any())]
        { Box::pin(async { 0 }) }
    }

    pub fn aliased(is_early: bool) -> Task {
        if is_early { return stored(0); }
        return Box::pin(async { work(1).await });
    }

    pub fn generic<T>(early: Option<Pin<Box<dyn Future<Output = Option<T>>>>>) -> Pin<Box<dyn Future<Output = Option<T>>>> {
        if let Some(early) = early { return early; }
        Box::pin(async { work(0).await; None })
    }

    pub fn hidden(is_early: bool) -> Task {
        leave_if!(is_early, stored(0));
        Box::pin(async { work(1).await })
    }

    pub fn bound_first() -> impl Future<Output = u8> + Send {
        let future = async { work(0).await };
        future
    }

    pub fn only_returns() -> impl Future<Output = u8> {
        return async { work(0).await }
    }

    pub fn delegates(is_early: bool) -> impl Future<Output = u8> {
        mark!("eager");
        if is_early { return work(0); }
        work(1)
    }

    pub fn hides_an_exit(is_early: bool) -> impl Future<Output = u8> {
        leave_if!(is_early, work(0));
        work(1)
    }

    pub fn through_a_local() -> Task {
        let work = async { work(0).await };
        Box::pin(work)
    }

    pub fn through_a_boxed_local() -> Task {
        let future = async { work(0).await };
        let boxed: Task = Box::pin(future);
        boxed
    }

    pub fn by_path() -> Task { self::FutureExt::boxed_local(async { work(0).await }) }

    pub fn pinned_later() -> Task { Box::into_pin(Box::new(async { work(0).await })) }

    pub fn fallible(text: &str) -> Result<impl Future<Output = u8>, std::num::ParseIntError> {
        let value = text.parse()?;
        let future = async move { work(value).await };
        Ok(future)
    }

    pub fn optional(path: u8) -> MaybeTask {
        match path {
            0 => None,
            1 => Some(Box::pin(work(1))),
            _ => Some(Box::pin(async { work(2).await })),
        }
    }

    pub fn not_a_future() -> Option<u8> {
        let value = async { work(0).await };
        let value = finish(value);
        Some(value)
    }

    pub fn cloneable() -> impl Future<Output = u8> + Clone { std::future::ready(1) }
}

#[test]
fn every_visible_exit_is_timed() {
    for path in 0..6 {
        agree!("paths\n  mark work\n", |twin| finish(twin::paths(path)));
    }
    for is_early in [true, false] {
        agree!("configured\n  mark work\n", |twin| finish(twin::configured(is_early)));
        agree!("aliased\n  mark work\n", |twin| finish(twin::aliased(is_early)));
        agree!("delegates\n  mark eager\ndelegates\n  mark work\n", |twin| finish(
            twin::delegates(is_early)
        ));
    }
    agree!("bound_first\n  mark work\n", |twin| finish(twin::bound_first()));
    agree!("only_returns\n  mark work\n", |twin| finish(twin::only_returns()));
    agree!("generic\n  mark work\n", |twin| finish(twin::generic::<u8>(None)));
    agree!("hidden\n  mark work\n", |twin| finish(twin::hidden(false)));
}

#[test]
fn an_async_block_is_found_behind_a_local_or_a_call() {
    agree!("through_a_local\n  mark work\n", |twin| finish(twin::through_a_local()));
    agree!("through_a_boxed_local\n  mark work\n", |twin| finish(twin::through_a_boxed_local()));
    agree!("by_path\n  mark work\n", |twin| finish(twin::by_path()));
    agree!("pinned_later\n  mark work\n", |twin| finish(twin::pinned_later()));
    agree!("fallible\n  mark work\n", |twin| twin::fallible("1").map(finish));
    agree!("fallible\n", |twin| twin::fallible("x").map(finish));
    agree!("optional\n", |twin| twin::optional(0).map(finish));
    for path in [1, 2] {
        agree!("optional\n  mark work\n", |twin| twin::optional(path).map(finish));
    }
    agree!("not_a_future\n  mark work\n", |twin| twin::not_a_future());
}

#[test]
fn a_future_that_cannot_be_wrapped_leaves_a_range_for_the_call() {
    agree!("generic\n", |twin| finish(twin::generic(Some(Box::pin(async { Some(1) })))));
    agree!("hidden\nmark work\n", |twin| finish(twin::hidden(true)));
    agree!("hides_an_exit\nmark work\n", |twin| finish(twin::hides_an_exit(true)));
    agree!("cloneable\n", |twin| finish(twin::cloneable().clone()));
}

#[test]
fn a_tail_may_be_a_fragment() {
    macro_rules! declare {
        ($future:expr, $boxed:expr, $type:ty) => {
            #[gpu_range::gpu_range]
            fn opaque() -> impl Future<Output = u8> {
                $future
            }
            #[gpu_range::gpu_range]
            fn boxed() -> $type {
                $boxed
            }
            #[gpu_range::gpu_range]
            fn inside() -> $type {
                Box::pin($future)
            }
        };
    }
    declare!(async { work(0).await }, Box::pin(async { work(0).await }), Task);
    crate::expect("opaque\n  mark work\nboxed\n  mark work\ninside\n  mark work\n", || {
        (finish(opaque()), finish(boxed()), finish(inside()))
    });
}

//! Twins: the same code, plain and annotated, must agree. This runs in editions 2021 and 2024,
//! with and without the feature `off`.

mod async_fns;
mod awaits;
mod blocks;
mod correlation;
mod events;
mod fields;
mod foreign;
mod fragments;
mod functions;
mod futures;
mod items;
mod returned_futures;

use gpu_range::testing::{self, Recording};
use std::{
    cell::RefCell,
    future::Future,
    pin::{Pin, pin},
    task::{Context, Poll, Waker},
};

const IS_OFF: bool = cfg!(feature = "off");

/// Declares the items twice: in `plain`, and in the annotated module `noted`.
macro_rules! twins {
    ($($items:tt)*) => {
        mod plain { #[allow(unused_imports)] use super::*; $($items)* }
        #[gpu_range::gpu_range]
        mod noted { #[allow(unused_imports)] use super::*; $($items)* }
    };
}
use twins;

/// Evaluates the expression with `twin` as each of the two modules. The values and the order of
/// drops must agree, and the annotated one must record `$tree`.
macro_rules! agree {
    ($tree:expr, |$twin:ident| $run:expr) => {{
        let expected = {
            use plain as $twin;
            let value = $run;
            (value, crate::take_drops())
        };
        crate::expect($tree, || {
            use noted as $twin;
            let value = $run;
            assert_eq!((value, crate::take_drops()), expected);
        });
    }};
}
use agree;

#[track_caller]
fn expect<R>(tree: &str, work: impl FnOnce() -> R) -> Recording {
    let events = testing::record(work);
    assert_eq!(events.to_string(), if IS_OFF { "" } else { tree });
    events
}

thread_local!(static DROPS: RefCell<String> = RefCell::default());

/// Notes its letter when it is dropped.
#[derive(Debug)]
pub struct Noisy(pub char);

impl Drop for Noisy {
    fn drop(&mut self) {
        DROPS.with_borrow_mut(|drops| drops.push(self.0));
    }
}

fn take_drops() -> String {
    DROPS.take()
}

/// Pending once.
#[derive(Default)]
pub struct Yield(bool);

impl Future for Yield {
    type Output = ();

    fn poll(mut self: Pin<&mut Self>, _: &mut Context) -> Poll<()> {
        if std::mem::replace(&mut self.0, true) { Poll::Ready(()) } else { Poll::Pending }
    }
}

fn poll_once<F: Future>(future: Pin<&mut F>) -> Poll<F::Output> {
    future.poll(&mut Context::from_waker(Waker::noop()))
}

/// Polls at most `times` times, then drops the future.
fn poll<F: Future>(times: usize, future: F) -> Option<F::Output> {
    let mut future = pin!(future);
    (0..times).find_map(|_| match poll_once(future.as_mut()) {
        Poll::Ready(output) => Some(output),
        Poll::Pending => None,
    })
}

fn finish<F: Future>(future: F) -> F::Output {
    poll(usize::MAX, future).unwrap()
}

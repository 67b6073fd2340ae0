//! The program that is recorded. Each kind of regression has a row of its own.

use gpu_range::{gpu_range, scoped_range};
use std::{
    future::poll_fn,
    hint::black_box,
    pin::pin,
    task::{Context, Poll, Waker},
};

/// The rows that `diff` must name. The last doubles, and the others grow by 30% or a third.
pub const PLANTED: [&str; 7] = ["median", "tail", "calls", "polls", "child", "renamed", "parent"];

/// About a microsecond for each unit. It counts work, as a wait for the clock would hide a busy
/// machine's delays.
fn work(units: u64) {
    let turn = |sum: u64, turn| sum.rotate_left(7).wrapping_mul(0x9e37_79b9_7f4a_7c15) ^ turn;
    black_box((0..black_box(units) * 600).fold(1, turn));
}

#[gpu_range("polls")]
async fn request(mut polls: u64) {
    poll_fn(|_| {
        work(8);
        polls -= 1;
        if polls == 0 { Poll::Ready(()) } else { Poll::Pending }
    })
    .await;
}

pub fn run(is_planted: bool) {
    let more = u64::from(is_planted);
    scoped_range!("main");
    for step in 0..200 {
        scoped_range!("step");
        scoped_range!("median", { work(20 + 6 * more) });
        scoped_range!("tail", { work(if step % 10 == 3 { 200 + 60 * more } else { 10 }) });
        (0..3 + more).for_each(|_| scoped_range!("calls", { work(8) }));
        let mut request = pin!(request(3 + more));
        while request.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending() {}
        scoped_range!("layer", {
            work(20);
            (0..more).for_each(|_| scoped_range!("child", { work(6) }));
        });
        if is_planted {
            scoped_range!("renamed", { work(26) });
        } else {
            scoped_range!("named", { work(20) });
        }
        scoped_range!("steady", { work(20) });
    }
    // One call of each child is no evidence.
    scoped_range!("parent");
    scoped_range!("read", { work(8000 << more) });
    scoped_range!("convert", { work(8000 << more) });
}

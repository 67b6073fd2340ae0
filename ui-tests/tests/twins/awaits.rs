//! Code that only looks as if a range were open across an `.await`.

use crate::{expect, finish};
use gpu_range::{gpu_range, scoped_range};
use std::future::ready;

macro_rules! stream {
    ($($code:tt)*) => { async { $($code)* } };
}

macro_rules! join {
    ($($part:expr),*) => { [$($part),*].concat() };
}

macro_rules! select {
    (recv($channel:expr) -> $message:pat => $then:expr) => {{
        let $message = $channel;
        $then
    }};
}

#[test]
fn an_await_in_nested_code_raises_no_alarm() {
    #[gpu_range]
    async fn build() -> u8 {
        let (lazy, closure) = {
            scoped_range!("build");
            async fn _item() {
                ready(()).await
            }
            let closure = async |k: u8| if k > 0 { 1 } else { ready(k).await };
            (stream! { ready(1).await }, closure)
        };
        let other = scoped_range!("block", { async move |a: u8, b: u8| ready(a).await + b });
        lazy.await + closure(0).await + other(1, 1).await
    }
    expect("build\n  build\n  block\n", || assert_eq!(finish(build()), 3));
}

#[test]
fn a_synchronous_join_or_select_raises_no_alarm() {
    let (a, b) = ("a", "b");
    expect("join\nselect\n", || {
        assert_eq!(scoped_range!("join", { join!(a, b) }), "ab");
        assert_eq!(scoped_range!("select", { select!(recv(1) -> message => message + 1) }), 2);
    });
}

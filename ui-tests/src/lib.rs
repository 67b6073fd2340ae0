//! Every form, in a crate as strict as one can be. Building and linting it is the test.
#![no_std]
#![no_implicit_prelude]
#![forbid(unsafe_code, unused, nonstandard_style, future_incompatible, missing_docs)]
#![forbid(clippy::all, clippy::pedantic, clippy::nursery)]

use ::core::{future::Future, marker::Send};
use ::gpu_range::{counter, future_range, gpu_range, mark, push_range, scoped_range, start_range};

/// Keeps rustfmt away, since `no_implicit_prelude` hides its attribute.
macro_rules! as_written {
    ($($code:tt)*) => { $($code)* };
}

as_written! {
    /// A body on one line.
    #[gpu_range]
    #[must_use]
    pub fn one_line(x: u32) -> u32 { x + 1 }
}

/// A body that starts with items.
#[gpu_range(color = "red", domain = "d", category = "c", group = "g", verbose)]
#[must_use]
pub fn leading_items() -> u32 {
    use ::core::cmp::max;
    const ONE: u32 = 1;
    const fn two() -> u32 {
        2
    }
    max(ONE, two())
}

/// Arguments that only options use.
#[gpu_range("{step} {}", step + 1, payload = size, fields(name, %unit, ?shape), batch, capture, sync)]
pub fn only_in_options(step: u8, size: u8, name: &str, unit: char, shape: (u8, u8)) {}

/// The function-like macros.
#[must_use]
pub fn calls(x: u32) -> u32 {
    scoped_range!("statement", start_end);
    mark!("{x}");
    counter!("counter", x);
    push_range!();
    start_range!("start", payload = x).end();
    scoped_range!("block", { x + 1 })
}

/// A type with annotated methods.
pub struct Engine(u32);

#[gpu_range]
impl Engine {
    /// A `const fn`, which the block leaves alone.
    #[must_use]
    pub const fn new(seed: u32) -> Self {
        Self(seed)
    }

    /// Every kind of parameter.
    #[gpu_range(fields(mutable))]
    pub async fn parameters(
        self,
        _unused: u8,
        (first, _): (u32, u32),
        mut mutable: u32,
        _: u8,
    ) -> u32 {
        mutable += future_range!("inner", async { first }).await;
        self.0 + mutable
    }

    /// Statements, then an async block.
    pub fn tail(&self) -> impl Future<Output = u32> + Send + use<> {
        let seed = self.0;
        async move { seed }
    }
}

/// The block form where lints dislike a block.
#[must_use]
pub fn in_conditions(x: u32) -> u32 {
    if scoped_range!("test", { x > 1 }) {
        scoped_range!("empty", {})
    }
    match scoped_range!("value", { x + 1 }) {
        1 => 2,
        _ => ::core::convert::identity(scoped_range!("argument", { x })),
    }
}

/// Branches for `tests/coverage.rs`.
#[gpu_range]
pub async fn pick(k: u8) -> u8 {
    if ::core::future::ready(k).await > 1 {
        10 // counted
    } else {
        20 // counted
    }
}

/// A future that gives a future.
#[gpu_range]
pub async fn submit(id: u8) -> impl Future<Output = u8> {
    ::core::future::ready(()).await;
    ::core::future::ready(id)
}

/// A lint that looks for the keyword.
#[expect(async_fn_in_trait)]
pub trait Hooks: ::core::marker::Sync {
    /// A parameter that is meant to be unused.
    #[gpu_range]
    async fn on_start(&self, _reason: u8) {}
}

/// A type whose traits clippy wants written in one way.
#[derive(PartialEq, Eq)]
pub struct Rank(u8);

#[gpu_range]
impl ::core::cmp::PartialOrd for Rank {
    fn partial_cmp(&self, other: &Self) -> ::core::option::Option<::core::cmp::Ordering> {
        ::core::option::Option::Some(::core::cmp::Ord::cmp(self, other))
    }
}

#[gpu_range]
impl ::core::cmp::Ord for Rank {
    fn cmp(&self, other: &Self) -> ::core::cmp::Ordering {
        ::core::cmp::Ord::cmp(&self.0, &other.0)
    }
}

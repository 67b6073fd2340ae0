//! Compiles and runs every code sample in the manual.
#![cfg(doctest)]

macro_rules! pages {
    ($($name:ident $path:literal)*) => { $(#[doc = include_str!(concat!("../../", $path))] mod $name {})* };
}

pages! {
    readme "README.md"
    options "docs/options.md"
    futures "docs/async.md"
    profilers "docs/profilers.md"
    recorder "docs/recorder.md"
    production "docs/production.md"
    gpu "docs/gpu.md"
    kernels "docs/kernels.md"
    testing "docs/testing.md"
    library "docs/library.md"
    architecture "docs/architecture.md"
}

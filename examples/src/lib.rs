//! Compiles and runs every code sample in the manual.
#![cfg(doctest)]

macro_rules! pages {
    ($($name:ident $path:literal)*) => { $(#[doc = include_str!(concat!("../../", $path))] mod $name {})* };
}

pages! {
    readme "README.md"
    options "docs/options.md"
    migrating "docs/migrating.md"
    production "docs/production.md"
    gpu "docs/gpu.md"
    testing "docs/testing.md"
    library "docs/library.md"
}

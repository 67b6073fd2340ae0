//! What gpu-range adds to a program: bytes, and without `std`, nothing.

use crate::outside::NewCrate;
use gpu_range_conformance::run;
use std::fs;

const BUDGET_IN_KIB: f64 = 135.0;

#[test]
fn a_stripped_release_binary_stays_within_its_budget() {
    let size = |source: &str| {
        let dependency = "gpu-range = { path = RUNTIME }\n[profile.release]\nstrip = true";
        let new = NewCrate::new("size", dependency, "main.rs", source);
        run(&mut new.cargo(&["build", "--release"]));
        fs::metadata(new.0.join("target/release/new")).unwrap().len() as f64 / 1024.0
    };
    let readme = include_str!("../../../README.md");
    let example = readme.split("```rust\n").nth(1).unwrap().split("```").next().unwrap();
    let added = size(example) - size("fn main() {}");
    assert!(added <= BUDGET_IN_KIB, "the README's example adds {added:.1} KiB");
}

/// A static library fails to build if it links `std`, which has a panic handler, or `alloc`.
#[test]
fn without_std_every_form_compiles_to_nothing_and_is_checked() {
    let source = r#"#![no_std]
        #![deny(warnings)]
        use gpu_range::{device::Stream, *};
        #[panic_handler] fn panic(_: &core::panic::PanicInfo) -> ! { loop {} }
        #[gpu_range(operations = LIBC)] unsafe extern "C" { pub safe fn abs(number: i32) -> i32; }
        #[gpu_range(fields(id), capture)] pub async fn task(id: u8) {
            future_range!("a label", start_end, parent = Parent::default(), correlation = id, async {}).await;
            for _ in item_range!("a label", fields(shape = [1, 2], some = Some(1)), 0..id) {}
        }
        #[unsafe(no_mangle)] #[gpu_range("a label {n}", batch, capture, fields(shown = ?n, text = "x"))]
        pub extern "C" fn work(n: u32) -> u32 {
            scoped_range!("a label", sync, stream = Stream::DEFAULT, payload = PAYLOAD);
            scoped_range!("a label", parent = Parent::current(), { add_fields!(n, late = ?set_filter("a label")) });
            let range: Range = start_range!("a label");
            push_range!("a label");
            (mark!("a label {}", n), counter!("a label", n), name_thread("a label"), range.end());
            with_correlation(1, || u32::from(pop_range().is_ok() && !is_recording()))
        }"#;
    let dependency = "gpu-range = { path = RUNTIME, default-features = false }\n\
        [lib]\ncrate-type = [\"staticlib\"]\n[profile.release]\npanic = \"abort\"";
    let build = |payload| {
        let new =
            NewCrate::new("no_std", dependency, "lib.rs", &source.replace("PAYLOAD", payload));
        let output = new
            .cargo(&["rustc", "--release", "--", "--emit=asm=new.s", "-Ccodegen-units=1"])
            .output();
        (String::from_utf8(output.unwrap().stderr).unwrap(), new.0.join("new.s"))
    };
    let (stderr, assembly) = build("n");
    assert!(stderr.contains("Finished"), "{stderr}");
    let assembly = fs::read_to_string(assembly).unwrap();
    let work = assembly.split("\nwork:").nth(1).unwrap().split(".Lfunc_end").next().unwrap();
    let instructions =
        work.lines().filter(|line| line.starts_with('\t') && !line.starts_with("\t."));
    assert!(instructions.count() == 2 && !assembly.contains("a label"), "{assembly}");
    assert!(build("\"text\"").0.contains("must be a number"));
}

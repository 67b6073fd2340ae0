use std::{fs, process::Command};

#[test]
fn the_body_of_an_async_fn_has_coverage_counters() {
    let mir = concat!(env!("CARGO_TARGET_TMPDIR"), "/coverage.mir");
    let built = Command::new(env!("CARGO"))
        .args(["rustc", "--quiet", "--offline", "--lib", "--", "-Cinstrument-coverage"])
        .arg(format!("--emit=mir={mir}"))
        .status();
    assert!(built.unwrap().success());

    let (mir, source) = (fs::read_to_string(mir).unwrap(), include_str!("../src/lib.rs"));
    let counted = (1..).zip(source.lines()).filter(|(_, line)| line.ends_with("// counted"));
    let has_counter = |(number, _): &(u32, &str)| {
        let start = format!("lib.rs:{number}:");
        mir.lines().any(|line| line.contains("coverage Code") && line.contains(&start))
    };
    assert_eq!(counted.filter(has_counter).count(), 2);
}

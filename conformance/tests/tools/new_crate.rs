//! gpu-range as a dependency of a new crate, outside this workspace.

use crate::outside::{NewCrate, ROOT};
use gpu_range_conformance::{run, stdout};
use std::{fs, path::Path, process::Command};

#[test]
fn a_renamed_dependency_builds_with_no_c_toolchain_and_asks_for_the_recorder() {
    let source = r#"#[ranges::gpu_range(crate = ranges)] fn main() { ranges::mark!("mark"); }"#;
    let new = NewCrate::new(
        "renamed",
        r#"ranges = { package = "gpu-range", path = RUNTIME }"#,
        "main.rs",
        source,
    );
    let tree = stdout(&mut new.cargo(&["tree", "--prefix=none"]));
    assert!(
        tree.contains("gpu-range v")
            && !tree
                .lines()
                .any(|line| ["cc ", "bindgen "].iter().any(|name| line.starts_with(name))),
        "{tree}"
    );
    run(new.cargo(&["build"]).envs([
        ("CC", "false"),
        ("CXX", "false"),
        ("LIBCLANG_PATH", "/none"),
    ]));
    let stderr =
        run(Command::new(new.0.join("target/debug/new")).env("GPU_RANGE_TRACE", "trace.json"))
            .stderr;
    let stderr = String::from_utf8(stderr).unwrap();
    assert!(
        stderr.lines().count() == 1 && stderr.contains("--features gpu-range/recorder"),
        "{stderr}"
    );
}

#[test]
fn with_off_the_machine_code_is_the_plain_twins() {
    let functions = r#"
        #[unsafe(no_mangle)] NOTE(payload = items.len(), fields(shown = ?items), batch, capture, sync)
        pub fn sum(items: &[u32], call: fn(u32) -> u32) -> u32 {
            let mut sum = 0;
            for item in items {
                SITE(scoped_range!("item {item}");)
                SITE(let range = start_range!("range");)
                sum += call(*item);
                SITE(range.end(); counter!("sum", sum); mark!();)
            }
            sum
        }
        #[unsafe(no_mangle)] NOTE()
        pub fn owned(text: String, call: fn(&str) -> Option<u8>) -> Option<u8> { Some(call(&text)? + 1) }"#;
    let assembly = |note: &str, site: &str| {
        let source = format!(
            "macro_rules! site {{ ($($code:tt)*) => {{ {site} }} }} use gpu_range::*;{functions}"
        );
        let source = source.replace("SITE(", "site!(").replace(";)\n", ";);\n");
        let lines = source.lines().map(|line| match line.split_once(" NOTE") {
            Some((before, options)) => {
                format!("{before} #[cfg_attr({note}(), gpu_range{options})]")
            }
            None => line.to_owned(),
        });
        let source = lines.collect::<Vec<_>>().join("\n");
        let new = NewCrate::new(
            "off",
            r#"gpu-range = { path = RUNTIME, features = ["off"] }"#,
            "lib.rs",
            &source,
        );
        run(&mut new.cargo(&["rustc", "--release", "--", "--emit=asm=new.s", "-Ccodegen-units=1"]));
        let assembly = fs::read_to_string(new.0.join("new.s")).unwrap();
        let is_instruction = |line: &&str| line.starts_with('\t') && !line.starts_with("\t.");
        // Symbols carry a hash of the source, and labels a count of the blocks optimised away.
        let without_symbol = |line: &str| {
            ["_ZN", "_R", ".L"]
                .iter()
                .fold(line, |line, start| line.split(start).next().unwrap())
                .to_owned()
        };
        assembly.lines().filter(is_instruction).map(without_symbol).collect::<Vec<_>>()
    };
    let plain = assembly("any", "");
    assert!(plain.len() > 40);
    assert_eq!(assembly("all", "$($code)*"), plain);
}

#[test]
fn a_panic_that_aborts_loses_nothing() {
    let source = r#"fn main() { gpu_range::scoped_range!("open"); panic!() }"#;
    let dependency = "gpu-range = { path = RUNTIME, features = [\"recorder\"] }\n[profile.dev]\npanic = \"abort\"";
    let new = NewCrate::new("abort", dependency, "main.rs", source);
    run(&mut new.cargo(&["build"]));
    let trace = new.0.join("trace.json");
    _ = fs::remove_file(&trace);
    let output = Command::new(new.0.join("target/debug/new"))
        .env("GPU_RANGE_TRACE", &trace)
        .output()
        .unwrap();
    let events: serde_json::Value = serde_json::from_slice(&fs::read(trace).unwrap()).unwrap();
    assert_eq!(
        (output.status.code(), &events.as_array().unwrap().last().unwrap()["name"]),
        (None, &"open".into())
    );
}

#[test]
fn a_panic_that_aborts_under_the_programs_own_hook_keeps_what_a_crash_would() {
    let source = r#"fn main() {
        let (is_late, path) = (std::env::args().count() > 1, std::env::var("GPU_RANGE_TRACE").unwrap());
        if is_late { gpu_range::mark!("early") }
        std::panic::set_hook(Box::new(|_| eprintln!("logged")));
        gpu_range::scoped_range!("outer");
        for _ in 0..1000 { gpu_range::scoped_range!("w", {}) }
        gpu_range::mark!("last");
        while is_late && !std::fs::read_to_string(&path).unwrap().contains("last") { std::thread::yield_now() }
        panic!()
    }"#;
    let dependency = "gpu-range = { path = RUNTIME, features = [\"recorder\"] }\n[profile.dev]\npanic = \"abort\"";
    let new = NewCrate::new("hook", dependency, "main.rs", source);
    run(&mut new.cargo(&["build"]));
    let trace = new.0.join("trace.json");
    for arguments in [&[][..], &["late"]] {
        let mut program = Command::new(new.0.join("target/debug/new"));
        let output = program.args(arguments).env("GPU_RANGE_TRACE", &trace).output().unwrap();
        assert!(output.status.code().is_none() && output.stderr.starts_with(b"logged\n"));
        let text = fs::read_to_string(&trace).unwrap();
        assert_eq!(
            text.lines()
                .filter(|line| line.contains(r#""name":"w""#) && !line.contains(r#""ph":"B""#))
                .count(),
            1000
        );
    }
}

#[test]
fn nvtx_sys_finds_a_tool_that_is_linked_in() {
    let source =
        r#"fn main() { gpu_range::mark!("linked"); println!("{:?}", gpu_range::status().nvtx); }"#;
    let new = NewCrate::new(
        "linked",
        r#"gpu-range = { path = RUNTIME, features = ["nvtx-sys"] }"#,
        "main.rs",
        source,
    );
    let (tool, log) = (new.0.join("tool.o"), new.0.join("heard"));
    let stand_in = Path::new(ROOT).join("conformance/stand-ins/nvtx_tool.c");
    run(gpu_range_conformance::compiler(&stand_in, &tool).args([
        "-c",
        "-DLINKED",
        &crate::stand_in::NVTX_INCLUDE,
    ]));
    run(&mut new.cargo(&["rustc", "--", &format!("-Clink-arg={}", tool.display())]));
    _ = fs::remove_file(&log);
    let status = stdout(Command::new(new.0.join("target/debug/new")).env("STAND_IN_LOG", &log));
    assert!(
        status.contains("a tool linked into the program")
            && fs::read_to_string(log).unwrap().ends_with("mark - linked\n")
    );
}

#[test]
fn no_feature_disturbs_type_inference() {
    let source = "fn main() { gpu_range::mark!(); assert_eq!(vec![0_i32; 0], vec![]); }";
    let dependency = r#"gpu-range = { path = RUNTIME, features = ["itt", "recorder", "tracing"] }"#;
    run(&mut NewCrate::new("inference", dependency, "main.rs", source).cargo(&["check"]));
}

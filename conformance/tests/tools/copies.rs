//! Programs that are linked in unusual ways, under AMD's and Intel's tools.

use crate::{foreign, roctx, stand_in, unitrace};
use gpu_range::{mark, scoped_range};
use gpu_range_conformance::{cargo, run, scenario, stdout};
use std::{env, fs, path::Path, process::Command};

#[test]
fn three_copies_share_one_window() {
    extern "C" fn in_third() {
        mark!("third");
    }
    extern "C" fn in_second() {
        foreign::call("./third.so", c"window", in_third as *const () as usize);
        scoped_range!("host", capture, {});
        mark!("second");
    }
    let mut scenario = scenario(|| {
        foreign::call("./second.so", c"window", in_second as *const () as usize);
        scoped_range!("paused", { _ = foreign::call("./third.so", c"work", 0) });
    });
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).join("plugin");
    run(cargo().args(["build", "-p", "gpu-range-plugin", "--target-dir"]).arg(&target));
    let plugin = target.join("debug/libgpu_range_plugin.so");
    for copy in ["second.so", "third.so"] {
        fs::copy(&plugin, scenario.path(copy)).unwrap();
    }
    let exported = stdout(Command::new("nm").args(["-Dj", "--defined-only"]).arg(plugin));
    assert_eq!(exported, "window\nwork\n");
    assert_eq!(
        stand_in::run(roctx::attach(&mut scenario)),
        "push window; push window; mark third; pop; push host; pop; mark second; pop; pause"
    );
    unitrace::attach(&mut scenario).env("UNITRACE_StartPaused", "1").env("GPU_RANGE_ROCTX", "off");
    let names = ["third", "window", "host", "second", "window"];
    assert_eq!(
        unitrace::events(&scenario),
        serde_json::json!(names.map(|name| [format!("gpu-range::{name}")]))
    );
}

#[test]
fn a_statically_linked_program_runs_and_says_why_it_has_no_tool() {
    let mut scenario = scenario(|| ());
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).join("static-vendors");
    let triple = format!("{}-unknown-linux-gnu", env::consts::ARCH);
    run(cargo()
        .args(["build", "-p", "gpu-range-plugin", "--example", "status", "--target", &triple])
        .env("CARGO_TARGET_DIR", &target)
        .env("RUSTFLAGS", "-C target-feature=+crt-static"));
    unitrace::attach(roctx::attach(&mut scenario));
    let program = Command::new(target.join(triple).join("debug/examples/status"));
    let status = stdout(&mut scenario.complete(program));
    assert_eq!(status.matches("a statically linked program").count(), 2, "{status}");
}

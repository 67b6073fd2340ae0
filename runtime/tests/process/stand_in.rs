//! Builds the tools in `stand_ins/` with rustc, and reads what they heard.

use gpu_range_conformance::{Scenario, run};
use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
    sync::LazyLock,
};

fn build(name: &str, cfg: &str) -> PathBuf {
    let file = format!("stand_in_{name}_{cfg}.so");
    // Another platform's tests cannot start this one's compiler.
    if let Some(folder) = env::var_os("GPU_RANGE_TEST_STAND_INS") {
        return Path::new(&folder).join(file);
    }
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/stand_ins/{name}.rs"));
    let library = Path::new(env!("CARGO_TARGET_TMPDIR")).join(file);
    let mut rustc = Command::new(env::var_os("RUSTC").unwrap_or("rustc".into()));
    rustc.args(["--edition=2024", "--crate-type=cdylib", "-Dwarnings", "--cfg", cfg, "-o"]);
    run(rustc.args([&library, &source]));
    library
}

pub static NVTX: LazyLock<PathBuf> = LazyLock::new(|| build("nvtx", "usual"));
pub static NVTX_WITH_NO_RELEASE: LazyLock<PathBuf> = LazyLock::new(|| build("nvtx", "no_release"));
pub static ROCTX: LazyLock<PathBuf> = LazyLock::new(|| build("roctx", "usual"));

pub fn under_nvtx(scenario: &mut Scenario) -> &mut Scenario {
    scenario.env("NVTX_INJECTION64_PATH", &*NVTX)
}

/// Runs the scenario, and gives the calls that it made, with `; ` between.
pub fn heard(scenario: &mut Scenario) -> String {
    let log = scenario.path("heard");
    fs::write(&log, "").unwrap();
    scenario.env("STAND_IN_LOG", log).run();
    scenario.read("heard").lines().collect::<Vec<_>>().join("; ")
}

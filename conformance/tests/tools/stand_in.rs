//! Builds the stand-ins in `stand-ins/`, and reads what they heard.

use gpu_range_conformance::{Scenario, nvtx_headers, shared_library};
use std::{
    fs,
    path::{Path, PathBuf},
    sync::LazyLock,
};

pub static NVTX_INCLUDE: LazyLock<String> =
    LazyLock::new(|| format!("-I{}", nvtx_headers().display()));

/// Builds `source` as `file`, where the scenario's loader will find it by that name.
pub fn build(scenario: &mut Scenario, source: &str, file: &str, macros: &[&str]) -> PathBuf {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("stand-ins").join(source);
    let (folder, log) = (scenario.path(""), scenario.path("heard"));
    scenario.env("LD_LIBRARY_PATH", folder).env("STAND_IN_LOG", log);
    let flags = macros.iter().map(|name| format!("-D{name}"));
    shared_library(
        &source,
        scenario.path(file),
        flags.chain([NVTX_INCLUDE.clone(), format!("-Wl,-soname,{file}")]),
    )
}

/// What the stand-ins have heard since this was last called, with `; ` between calls.
pub fn heard(scenario: &Scenario) -> String {
    let log = fs::read_to_string(scenario.path("heard")).unwrap_or_default();
    _ = fs::remove_file(scenario.path("heard"));
    // NVIDIA's crate is asked for this string, to learn whether it has a tool.
    log.lines().filter(|line| *line != "register - gpu-range").collect::<Vec<_>>().join("; ")
}

/// Runs the scenario, and gives what the stand-ins heard.
pub fn run(scenario: &Scenario) -> String {
    scenario.run();
    heard(scenario)
}

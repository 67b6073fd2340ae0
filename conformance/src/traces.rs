//! The programs that read the recorder's traces.

use crate::command::{cargo, stdout};
use serde_json::Value;
use std::{
    env,
    path::{Path, PathBuf},
    process::Command,
};

/// Perfetto's trace processor, about to load `trace`. `PERFETTO` names a build of its UI.
pub fn perfetto(trace: &Path) -> Command {
    let folder = env::var_os("PERFETTO").expect("PERFETTO is not set: source .ci/tools");
    let mut command = Command::new("node");
    command.arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("perfetto.js")).arg(folder).arg(trace);
    command
}

/// The rows of each query. Perfetto must have found nothing wrong with the trace.
pub fn perfetto_rows<const N: usize>(trace: &Path, queries: [&str; N]) -> [Value; N] {
    const PROBLEMS: &str = "select name, value from stats \
        where value > 0 and (severity != 'info' or name like 'flow%')";
    let output = stdout(perfetto(trace).arg(PROBLEMS).args(queries));
    let mut lines = output.lines();
    assert_eq!(lines.next(), Some("[]"));
    queries.map(|_| serde_json::from_str(lines.next().unwrap()).unwrap())
}

/// Builds the `gpu-range` command with this profile.
pub fn gpu_range_command(profile: &str) -> PathBuf {
    let mut build = cargo();
    build.args(["build", "-p", "gpu-range-cli", "--message-format=json", "--profile", profile]);
    let messages = stdout(build.current_dir(env!("CARGO_MANIFEST_DIR")));
    let program =
        |line| Some(serde_json::from_str::<Value>(line).ok()?["executable"].as_str()?.into());
    messages.lines().find_map(program).unwrap()
}

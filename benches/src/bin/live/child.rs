//! Each workload has a process of its own.

use std::{env, fs, path::Path, process::Command};

/// With a window, it records to `trace`.
pub fn command(workload: &str, window: &str, trace: &Path) -> Command {
    let mut command = Command::new(env::current_exe().unwrap());
    command.args(["--run", workload]).env("GPU_RANGE_WINDOW", window);
    command.envs((!window.is_empty()).then_some(("GPU_RANGE_TRACE", trace)));
    command
}

/// In MiB, by its name in `/proc/self/status`.
pub fn memory(name: &str) -> f64 {
    let status = fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find(|line| line.starts_with(name)).unwrap();
    line.split_whitespace().nth(1).unwrap().parse::<f64>().unwrap() / 1024.0
}

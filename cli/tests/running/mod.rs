//! Runs the command.
#![allow(dead_code, reason = "each test program uses a part")]

use serde_json::Value;
use std::{
    ffi::OsStr,
    fs,
    path::{Path, PathBuf},
    process::Command,
};
use tempfile::TempDir;

pub struct Ran {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

pub fn command(words: &str, paths: &[&dyn AsRef<OsStr>]) -> Ran {
    let mut command = Command::new(env!("CARGO_BIN_EXE_gpu-range"));
    let output = command.args(words.split(' ')).args(paths).output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|b| String::from_utf8(b).unwrap());
    Ran { code: output.status.code().unwrap(), stdout, stderr }
}

pub fn report(options: &str, path: &Path) -> Value {
    let ran = command(format!("report --json {options}").trim(), &[&path]);
    assert_eq!(ran.code, 0, "{}", ran.stderr);
    serde_json::from_str(&ran.stdout).unwrap()
}

/// These members of each item, as one line.
pub fn listed(items: &Value, members: &[&str]) -> Vec<String> {
    let line = |item: &Value| {
        let cells: Vec<_> = members.iter().map(|name| item[name].to_string()).collect();
        cells.join(" ").replace('"', "")
    };
    items.as_array().unwrap().iter().map(line).collect()
}

pub fn stored(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/traces").join(name)
}

pub fn written(folder: &TempDir, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
    let path = folder.path().join(name);
    fs::write(&path, content).unwrap();
    path
}

//! The recorder inside shared libraries, as in Python's extension modules.

use gpu_range_conformance::{cargo, run, shared_library};
use serde_json::Value;
use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
    sync::LazyLock,
};

static PLUGIN: LazyLock<PathBuf> = LazyLock::new(|| {
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).join("recording-plugin");
    let build = ["build", "-p", "gpu-range-plugin", "--features", "gpu-range/recorder"];
    run(cargo().args(build).arg("--target-dir").arg(&target));
    target.join("debug/libgpu_range_plugin.so")
});

/// Runs Python where `a.so`, `b.so` and `c.so` are copies of the plugin. Gives each trace's ranges.
fn python(folder: &Path, script: &str) -> Vec<usize> {
    for name in ["a.so", "b.so", "c.so"] {
        fs::copy(&*PLUGIN, folder.join(name)).unwrap();
    }
    let mut command = Command::new("timeout");
    command.args(["60", "python3", "-c", &format!("from ctypes import CDLL\n{script}")]);
    run(command.env("GPU_RANGE_TRACE", "trace.json").current_dir(folder));
    let ranges = |path| {
        let events: Vec<Value> = serde_json::from_slice(&fs::read(path).unwrap()).unwrap();
        events.iter().filter(|event| event["name"] == "work" && event["ph"] != "B").count()
    };
    let paths = fs::read_dir(folder).unwrap().map(|file| file.unwrap().path());
    let mut counts: Vec<_> =
        paths.filter(|path| path.extension().unwrap() == "json").map(ranges).collect();
    counts.sort();
    counts
}

#[test]
fn three_modules_in_one_python_keep_a_trace_each() {
    let script = "
for calls, name in enumerate(['./a.so', './b.so', './c.so'], 1):
    module = CDLL(name)
    for _ in range(calls): module.work()";
    assert_eq!(python(tempfile::tempdir().unwrap().path(), script), [1, 2, 3]);
}

#[test]
fn workers_of_multiprocessing_keep_their_events() {
    let script = "
import multiprocessing, os
early = CDLL('./a.so')
os.mkdir('elsewhere.d'); os.chdir('elsewhere.d')
def work(calls):
    module = early if calls < 3000 else CDLL('../b.so')
    for _ in range(calls): module.work()
for calls in [1000, 2000, 3000, 4000]:
    worker = multiprocessing.get_context('fork').Process(target=work, args=[calls])
    worker.start(); worker.join()";
    assert_eq!(python(tempfile::tempdir().unwrap().path(), script), [1000, 2000, 3000, 4000]);
}

#[test]
fn a_python_with_threads_and_its_subprocesses_are_one_run() {
    let script = r#"
import subprocess, sys, threading
threading.Thread(target=threading.Event().wait, daemon=True).start()
module = CDLL('./a.so')
for calls in [2, 3]:
    code = f"from ctypes import CDLL\nfor _ in range({calls}): CDLL('./a.so').work()"
    subprocess.run([sys.executable, '-c', code], check=True)
module.work()"#;
    let folder = tempfile::tempdir().unwrap();
    assert_eq!(python(folder.path(), script), [1, 2, 3]);
    let runs = "jq .[0].args.run *.json | sort -u | wc -l";
    assert_eq!(run(Command::new("sh").args(["-c", runs]).current_dir(&folder)).stdout, b"1\n");
}

#[test]
fn a_constructor_may_record_more_than_a_ring_holds() {
    let folder = tempfile::tempdir().unwrap();
    let source = folder.path().join("constructor.c");
    let code = "void work(void);
        __attribute__((constructor)) static void load(void) { for (int i = 0; i < 100000; i++) work(); }";
    fs::write(&source, code).unwrap();
    shared_library(&source, folder.path().join("constructor.so"), [&*PLUGIN]);
    assert_eq!(python(folder.path(), "CDLL('./constructor.so')"), [100_000]);
}

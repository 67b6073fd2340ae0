//! The `gpu-range` command, on real recordings.

use crate::{
    table::figure,
    table::median,
    workloads::{self, time},
};
use gpu_range_conformance::{gpu_range_command, perfetto, run};
use std::{
    fs,
    io::read_to_string,
    process::{Command, Stdio},
};

const OPTIONS: [&str; 10] = [
    "--tree",
    "--slowest=5",
    "--explain=step {id}",
    "--by=rank",
    "--by=thread",
    "--by=tokens",
    "--from=1ms",
    "--csv",
    "--wide",
    "--flame=flame.svg",
];

/// Runs a command that prints little. Gives that, its seconds and its peak memory in MiB.
#[allow(clippy::zombie_processes, reason = "`wait4` reaps it")]
fn measured(command: &mut Command) -> (String, f64, f64) {
    // SAFETY: zeros are a valid `rusage`.
    let (mut usage, mut status, mut text) = (unsafe { std::mem::zeroed() }, 0, String::new());
    let seconds = time(|| {
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        text = read_to_string(child.stdout.take().unwrap()).unwrap();
        // SAFETY: the process is this one's child, and both places are valid.
        unsafe { libc::wait4(child.id() as i32, &mut status, 0, &mut usage) };
    });
    assert_eq!(status, 0, "{command:?}");
    (text, seconds.as_secs_f64(), usage.ru_maxrss as f64 / 1024.0)
}

pub fn report() {
    let (folder, program) = (tempfile::tempdir().unwrap(), gpu_range_command("release"));
    let trace = folder.path().join("trace.json");
    for requests in [85_000, 850_000] {
        let at_exit = run(&mut workloads::command("server", requests, Some(&trace))).stderr;
        let runs = [(); 3].map(|()| measured(Command::new(&program).arg("report").arg(&trace)));
        let (text, _, memory) = &runs[0];
        let table = text.split("\n\n").next().unwrap();
        assert!(table.lines().count() >= 5 && String::from_utf8_lossy(&at_exit).contains(table));
        let ours = median(runs.iter().map(|(_, seconds, _)| *seconds).collect());
        let megabytes = fs::metadata(&trace).unwrap().len() / 1_000_000;
        println!(
            "report on {megabytes} MB: the rows of the table at exit, in {} s and {} MiB",
            figure(ours),
            figure(*memory)
        );
        for option in OPTIONS {
            let mut command = Command::new(&program);
            command.arg("report").arg(option).arg(&trace).current_dir(&folder);
            let (_, seconds, memory) = measured(&mut command);
            println!("  {option}: {}x as long, in {} MiB", figure(seconds / ours), figure(memory));
        }
        let (_, theirs, memory) = measured(&mut perfetto(&trace));
        let [ratio, theirs, memory] = [theirs / ours, theirs, memory].map(figure);
        println!(
            "  Perfetto, as wasm under Node, loads it in {theirs} s and {memory} MiB: {ratio}x"
        );
    }
}

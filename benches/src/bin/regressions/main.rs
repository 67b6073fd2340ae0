//! Tries `gpu-range diff` on real recordings. `benches/regressions` builds and starts it.

mod workload;

use gpu_range_conformance::{cargo, gpu_range_command, run};
use std::{
    env, fs,
    os::unix::process::CommandExt,
    path::Path,
    process::{Command, ExitCode, Stdio},
    thread,
    time::Duration,
};
use workload::PLANTED;

const PAIRS: usize = 20;

fn main() -> ExitCode {
    let words: Vec<_> = env::args().skip(1).map(|word| word.to_lowercase()).collect();
    if let [flag, side] = &words[..]
        && flag == "--run"
    {
        workload::run(side == "planted");
        return ExitCode::SUCCESS;
    }
    if let Some(word) = words.iter().find(|word| !["quiet", "busy"].contains(&word.as_str())) {
        eprintln!("no part is called {word}: choose from quiet, busy");
        return ExitCode::from(2);
    }
    let is_wanted = |part| words.is_empty() || words.iter().any(|word| word == part);
    let (program, mut is_right) = (gpu_range_command("release"), true);
    if is_wanted("quiet") {
        println!("One run a side, on a quiet machine:");
        let (passed, caught) = trial(&program, 1);
        is_right &= passed == PAIRS && caught == [PAIRS; PLANTED.len()];
    }
    if is_wanted("busy") {
        println!("Five runs a side, beside a build:");
        // What such a machine hides is undecided, which is no wrong verdict.
        is_right &= beside_a_build(|| trial(&program, 5)).0 == PAIRS;
    }
    if is_right { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// Gives how many unchanged pairs pass, and how often each planted row fails.
fn trial(program: &Path, runs: usize) -> (usize, [usize; PLANTED.len()]) {
    let (mut passed, mut caught) = (0, [0; PLANTED.len()]);
    for _ in 0..PAIRS {
        let folder = tempfile::tempdir().unwrap();
        for side in ["old", "same", "planted"] {
            fs::create_dir(folder.path().join(side)).unwrap();
        }
        for index in 0..runs {
            for side in ["old", "same", "planted"] {
                let trace = folder.path().join(format!("{side}/{index}.json"));
                let mut workload = Command::new(env::current_exe().unwrap());
                run(workload.args(["--run", side]).env("GPU_RANGE_TRACE", trace));
            }
        }
        let diff = |new| {
            let mut diff = Command::new(program);
            diff.args(["diff", "--fail-above", "10%", "old", new]).current_dir(&folder);
            let output = diff.output().unwrap();
            (output.status.code(), String::from_utf8(output.stdout).unwrap())
        };
        match diff("same") {
            (Some(0), _) => passed += 1,
            (_, text) => println!("An unchanged pair fails:\n{text}"),
        }
        let (code, text) = diff("planted");
        let worse = text.split("\n\n").find(|part| part.starts_with("Worse")).unwrap_or("");
        for (count, row) in caught.iter_mut().zip(PLANTED) {
            *count += usize::from(code == Some(1) && worse.contains(&format!("\n{row} ")));
        }
    }
    println!("  {passed} of {PAIRS} unchanged pairs pass");
    for (count, row) in caught.iter().zip(PLANTED) {
        println!("  {count} of {PAIRS} fail on `{row}`");
    }
    (passed, caught)
}

/// Builds the command from nothing, over and over, until `work` is done.
fn beside_a_build<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    thread::scope(|scope| {
        let work = scope.spawn(work);
        while !work.is_finished() {
            let (target, mut build) = (tempfile::tempdir().unwrap(), cargo());
            build.args(["build", "--release", "-p", "gpu-range-cli", "--target-dir"]);
            build.arg(target.path()).current_dir(env!("CARGO_MANIFEST_DIR"));
            let mut build = build.stderr(Stdio::null()).process_group(0).spawn().unwrap();
            while build.try_wait().unwrap().is_none() {
                if work.is_finished() {
                    // SAFETY: the group is that of a child which has not been reaped.
                    unsafe { libc::killpg(build.id() as i32, libc::SIGKILL) };
                    return build.wait().map(|_| work.join().unwrap()).unwrap();
                }
                thread::sleep(Duration::from_millis(100));
            }
            assert!(build.wait().unwrap().success(), "the build failed");
        }
        work.join().unwrap()
    })
}

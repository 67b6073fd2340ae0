//! Every process of a run keeps its events, and a new run replaces the old.

use crate::{names, traced};
use gpu_range::{mark, scoped_range};
use gpu_range_conformance::{Scenario, scenario};
use std::{
    env, fs,
    os::unix::process::CommandExt,
    process::{Command, Stdio},
};

/// The names in each trace of the scenario's folder, sorted.
pub fn traces(scenario: &Scenario) -> Vec<String> {
    let paths = fs::read_dir(scenario.path("")).unwrap().map(|file| file.unwrap().path());
    let mut traces: Vec<_> = paths
        .filter(|path| path.extension().is_some_and(|last| last == "json"))
        .map(|path| names(&fs::read_to_string(path).unwrap()))
        .collect();
    traces.sort();
    traces
}

/// The scenario's program, to be started by itself.
fn again(role: &str) -> Command {
    let mut command = Command::new(env::current_exe().unwrap());
    command.args(env::args().skip(1)).env("ROLE", role);
    command
}

/// A launcher with no recorder, in whose script `"$0" "$@"` starts the scenario's program.
fn shell(script: &str) -> Command {
    let mut command = Command::new("sh");
    command.args(["-ec", script]);
    command
}

/// Runs `work` in a forked child that ends in `_exit`, as a worker of Python's does.
fn in_fork(work: impl FnOnce()) {
    // SAFETY: the child only annotates and exits.
    unsafe {
        if libc::fork() == 0 {
            work();
            libc::_exit(0);
        }
        libc::wait(std::ptr::null_mut());
    }
}

#[test]
fn children_never_overwrite_the_trace() {
    let mut scenario = scenario(|| {
        if let Ok(name) = env::var("ROLE") {
            // The late child gets here only once its parent has exited.
            std::io::read_to_string(std::io::stdin()).unwrap();
            return mark!("{name}");
        }
        let start = |name| again(name).stdin(Stdio::piped()).spawn().unwrap();
        start("before").wait().unwrap();
        mark!("parent");
        start("early").wait().unwrap();
        in_fork(|| scoped_range!("forked", {}));
        std::mem::forget(start("late"));
    });
    traced(&mut scenario).run();
    assert_eq!(traces(&scenario), ["before", "early", "forked", "late", "parent"]);
    assert_eq!(names(&scenario.read("trace.json")), "parent");
}

#[test]
fn a_launchers_programs_keep_their_traces_and_a_new_run_replaces_them() {
    let mut scenario = scenario(|| mark!("{}", env::var("ROLE").unwrap()));
    let script = r#"ROLE=a "$0" "$@"; ROLE=b "$0" "$@"; ROLE=c "$0" "$@""#;
    traced(&mut scenario).run_under(shell(script));
    assert_eq!(traces(&scenario), ["a", "b", "c"]);
    for role in ["d", "e"] {
        scenario.env("ROLE", role).run();
        assert_eq!(names(&scenario.read("trace.json")), role);
    }
}

#[test]
fn ranks_keep_their_traces_though_their_launcher_lacks_the_variable() {
    let mut scenario = scenario(|| mark!("{}", env::var("SLURM_PROCID").unwrap()));
    for rank in ["0", "1", "2", "0"] {
        traced(&mut scenario).env("SLURM_PROCID", rank).run();
    }
    assert_eq!(traces(&scenario), ["0", "1", "2"]);
}

#[test]
fn a_parent_that_never_records_leaves_no_old_trace_under_its_name() {
    let mut scenario = scenario(|| match env::var("ROLE") {
        Ok(role) if role == "launcher" => assert!(again("child").status().unwrap().success()),
        role => mark!("{}", role.unwrap()),
    });
    traced(&mut scenario).env("ROLE", "old").run();
    scenario.env("ROLE", "launcher").run();
    assert_eq!(traces(&scenario), ["", "child"]);
}

#[test]
fn each_exec_gets_a_file_and_keeps_its_ranges() {
    let mut scenario = scenario(|| {
        let round: u32 = env::var("ROLE").map_or(0, |round| round.parse().unwrap());
        scoped_range!("round {round}", {});
        if round < 3 {
            panic!("{}", again(&(round + 1).to_string()).exec());
        }
    });
    traced(&mut scenario).run();
    assert_eq!(traces(&scenario), ["round 0", "round 1", "round 2", "round 3"]);
}

#[test]
fn forked_workers_keep_every_event_though_their_parent_never_records() {
    let mut scenario = scenario(|| {
        in_fork(|| (0..30_000).for_each(|_| scoped_range!("a", {})));
        in_fork(|| {
            mark!("b");
            in_fork(|| mark!("c"));
        });
    });
    traced(&mut scenario).run();
    assert_eq!(traces(&scenario), [&["a"; 30_000].join(" "), "b", "c"]);
}

#[test]
fn a_forked_child_makes_no_system_call_for_a_range() {
    let writes = || {
        let counts = fs::read_to_string("/proc/self/io").unwrap();
        counts.lines().find_map(|line| line.strip_prefix("syscw: ")?.parse::<u32>().ok()).unwrap()
    };
    let mut scenario = scenario(|| {
        mark!("parent");
        in_fork(|| {
            (0..50_000).for_each(|_| scoped_range!("request", {}));
            fs::write("writes", writes().to_string()).unwrap();
        });
    });
    traced(&mut scenario).run();
    assert!(scenario.read("writes").parse::<u32>().unwrap() < 500);
}

#[test]
fn a_relative_path_does_not_follow_a_change_of_folder() {
    let mut scenario = scenario(|| {
        if let Ok(role) = env::var("ROLE") {
            return mark!("{role}");
        }
        env::set_current_dir("sub").unwrap();
        mark!("parent");
        again("child").current_dir("deeper").status().unwrap();
        in_fork(|| mark!("forked"));
    });
    fs::create_dir_all(scenario.path("sub/deeper")).unwrap();
    let stderr = traced(&mut scenario).run().stderr;
    assert_eq!(traces(&scenario), ["child", "forked", "parent"]);
    let path = scenario.path("trace.json").canonicalize().unwrap();
    assert!(stderr.contains(&format!("The trace is in {}.", path.display())), "{stderr}");

    scenario.env("ROLE", "launched").run_under(shell(r#"(cd sub; "$0" "$@"); true"#));
    assert_eq!(names(&scenario.read("trace.json")), "launched");
}

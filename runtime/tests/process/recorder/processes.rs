//! Every process of a run keeps its events, and a new run replaces the old.

use crate::{events, names, traced};
use gpu_range::{mark, scoped_range};
use gpu_range_conformance::{Scenario, scenario};
use serde_json::Value;
use std::{
    collections::HashSet,
    env, fs,
    io::{self, BufRead, BufReader},
    os::unix::process::CommandExt,
    path::PathBuf,
    process::{Child, Command, Stdio},
};

/// Takes the place of libc's, to play a file system that has no locks.
#[unsafe(no_mangle)]
extern "C" fn flock(descriptor: i32, operation: i32) -> i32 {
    // SAFETY: these are the real call, and the calling thread's own `errno`.
    unsafe {
        if env::var_os("NO_LOCKS").is_none() {
            return libc::syscall(libc::SYS_flock, descriptor, operation) as i32;
        }
        *libc::__errno_location() = libc::ENOSYS;
    }
    -1
}

fn texts_in(folder: PathBuf) -> impl Iterator<Item = String> {
    let paths = fs::read_dir(folder).unwrap().map(|file| file.unwrap().path());
    let traces = paths.filter(|path| path.extension().is_some_and(|last| last == "json"));
    traces.map(|path| fs::read_to_string(path).unwrap())
}

fn traces_in(folder: PathBuf) -> Vec<String> {
    let mut traces: Vec<_> = texts_in(folder).map(|text| names(&text)).collect();
    traces.sort();
    traces
}

/// The names in each trace of the scenario's folder, sorted.
pub fn traces(scenario: &Scenario) -> Vec<String> {
    traces_in(scenario.path(""))
}

/// How many different values the traces' headers have for `member`.
fn distinct(folder: PathBuf, member: &str) -> usize {
    let value = |text: String| events(&text)[0]["args"].get(member).unwrap().clone();
    texts_in(folder).map(value).collect::<HashSet<Value>>().len()
}

/// Says that the program has got this far, and waits for its stdin to close.
fn pause() {
    println!("paused");
    io::read_to_string(io::stdin()).unwrap();
}

/// Starts a program, and waits for its `pause`.
fn paused(mut command: Command) -> Child {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.as_mut().unwrap()).lines();
    assert!(lines.any(|line| line.unwrap().ends_with("paused")));
    child
}

fn role() -> String {
    env::var("ROLE").unwrap()
}

/// The scenario's program, to be started by itself.
fn again(role: &str) -> Command {
    let mut command = gpu_range_conformance::this_program();
    command.args(env::args().skip(1)).env("ROLE", role);
    command
}

/// A launcher with no recorder, in whose script `"$0" "$@"` starts the scenario's program.
fn shell(script: &str) -> Command {
    let mut command = Command::new("sh");
    command.args(["-ec", &script.replace(r#""$0""#, r#"$GPU_RANGE_TEST_RUNNER "$0""#)]);
    command
}

/// Runs `work` in a forked child that ends in `_exit`, as a worker of Python's does.
pub fn in_fork(work: impl FnOnce()) {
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
            io::read_to_string(io::stdin()).unwrap();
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
    assert_eq!(distinct(scenario.path(""), "run"), 1);
    scenario.run();
    assert_eq!(distinct(scenario.path(""), "run"), 2);
}

#[test]
fn children_with_an_environment_of_their_own_are_still_of_the_run() {
    let mut scenario = scenario(|| {
        if let Ok(name) = env::var("ROLE") {
            return mark!("{name}");
        }
        for name in ["a", "b"] {
            assert!(again(name).env_remove("GPU_RANGE_RUN").status().unwrap().success());
        }
        mark!("parent");
    });
    traced(&mut scenario).run();
    assert_eq!(traces(&scenario), ["a", "b", "parent"]);
    assert_eq!(names(&scenario.read("trace.json")), "parent");
    assert_eq!(distinct(scenario.path(""), "run"), 1);
}

#[test]
fn a_child_with_another_setting_is_a_run_of_its_own() {
    let mut scenario = scenario(|| {
        if let Ok(name) = env::var("ROLE") {
            return mark!("{name}");
        }
        for name in ["old", "new"] {
            assert!(again(name).env("GPU_RANGE_TRACE", "t.json").status().unwrap().success());
        }
    });
    fs::create_dir(scenario.path("sub")).unwrap();
    scenario.env("GPU_RANGE_TRACE", "sub/t.json").run();
    assert_eq!(traces(&scenario), ["new"]);
}

#[test]
fn each_program_of_a_script_replaces_the_one_before() {
    let mut scenario = scenario(|| mark!("{}", role()));
    let script = r#"ROLE=old "$0" "$@"; cp trace.json old.json; ROLE=new "$0" "$@""#;
    traced(&mut scenario).run_under(shell(script));
    assert_eq!(traces(&scenario), ["new", "old"]);
    assert_eq!(names(&scenario.read("trace.json")), "new");
    assert_eq!(distinct(scenario.path(""), "run"), 2);
}

#[test]
fn a_child_that_lingers_does_not_keep_the_name() {
    let mut scenario = scenario(|| {
        mark!("{}", role());
        if role() == "old" {
            std::mem::forget(Command::new("cat").spawn().unwrap());
            // SAFETY: the child only waits and exits.
            unsafe {
                if libc::fork() == 0 {
                    libc::read(0, [0_u8].as_mut_ptr().cast(), 1);
                    libc::_exit(0);
                }
            }
        }
    });
    let mut old = traced(&mut scenario).env("ROLE", "old").command();
    let mut old =
        old.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    let _keeps_the_children = old.stdin.take();
    old.wait().unwrap();
    scenario.env("ROLE", "new").run();
    assert_eq!(traces(&scenario), ["new"]);
}

#[test]
fn a_killed_run_is_replaced() {
    let mut scenario = scenario(|| {
        mark!("{}", role());
        pause();
    });
    let mut old = paused(traced(&mut scenario).env("ROLE", "old").command());
    old.kill().and_then(|()| old.wait()).unwrap();
    scenario.env("ROLE", "new").run();
    assert_eq!(traces(&scenario), ["new"]);
}

#[test]
fn a_run_that_records_nothing_leaves_no_old_trace_and_no_new_file() {
    let mut scenario = scenario(|| match &*role() {
        "quiet" => {}
        "launcher" => assert!(again("child").status().unwrap().success()),
        role => mark!("{role}"),
    });
    traced(&mut scenario).env("ROLE", "quiet").run();
    assert_eq!(traces(&scenario), [""; 0]);
    for (role, expected) in [("quiet", &[""][..]), ("launcher", &["", "child"])] {
        scenario.env("ROLE", "old").run();
        scenario.env("ROLE", role).run();
        assert_eq!(traces(&scenario), expected);
    }
}

#[test]
fn a_program_may_clear_its_folder_before_it_records() {
    let mut scenario = scenario(|| {
        _ = fs::remove_dir_all("out");
        fs::create_dir("out").unwrap();
        mark!("{}", role());
    });
    for role in ["old", "new"] {
        scenario.env("GPU_RANGE_TRACE", "out/trace.json").env("ROLE", role).run();
        assert_eq!(names(&scenario.read("out/trace.json")), role);
    }
}

#[test]
fn programs_that_overlap_keep_their_traces_with_or_without_locks() {
    let mut scenario = scenario(|| {
        if role() != "late" {
            mark!("{}", role());
        }
        pause();
        mark!("{} again", role());
    });
    for variable in ["LOCKS", "NO_LOCKS"] {
        for first in ["early", "late"] {
            let folder = scenario.path(&format!("{variable}-{first}"));
            fs::create_dir(&folder).unwrap();
            scenario.env(variable, "1").env("GPU_RANGE_TRACE", folder.join("trace.json"));
            let mut command = scenario.env("ROLE", first).command();
            command.stderr(Stdio::piped());
            let running = paused(command);
            scenario.env("ROLE", "other").run();
            let stderr = String::from_utf8(running.wait_with_output().unwrap().stderr).unwrap();
            let own = if first == "late" { "late again" } else { "early early again" };
            assert_eq!(traces_in(folder), [own, "other other again"]);
            let (_, path) = stderr.rsplit_once("The trace is in ").unwrap();
            assert_eq!(names(&scenario.read(path.split_once(". Open").unwrap().0)), own);
        }
    }
}

#[test]
fn ranks_that_start_together_keep_their_traces_with_no_locks() {
    let mut scenario = scenario(|| mark!("{:0>2}", env::var("RANK").unwrap()));
    let script = r#"for n in $(seq 0 15); do RANK=$n "$0" "$@" & done; wait"#;
    traced(&mut scenario).env("NO_LOCKS", "1").run_under(shell(script));
    assert_eq!(traces(&scenario), Vec::from_iter((0..16).map(|rank| format!("{rank:02}"))));
    assert_eq!(distinct(scenario.path(""), "launcher"), 1);
}

#[test]
fn ranks_keep_their_traces_in_any_order_and_rank_0_has_the_name() {
    let mut scenario = scenario(|| mark!("{}", role()));
    let mut job = |name, ranks: &[&str]| {
        for rank in ranks {
            traced(&mut scenario).env("SLURM_PROCID", rank).env("ROLE", format!("{name}{rank}"));
            // Each has another parent.
            scenario.run_under(shell(r#""$0" "$@"; true"#));
        }
        (traces(&scenario).join(" "), names(&scenario.read("trace.json")))
    };
    assert_eq!(job("a", &["2", "0", "1"]), ("a0 a1 a2".into(), "a0".into()));
    assert_eq!(job("b", &["1", "0"]), ("a1 a2 b0 b1".into(), "b0".into()));
}

#[test]
fn ranks_under_a_wrapper_each_know_their_launcher() {
    let mut scenario = scenario(|| mark!("step"));
    for (folder, variables) in [
        ("slurm/", "SLURM_JOB_ID=7 SLURM_STEP_ID=0"),
        ("mpi/", "PMIX_NAMESPACE=prterun-a-7@1"),
        ("torch/", "MASTER_ADDR=a MASTER_PORT=7"),
    ] {
        for rank in ["0", "1"] {
            scenario.env("GPU_RANGE_TRACE", folder).env("RANK", rank);
            scenario.run_under(shell(&format!(r#"{variables} "$0" "$@"; true"#)));
        }
        assert_eq!(distinct(scenario.path(folder), "launcher"), 1);
        assert_eq!(distinct(scenario.path(folder), "rank"), 2);
    }
}

#[test]
fn a_link_leads_to_the_newest_run() {
    let mut scenario = scenario(|| mark!("{}", role()));
    std::os::unix::fs::symlink("target", scenario.path("trace.json")).unwrap();
    for role in ["old", "new"] {
        traced(&mut scenario).env("ROLE", role).run();
        assert_eq!(names(&scenario.read("target")), role);
    }
}

#[test]
fn a_rank_with_a_name_of_its_own_replaces_it() {
    let mut scenario = scenario(|| mark!("{}", role()));
    for role in ["old", "new"] {
        traced(&mut scenario).env("RANK", "3").env("ROLE", role).run();
        assert_eq!(traces(&scenario), [role]);
    }
}

#[test]
fn equal_process_ids_replace_nothing() {
    // As in containers, each has the same id and knows nothing of the others.
    let mut scenario = scenario(|| {
        let round: u32 = role().parse().unwrap();
        mark!("{round}");
        if round < 2 {
            let (role, variable) = ((round + 1).to_string(), env::var("COUNTED").unwrap());
            panic!("{}", again(&role).env(variable, role).env_remove("GPU_RANGE_RUN").exec());
        }
    });
    for (folder, name, variable) in
        [("a", "t.json", "RANK"), ("b", "t%p.json", "RANK"), ("c", "t%p.json", "N"), ("d", "", "N")]
    {
        fs::create_dir(scenario.path(folder)).unwrap();
        let mut command = scenario.env("ROLE", "0").env("COUNTED", variable).command();
        command.env("GPU_RANGE_TRACE", format!("{folder}/{name}")).env(variable, "0");
        gpu_range_conformance::run(&mut command);
        assert_eq!(traces_in(scenario.path(folder)), ["0", "1", "2"]);
        assert_eq!(distinct(scenario.path(folder), "run"), 3);
    }
}

#[test]
fn a_folder_gives_each_process_a_new_file() {
    let mut scenario = scenario(|| {
        mark!("{}", role());
        in_fork(|| mark!("forked"));
    });
    for (setting, role) in [("new/runs/", "a"), ("new/runs", "b")] {
        scenario.env("GPU_RANGE_TRACE", setting).env("ROLE", role).run();
    }
    assert_eq!(traces_in(scenario.path("new/runs")), ["a", "b", "forked", "forked"]);
    assert_eq!(distinct(scenario.path("new/runs"), "run"), 2);
}

#[test]
fn a_wrapper_that_records_nothing_hands_the_name_on() {
    let mut scenario = scenario(|| match env::var("ROLE") {
        Ok(role) => mark!("{role}"),
        Err(_) => panic!("{}", again("wrapped").exec()),
    });
    traced(&mut scenario).run();
    assert_eq!(traces(&scenario), ["wrapped"]);
    assert_eq!(names(&scenario.read("trace.json")), "wrapped");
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
fn processes_that_share_a_pipe_tear_no_event() {
    let mut scenario = scenario(|| (0..20_000).for_each(|_| scoped_range!("range", {})));
    let script = r#"("$0" "$@" & "$0" "$@" & "$0" "$@"; wait) 2>/dev/null 3>&1 >&4 | cat >piped"#;
    scenario.env("GPU_RANGE_TRACE", "/dev/fd/3").run_under(shell(&format!("exec 4>&1; {script}")));
    let piped = scenario.read("piped");
    let events = piped.lines().map(|line| line.trim_matches(['[', ']', ',']));
    let events = events.filter(|line| !line.is_empty()).map(|line| line.parse::<Value>().unwrap());
    assert_eq!(
        events.filter(|event| event["name"] == "range" && event["ph"] != "B").count(),
        60_000
    );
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
}

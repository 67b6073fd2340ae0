//! The command, on stored traces of each version and on fresh ones.
//!
//! The traces in `traces/` come from one program, which makes every kind of event of its version.
//! Each `.txt` is the table that it printed at exit.

mod running;

use gpu_range::{Attributes, gpu_range, scoped_range, start_range, with_correlation};
use gpu_range_conformance::scenario;
use proptest::{prelude::*, test_runner::RngSeed};
use running::{command, listed, report, stored, written};
use serde_json::{Value, json};
use std::{
    fs,
    process::{Command, Stdio},
    thread,
    time::Duration,
};
use tempfile::TempDir;

#[test]
fn each_version_gives_the_table_that_it_printed_at_exit() {
    // Counters and marks follow it, after an empty line.
    let table = |version| {
        let text = command("report", &[&stored(&format!("version-{version}.json"))]).stdout;
        format!("{}\n", text.split("\n\n").next().unwrap().trim_end())
    };
    let printed = |version| fs::read_to_string(stored(&format!("version-{version}.txt"))).unwrap();
    assert_eq!([table(2), table(3)], [printed(2), printed(3)]);
    // Version 1 holds no templates, and rounded a percentile that is also the maximum.
    let without_percentiles = |table: String| -> Vec<String> {
        let line = |line: &str| {
            let cells: Vec<_> = line.split_whitespace().collect();
            [&cells[..4], &cells[6..]].concat().join(" ")
        };
        table.lines().map(line).collect()
    };
    assert_eq!(
        without_percentiles(table(1)),
        without_percentiles(printed(1).replace("{:?}", "\"bert\""))
    );
}

#[test]
fn each_version_gives_the_tree_of_a_killed_process() {
    for version in 1..=3 {
        let report = report("--tree", &stored(&format!("version-{version}-killed.json")));
        let mut tree =
            listed(&report["tree"], &["depth", "label", "domain", "kind", "calls", "open"]);
        // Version 1 has the first by its text, and only version 3 has the others.
        tree.retain(|line| !["load", "walk", "warm-up"].iter().any(|label| line.contains(label)));
        tree.sort();
        let expected = "0 reply null push_pop 1 0, 0 request null start_end 1 0, \
            0 serve server push_pop 0 1, 0 unfinished null start_end 0 1, 1 abs null push_pop 1 0, \
            1 handle null push_pop 1 0, 1 kernel null push_pop 1 0, 1 named null push_pop 1 0, \
            1 step null push_pop 3 0, 1 stuck null push_pop 0 1, 1 wait null push_pop 1 0, \
            2 gemm model push_pop 3 0";
        assert_eq!(tree.join(", "), expected);
        let branches = report["tree"].as_array().unwrap();
        let time = |branch: &Value, name| branch[name].as_u64().unwrap();
        let inside = branches.iter().filter(|b| b["depth"] == 1).map(|b| time(b, "total_ns"));
        let serve = branches.iter().find(|branch| branch["label"] == "serve").unwrap();
        assert_eq!(time(serve, "self_ns") + inside.sum::<u64>(), time(serve, "total_ns"));
    }
}

#[test]
fn a_fresh_trace_gives_the_table_at_exit_and_its_slowest_request() {
    #[gpu_range]
    fn recurse(depth: u32) {
        (0..depth).for_each(recurse);
    }
    let mut scenario = scenario(|| {
        let work = |id: u64| {
            let _request = start_range!("request");
            scoped_range!("request");
            (0..2000).for_each(|step| scoped_range!("step {step}", domain = "a,b", { recurse(2) }));
            drop(Attributes::new(format!("\"name\"\n{}", id % 2)).category("c").scoped());
            thread::sleep(Duration::from_millis(if id == u64::MAX { 700 } else { 0 }));
        };
        thread::scope(|scope| {
            for id in [1, 2, u64::MAX] {
                scope.spawn(move || with_correlation(id, || work(id)));
            }
        });
    });
    let at_exit = scenario.env("GPU_RANGE_TRACE", "trace.json").run().stderr;
    let path = scenario.path("trace.json");
    assert_eq!(command("report", &[&path]).stdout, at_exit.split("The trace").next().unwrap());

    let slowest = report("--slowest 2 --label Request", &path);
    let id = u64::MAX;
    assert_eq!(
        listed(&slowest["slowest"], &["kind", "correlation"]),
        [format!("start_end {id}"), format!("push_pop {id}")]
    );
    assert!(command("report --slowest 1", &[&path]).stdout.ends_with(&format!("{id}  request\n")));
    assert!(command("report --tree", &[&path]).stdout.contains("      recurse\n"));
    assert_eq!(command("report --slowest 1 --label typo", &[&path]).code, 2);

    let own = report("--correlation 2", &path);
    let own = listed(&own["slowest"], &["name", "correlation"]);
    assert_eq!(own[..3], ["request 2", "request 2", "step 0 2"]);
    assert!(own.len() == 10_000 && own.iter().all(|range| range.ends_with(" 2")));
    assert!(command("report --correlation 2", &[&path]).stderr.contains("only the 10000 longest"));
    assert_eq!(command("report --correlation 3", &[&path]).code, 2);
}

#[test]
fn a_hang_shows_its_age_in_a_running_and_a_killed_trace() {
    let mut scenario = scenario(|| {
        scoped_range!("load", {});
        scoped_range!("step");
        scoped_range!("allreduce");
        thread::sleep(Duration::from_secs(600));
    });
    let path = scenario.path("trace.json");
    let mut program = scenario.env("GPU_RANGE_TRACE", &path).command();
    let mut child = program.stdout(Stdio::null()).spawn().unwrap();
    let age = || {
        let report: Value =
            serde_json::from_str(&command("report --json", &[&path]).stdout).ok()?;
        report["rows"][1]["open_ns"].as_u64()
    };
    while age() < Some(600_000_000) {
        assert!(child.try_wait().unwrap().is_none());
        thread::sleep(Duration::from_millis(100));
    }
    child.kill().unwrap();
    child.wait().unwrap();
    let report = report("--slowest 2", &path);
    assert_eq!(
        listed(&report["rows"], &["label", "calls", "open"]).join(", "),
        "step 0 1, allreduce 0 1, load 1 0"
    );
    assert_eq!(report["rows"][1]["self_ns"], report["rows"][1]["open_ns"]);
    assert_eq!(listed(&report["slowest"], &["label", "open"]), ["step true", "allreduce true"]);
    assert!(command("report", &[&path]).stdout.contains("not among the calls: allreduce for "));
    assert!(command("report --slowest 1", &[&path]).stdout.contains(" still open "));
}

#[test]
fn older_versions_count_recursion_once_and_give_an_open_range_only_what_is_known() {
    let header = r#"{"pid":1,"ph":"M","name":"gpu_range","args":{"version":2,"origin_ns":"0","host":"h"}},
        {"pid":1,"ph":"M","name":"gpu_range_row","args":{"id":0,"label":"main","kind":"push_pop"}},
        {"pid":1,"ph":"M","name":"gpu_range_row","args":{"id":1,"label":"rec","kind":"push_pop"}},
        {"pid":1,"ph":"M","name":"gpu_range_node","args":{"id":1,"parent":0,"row":0}},
        {"pid":1,"ph":"M","name":"gpu_range_node","args":{"id":2,"parent":1,"row":1}},
        {"pid":1,"ph":"M","name":"gpu_range_node","args":{"id":3,"parent":2,"row":1}},"#;
    let events = [
        (r#""ph":"B","ts":0,"name":"main""#, r#","node":1"#),
        (r#""ph":"X","ts":2,"dur":5,"name":"rec""#, r#","node":3"#),
        (r#""ph":"X","ts":1,"dur":7,"name":"rec""#, r#","node":2,"nested":5"#),
        (r#""ph":"i","ts":20,"name":"mark""#, ""),
    ];
    let folder = TempDir::new().unwrap();
    for header in ["", header] {
        let line = |(event, place)| {
            format!(r#"{{"pid":1,"tid":1,{event}{}}}"#, if header.is_empty() { "" } else { place })
        };
        let path = written(
            &folder,
            "old.json",
            format!("[\n{header}\n{}\n]", events.map(line).join(",\n")),
        );
        assert_eq!(
            listed(&report("", &path)["rows"], &["label", "total_ns", "self_ns", "unseen_ns"]),
            ["main 20000 1000 12000", "rec 7000 7000 0"]
        );
    }
}

#[test]
fn long_labels_that_differ_are_printed_so() {
    let stem = "base_model.model.language_model.model.layers.10.self_attn.lora_A.";
    let events = [(0, "q_proj"), (2, "k_proj")]
        .map(|(time, end)| json!({ "pid": 1, "ph": "X", "ts": time, "dur": 1, "name": format!("{stem}{end}") }));
    let folder = TempDir::new().unwrap();
    let path = written(&folder, "long.json", format!("[\n{},\n{}\n]", events[0], events[1]));
    let reports =
        ["report", "report --tree", "report --slowest 2"].map(|words| command(words, &[&path]));
    for ran in reports.into_iter().chain([command("diff", &[&path, &path])]) {
        assert!(
            ran.stdout.contains("A.q_proj") && ran.stdout.contains("A.k_proj"),
            "{}",
            ran.stdout
        );
    }
}

#[test]
fn a_file_that_is_no_trace_is_named_with_its_line() {
    let (folder, event) = (TempDir::new().unwrap(), r#"{"pid":1,"ph":"X","name":"a"}"#);
    let newer = r#"{"pid":1,"ph":"M","name":"gpu_range","args":{"version":1000}}"#;
    for (content, line, why) in [
        ("\n\x1b[2J notes\n".to_owned(), 2, "does not start with `[`"),
        ("[1, 2]".into(), 1, "not a trace"),
        (format!("[\n{event},\n{{\"pid\":1,\n{event}\n]"), 3, "not a trace"),
        (format!("[\n{event},\n{{\"size\":1}},\n{event}\n]"), 3, "missing field"),
        (format!("[\n{newer}\n]"), 2, "needs a newer gpu-range"),
        (format!("[{{\"name\":\"{}", "a".repeat(40 << 20)), 1, "over 16 MiB"),
        (r#"{"rows":[1],"size":2}"#.into(), 1, "no `traceEvents`"),
        (format!("[{event},{{\"pid\":oops}},{event}]"), 1, "not a trace"),
    ] {
        let ran = command("report", &[&written(&folder, "bad.json", content)]);
        let is_named = ran.stderr.contains(&format!("bad.json:{line}: "));
        assert!(ran.code == 2 && is_named && ran.stderr.contains(why), "{}", ran.stderr);
    }
    let torn = written(&folder, "torn.json", format!("[\n{event},\n{event},\n  d\":1}}   \n]\n"));
    assert_eq!(report("", &torn)["rows"][0]["calls"], 2);
    assert!(command("report", &[&"missing.json"]).stderr.contains("cannot read missing.json"));
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(14), cases: 48, failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn a_trace_that_is_cut_anywhere_gives_its_table(version in 1..=3, cut in any::<prop::sample::Index>()) {
        let whole = fs::read_to_string(stored(&format!("version-{version}.json")))?.replace("gemm", "Σé😀");
        let (folder, kept) = (TempDir::new()?, &whole.as_bytes()[..=cut.index(whole.len())]);
        let ran = command("report --json", &[&written(&folder, "cut.json", kept)]);
        let text = String::from_utf8_lossy(kept);
        let last = text.rsplit('\n').next().unwrap().trim_end_matches(',');
        let is_cut = last.starts_with('{') && serde_json::from_str::<Value>(last).is_err();
        let message = format!("cut.json:{}: the trace is cut", text.lines().count());
        prop_assert_eq!((ran.code, ran.stderr.contains(&message)), (0, is_cut), "{}", ran.stderr);
        let rows = listed(&serde_json::from_str::<Value>(&ran.stdout)?["rows"], &["label", "calls"]);
        let ended = text.matches("\"cat\":\"model\"}").count();
        prop_assert!(ended == 0 || rows.contains(&format!("Σé😀 {ended}")), "{:?}", rows);
    }
}

#[test]
#[cfg(unix)]
fn a_long_read_shows_progress() {
    let mut shell = Command::new("sh");
    let script = r#"(echo [; sleep 2; echo ]) | "$0" report /dev/stdin"#;
    let output =
        gpu_range_conformance::run(shell.args(["-c", script, env!("CARGO_BIN_EXE_gpu-range")]));
    assert!(output.stderr.starts_with(b"gpu-range: reading /dev/stdin: 0 MB"));
}

#[test]
fn merge_moves_pauses_and_heartbeats_with_their_process() {
    let (folder, [first, later]) =
        (TempDir::new().unwrap(), ["version-2.json", "version-3-killed.json"].map(stored));
    let merged = folder.path().join("merged.json");
    assert_eq!(command("merge", &[&first, &later, &"-o", &merged]).code, 0);
    assert_eq!(command("report", &[&merged]).stdout, command("report", &[&first, &later]).stdout);
}

#[test]
fn merge_puts_traces_on_one_clock_and_keeps_every_row() {
    let folder = TempDir::new().unwrap();
    let (first, old) = (stored("version-2.json"), stored("version-1-killed.json"));
    let text = fs::read_to_string(&first).unwrap();
    let events = |text: &str| serde_json::from_str::<Vec<Value>>(text).unwrap();
    let origin: u64 = events(&text)[0]["args"]["origin_ns"].as_str().unwrap().parse().unwrap();
    // The same process id, a second later on another host.
    let later = text.replace(&origin.to_string(), &(origin + 1_000_000_007).to_string());
    let later = written(&folder, "later.json", later.replace("\"host\":\"", "\"host\":\"other-"));
    let merged = folder.path().join("merged.json");
    let ran = command("merge", &[&first, &later, &old, &"-o", &merged]);
    assert!(ran.code == 0 && ran.stderr.contains("holds no clock"), "{}", ran.stderr);
    assert_eq!(
        command("report", &[&merged]).stdout,
        command("report", &[&old, &later, &first]).stdout
    );

    let text = fs::read_to_string(&merged).unwrap();
    let all = events(&text);
    let find = |name: &str| all.iter().filter(|event| event["name"] == name).collect::<Vec<_>>();
    let (replies, arrows) = (find("reply"), find("flow"));
    let time = |index: usize| (replies[index]["ts"].as_f64().unwrap() * 1000.0).round();
    assert_eq!(time(1) - time(0), 1_000_000_007.0);
    assert!(replies[0]["pid"] != replies[1]["pid"] && arrows[0]["id"] != arrows[2]["id"]);
    assert!(text.contains("server on other-") && !text.contains("\\u0022"));
    assert_eq!(command("merge", &[&merged, &first, &"-o", &merged]).code, 2);
    assert_eq!(fs::read_to_string(&merged).unwrap(), text);
}

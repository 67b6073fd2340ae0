//! Copies of a process, several runs and other tools' traces are never added up in silence.

mod running;

use running::{command, report, stored, written};
use serde_json::{Value, json};
use std::path::PathBuf;
use tempfile::TempDir;

#[test]
fn a_process_in_two_files_is_counted_once() {
    let folder = TempDir::new().unwrap();
    let merged = folder.path().join("merged.json");
    for version in [1, 2] {
        let [a, b] = ["", "-killed"].map(|end| stored(&format!("version-{version}{end}.json")));
        let table = command("report", &[&a, &b]).stdout;
        assert_eq!(command("merge", &[&a, &b, &a, &"-o", &merged]).code, 0);
        assert_eq!(command("report", &[&merged]).stdout, table);
        for [first, second, third] in [[&a, &b, &merged], [&merged, &b, &a], [&a, &a, &b]] {
            let ran = command("report", &[first, second, third]);
            assert_eq!(ran.stdout, table);
            assert!(ran.stderr.contains("is counted once"), "{}", ran.stderr);
        }
    }
}

#[test]
fn runs_are_told_from_the_processes_and_ranks_of_one() {
    let notice = |headers: &[Value]| {
        let folder = TempDir::new().unwrap();
        for (index, header) in headers.iter().enumerate() {
            let mut args = header.clone();
            (args["version"], args["origin_ns"]) = (json!(2), json!(format!("{index}000")));
            let header = json!({ "pid": 1, "ph": "M", "name": "gpu_range", "args": args });
            let range = json!({ "pid": 1, "ph": "X", "ts": 0, "dur": 1, "name": "step" });
            written(&folder, &format!("{index}.json"), json!([header, range]).to_string());
        }
        assert_eq!(report("", folder.path())["rows"][0]["calls"], headers.len());
        command("report", &[&folder.path()]).stderr
    };
    let process = |run| json!({ "host": "a", "run": run });
    let rank = |run, host, launcher, rank| json!({ "host": host, "run": run, "launcher": launcher, "rank": rank });
    assert_eq!(notice(&[process("1"), process("1")]), "");
    assert!(notice(&[process("1"), process("1"), process("2")]).contains("are of 2 runs"));
    let job = [rank("1", "a", "x", 0), rank("2", "a", "x", 1), rank("3", "b", "y", 2)];
    assert_eq!(notice(&[&job[..], &[rank("4", "b", "y", 3), process("2")]].concat()), "");
    let again = [rank("5", "a", "x", 0), rank("6", "a", "x", 1)];
    assert!(notice(&[&job[..], &again].concat()).contains("are of 2 runs"));
    assert!(notice(&[rank("1", "a", "x", 0), rank("2", "a", "y", 1)]).contains("of 2 runs"));
    let [old, killed] = ["version-1.json", "version-1-killed.json"].map(stored);
    assert!(command("report", &[&old, &killed]).stderr.contains("may be of 2 runs"));
}

fn foreign(folder: &TempDir, events: &[&str]) -> PathBuf {
    let events: Vec<_> = events.iter().map(|event| format!(r#"{{"pid":1,{event}}}"#)).collect();
    written(folder, "other.json", format!("[\n{}\n]", events.join(",\n")))
}

#[test]
fn another_tools_trace_is_read_right_or_refused_by_name() {
    let folder = TempDir::new().unwrap();
    let step = r#""ph":"X","name":"step","ts":0,"dur":1000"#;
    let started = r#""ph":"b","name":"request","id2":{"local":"0x1"}"#;
    for (events, why) in [
        (&[step, r#""ph":"X","name":"gemm","ts":100,"dur":800"#][..], "`gemm` comes after"),
        (&[step, r#""ph":"X","name":"gemm","ts":100,"dur":900"#], "`gemm` comes after"),
        (&[r#""ph":"b","name":"request","id":1"#], "no `id2`"),
        (&[step, r#""ph":"B","ts":100"#, r#""ph":"E","ts":900"#], "comes after"),
        (&[r#""ph":"E","ts":900"#, r#""ph":"B","ts":100"#], "has not begun"),
        (&[started, started], "an open range's id"),
        (&[r#""ph":"B","name":"load","tid":140000000001024"#], "GPU tracks"),
        (&[r#""ph":"X","name":"load","tid":1879048192,"dur":5"#], "GPU tracks"),
        (&[r#""ph":"S","name":"load","id":1"#], "never wrote"),
        (&[r#""ph":"M","name":"thread_name","cat":"__metadata""#], "as Chrome writes it"),
        (&[r#""ph":"X","name":"load","tid":"stream 7""#, step], "invalid type"),
    ] {
        let ran = command("report", &[&foreign(&folder, events)]);
        let is_named = ran.stderr.contains("other.json:") && ran.stderr.contains("not a trace of");
        assert!(ran.code == 2 && is_named && ran.stderr.contains(why), "{why}: {}", ran.stderr);
    }
    let pairs = [("B", "step", 0), ("B", "gemm", 100), ("E", "gemm", 900), ("E", "step", 1000)];
    let pairs = pairs.map(|(ph, name, ts)| format!(r#""ph":"{ph}","name":"{name}","ts":{ts}"#));
    let rows = &report("", &foreign(&folder, &pairs.each_ref().map(|event| &**event)))["rows"];
    assert_eq!((&rows[0]["self_ns"], &rows[1]["self_ns"]), (&json!(200_000), &json!(800_000)));
}

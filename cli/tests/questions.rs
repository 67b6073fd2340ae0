//! The options of `report` that say why something was slow, on traces with made-up times.

mod made_up;
mod running;

use made_up::Trace;
use running::{command, listed, report, stored};
use serde_json::{Value, json};
use std::{
    fs,
    io::{BufRead, BufReader},
    path::{Path, PathBuf},
    process::{Command, Stdio},
};
use tempfile::TempDir;

/// Steps of 100 µs. The one in the middle has one more `attn` and an `evict`, and takes 1,030.
fn steps(count: u64) -> Trace {
    let mut trace = Trace::new(0);
    for step in 0..count {
        let is_slow = step == count / 2;
        trace.range("step", json!({ "batch": if is_slow { 64 } else { 8 } }), |trace| {
            trace.range("layer", json!({}), |trace| {
                (0..2 + u64::from(is_slow)).for_each(|_| trace.leaf("attn", 30));
                trace.now += 15;
            });
            is_slow.then(|| trace.leaf("evict", 900));
            trace.now += 25;
        });
    }
    trace
}

fn refusal(words: &str, path: &Path) -> String {
    let ran = command(words, &[&path]);
    assert_eq!((ran.code, &*ran.stdout), (2, ""));
    ran.stderr
}

#[test]
fn explain_puts_the_largest_excess_first() {
    let folder = TempDir::new().unwrap();
    for count in [3, 2000] {
        let path = steps(count).save(&folder);
        let report = report("--explain Step", &path);
        let members = ["label", "time_ns", "typical_ns", "calls", "typical_calls"];
        assert_eq!(
            listed(&report["explain"], &members),
            [
                "evict 900000 0 1 0",
                "attn 90000 60000 3 2",
                "step 25000 25000 1 1",
                "layer 15000 15000 1 1"
            ]
        );
        let calls = json!([report["slowest_call"], report["typical_call"]]);
        assert_eq!(
            listed(&calls, &["time_ns", "fields"]),
            ["1030000 {batch:64}", "100000 {batch:8}"]
        );
        let text = command("report --explain step", &[&path]).stdout;
        assert!(text.contains("took 1.03ms: batch=64\n"), "{text}");
        assert!(refusal("report --explain stop", &path).contains("no row has the label `stop`"));
    }
}

#[test]
fn explain_counts_each_level_of_a_recursive_call_once() {
    fn walk(trace: &mut Trace, depth: u32) {
        trace.range("walk", json!({}), |trace| {
            (0..if depth == 0 { 0 } else { 2 }).for_each(|_| walk(trace, depth - 1));
            trace.now += 1;
        });
    }
    let (folder, mut trace) = (TempDir::new().unwrap(), Trace::new(0));
    [2, 14, 2].into_iter().for_each(|depth| walk(&mut trace, depth));
    let report = report("--explain walk", &trace.save(&folder));
    assert_eq!(
        listed(&report["explain"], &["time_ns", "calls", "typical_ns"]),
        ["32767000 32767 7000"]
    );
}

#[test]
fn explain_takes_the_call_that_a_killed_process_hung_in() {
    let report = report("--explain serve", &stored("version-3-killed.json"));
    assert_eq!(report["slowest_call"]["open"], true);
    let lines = report["explain"].as_array().unwrap().iter();
    let sum: u64 = lines.map(|line| line["time_ns"].as_u64().unwrap()).sum();
    assert_eq!(sum, report["slowest_call"]["time_ns"]);
}

#[test]
fn by_a_field_splits_the_rows_that_have_it() {
    let folder = TempDir::new().unwrap();
    let path = steps(21).save(&folder);
    assert_eq!(
        listed(&report("--by Batch", &path)["rows"], &["label", "by", "calls", "total_ns"]),
        [
            "step 8 20 2000000",
            "step 64 1 1030000",
            "layer null 21 1605000",
            "attn null 43 1290000",
            "evict null 1 900000"
        ]
    );
    assert!(command("report --by batch", &[&path]).stdout.contains("step [batch=64]\n"));
    assert!(refusal("report --by size", &path).contains("no range has a field `size`"));
}

#[test]
fn values_past_the_limit_share_a_part_and_are_all_counted() {
    let (folder, mut trace) = (TempDir::new().unwrap(), Trace::new(0));
    (0..3000).for_each(|id| trace.range("step", json!({ "id": id }), |trace| trace.now += 1));
    let rows = listed(&report("--by id", &trace.save(&folder))["rows"], &["by", "calls"]);
    assert_eq!((rows.len(), &*rows[0]), (1025, "(other values) 1976"));
}

#[test]
fn by_thread_names_the_threads() {
    let (folder, mut trace) = (TempDir::new().unwrap(), Trace::new(0));
    trace.leaf("load", 5);
    trace.add("M", "thread_name", json!({ "args": { "name": "reader" } }));
    trace.thread = 2;
    (0..2).for_each(|_| trace.leaf("load", 7));
    let report = report("--by THREAD", &trace.save(&folder));
    assert_eq!(listed(&report["rows"], &["by", "total_ns"]), ["2 14000", "reader 1 5000"]);
}

/// Each rank loads for its own time, and then all wait for the last.
fn ranks(loads: &[u64]) -> TempDir {
    let (folder, longest) = (TempDir::new().unwrap(), loads.iter().max().unwrap());
    for (rank, load) in (0..).zip(loads) {
        let mut trace = Trace::new(rank);
        for _ in 0..10 {
            trace.range("step", json!({}), |trace| {
                trace.leaf("load", *load);
                trace.leaf("allreduce", longest - load + 50);
            });
        }
        trace.save(&folder);
    }
    folder
}

#[test]
fn by_rank_names_the_straggler_behind_a_barrier() {
    let straggler = |loads: &[u64]| report("--by rank", ranks(loads).path())["straggler"].clone();
    for (loads, rank) in [(&[100, 100, 800, 100][..], "2"), (&[800, 100], "0"), (&[100, 800], "1")]
    {
        let expected = json!({ "rank": rank, "label": "load", "excess_ns": 7_000_000, "awaited_in": "allreduce" });
        assert_eq!(straggler(loads), expected);
    }
    assert_eq!([straggler(&[800, 801, 799]), straggler(&[800])], [Value::Null, Value::Null]);
    let folder = ranks(&[100, 800]);
    let text = command("report --by rank", &[&folder.path()]).stdout;
    assert!(text.contains("The straggler is rank 1: it spent 7.00ms longer in `load`"), "{text}");
    assert_eq!(report("--explain load", folder.path())["slowest_call"]["rank"], 1);
    let slowest = report("--slowest 1 --label load", folder.path());
    assert_eq!(listed(&slowest["slowest"], &["rank", "pid"]), ["1 99"]);
}

#[test]
fn a_slice_has_what_lies_inside_it_and_counts_what_crosses_it() {
    let folder = TempDir::new().unwrap();
    let path = steps(21).save(&folder);
    let slice = report("--from 0.1ms --to 340us", &path);
    assert_eq!(listed(&slice["rows"], &["label", "calls"]), ["step 2", "attn 5", "layer 2"]);
    assert_eq!(slice["crossing"], 3);
    assert_eq!(report("--from 0s --to 1h", &path)["rows"], report("", &path)["rows"]);
    assert!(refusal("report --from 2s --to 1s", &path).contains("later than --from"));
    assert!(refusal("report --from 5", &path).contains("no range lies wholly between"));
}

#[test]
fn a_slice_counts_a_stream_s_range_that_crosses_it() {
    let (folder, mut trace) = (TempDir::new().unwrap(), Trace::new(0));
    trace.leaf("upload", 5);
    trace.thread = gpu_range_trace::format::FIRST_GPU_TRACK;
    trace.add("X", "upload", json!({ "ts": 1, "dur": 100, "row": 0 }));
    let text = command("report --to 50us", &[&trace.save(&folder)]).stdout;
    assert!(text.ends_with("are left out: 1.\n"), "{text}");
}

#[test]
fn counters_and_marks_follow_the_table() {
    let report = report("", &stored("version-3.json"));
    assert_eq!(
        listed(&report["counters"], &["label", "cat", "samples", "min", "mean", "max", "last"]),
        ["depth decode 3 100.0 101.0 102.0 102.0", "depth prefill 3 0.0 1.0 2.0 2.0"]
    );
    assert_eq!(
        listed(&report["marks"], &["label", "count"]),
        ["loss 1", "ready 1", "start 1", "token 1"]
    );
}

const ODD_LABELS: [&str; 6] =
    ["=SUM(A1)", "a,\"b\"\nc", "</text><script>alert(1)</script>", "x;y", "layer 12", "# a_[k]"];

fn odd_labels(folder: &TempDir) -> PathBuf {
    let mut trace = Trace::new(0);
    (ODD_LABELS.iter().zip((1..7).rev())).for_each(|(label, length)| trace.leaf(label, length));
    trace.save(folder)
}

#[test]
fn labels_stay_text_in_csv() {
    let folder = TempDir::new().unwrap();
    let path = odd_labels(&folder);
    let text = command("report --csv", &[&path]).stdout;
    let rows = csv::Reader::from_reader(text.as_bytes()).into_deserialize();
    let rows: Vec<Value> = rows.map(|row| Value::Object(row.unwrap())).collect();
    let labels: Vec<_> = rows.iter().map(|row| row["label"].as_str().unwrap()).collect();
    assert_eq!((labels[0], &labels[1..]), ("'=SUM(A1)", &ODD_LABELS[1..]));
    assert_eq!(rows[0]["total_ns"], 6000);
    assert!(refusal("report --csv --tree --kernels", &path).contains("one list"));
}

/// What each frame says when it is pointed at.
fn frames(words: &str, trace: &Path, folder: &TempDir) -> Vec<String> {
    let picture = folder.path().join("flame.svg");
    assert_eq!(command(words, &[&trace, &"--flame", &picture]).code, 0);
    let picture = fs::read_to_string(picture).unwrap();
    assert_eq!(picture.matches("<script").count(), 1);
    let title = |rest: &str| rest.split_once(" ns, ").unwrap().0.to_owned();
    let mut titles: Vec<_> = picture.split("<title>").skip(1).map(title).collect();
    titles.sort();
    titles
}

#[test]
fn a_flame_graph_has_each_path_with_its_total() {
    let folder = TempDir::new().unwrap();
    let path = steps(3).save(&folder);
    assert_eq!(
        frames("report", &path, &folder),
        ["all (1,230,000", "attn (210,000", "evict (900,000", "layer (255,000", "step (1,230,000"]
    );
    assert!(refusal("report --gpu --flame unwritten.svg", &path).contains("no kernel"));
}

#[test]
fn kernels_are_drawn_split_by_rank_and_sliced() {
    let folder = TempDir::new().unwrap();
    let [_, last] = [0, 1].map(|rank| {
        let mut trace = Trace::new(rank);
        trace.launch("attn", 100 * (rank + 1));
        trace.launch("mlp", 500);
        trace.save(&folder)
    });
    let gpu_times = |options, path| {
        let mut rows = listed(&report(options, path)["rows"], &["label", "by", "gpu_total_ns"]);
        rows.sort();
        rows
    };
    assert_eq!(
        gpu_times("--by rank", folder.path()),
        ["attn 0 100000", "attn 1 200000", "mlp 0 500000", "mlp 1 500000"]
    );
    assert_eq!(gpu_times("--from 200us", &last), ["mlp null 500000"]);
    assert_eq!(report("--to 300us", &last)["crossing"], 1);
    assert_eq!(report("--from 100us --to 300us", &last)["crossing"], 2);
    let frames = frames("report --gpu", &last, &folder);
    assert_eq!(frames, ["all (700,000", "attn (200,000", "mlp (500,000"]);
}

#[test]
fn a_flame_graph_never_replaces_a_trace() {
    let folder = ranks(&[1, 2]);
    let [first, second] = ["100.json", "99.json"].map(|name| folder.path().join(name));
    let (before, ran) = (fs::read(&first).unwrap(), command("report --flame", &[&first, &second]));
    assert!(ran.code == 2 && ran.stderr.contains("must end in .svg"), "{}", ran.stderr);
    assert_eq!(fs::read(&first).unwrap(), before);
}

#[test]
fn labels_stay_text_in_a_flame_graph() {
    let folder = TempDir::new().unwrap();
    assert_eq!(
        frames("report", &odd_labels(&folder), &folder),
        [
            "#\u{a0}a_\u{200b}[k] (1,000",
            "&lt;/text&gt;&lt;script&gt;alert(1)&lt;/script&gt; (4,000",
            "=SUM(A1) (6,000",
            "a,&quot;b&quot;\\nc (5,000",
            "all (21,000",
            "layer\u{a0}12 (2,000",
            "x\u{37e}y (3,000"
        ]
    );
}

#[test]
fn watch_waits_for_the_trace_and_prints_it_again_when_it_grows() {
    let folder = TempDir::new().unwrap();
    let mut watcher = Command::new(env!("CARGO_BIN_EXE_gpu-range"));
    watcher.args(["report", "--watch"]).arg(folder.path().join("100.json"));
    let mut watcher = watcher.stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(watcher.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert!(lines.next().unwrap().contains("100.json"));
    for count in [3, 5] {
        steps(count).save(&folder);
        let row = lines.find(|line| line.ends_with("  step")).unwrap();
        assert_eq!(row.split_whitespace().next(), Some(&*count.to_string()));
    }
    watcher.kill().unwrap();
    watcher.wait().unwrap();
}

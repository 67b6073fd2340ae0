//! The recorder's traces, as Perfetto's trace processor reads them.

use gpu_range::{counter, mark, scoped_range, start_range, with_correlation};
use gpu_range_conformance::{gpu_range_command, perfetto_rows, run, scenario};
use serde_json::json;
use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
    thread,
    time::{Duration, UNIX_EPOCH},
};

const COUNTERS: &str = "select t.name, c.value from counter c \
    join counter_track t on c.track_id = t.id order by ts";
const ARROWS: &str = "select a.name, b.name from flow \
    join slice a on a.id = slice_out join slice b on b.id = slice_in order by b.ts";
const STEPS: &str = "select count(*) from slice where name = 'step'";

fn merge(traces: &[PathBuf], output: PathBuf) -> PathBuf {
    run(Command::new(gpu_range_command("dev")).arg("merge").args(traces).arg("-o").arg(&output));
    output
}

#[test]
fn text_numbers_and_counter_tracks_are_right() {
    const TEXT: &str = "\"a\\b\"\n\t\r\x08\x0c é😀";
    let mut scenario = scenario(|| {
        gpu_range::name_thread("io \"0\"");
        scoped_range!("load {TEXT}", fields(hash = u64::MAX - 1, least = i64::MIN, text = TEXT));
        counter!("depth", 1, domain = "prefill");
        counter!("depth", 100, domain = "decode");
        counter!("bytes", 1_u64 << 63);
    });
    scenario.env("GPU_RANGE_TRACE", "trace.json").env("GPU_RANGE_PROCESS", TEXT).run();
    let queries = [
        "include perfetto module slices.with_context; \
         select name, thread_name, process_name from thread_slice",
        "select key, display_value from args where key like 'args.%' order by key",
        COUNTERS,
    ];
    let [ranges, args, counters] = perfetto_rows(&scenario.path("trace.json"), queries);
    assert_eq!(ranges, json!([[format!("load {TEXT}"), "io \"0\"", TEXT]]));
    let [hash, least] = [(u64::MAX - 1).to_string(), i64::MIN.to_string()];
    assert_eq!(args, json!([["args.hash", hash], ["args.least", least], ["args.text", TEXT]]));
    assert_eq!(
        counters,
        json!([
            ["depth id: prefill value", 1],
            ["depth id: decode value", 100],
            ["bytes value", 9_223_372_036_854_776_000_u64]
        ])
    );
}

#[test]
fn arrows_follow_each_request_across_threads() {
    let mut scenario = scenario(|| {
        let stage = |name: &str| {
            for id in [0, u64::MAX] {
                with_correlation(id, || scoped_range!("{name} {}", id % 2, { mark!("inside") }));
            }
        };
        let _whole = start_range!("whole");
        stage("accept");
        thread::spawn(move || stage("decode")).join().unwrap();
        with_correlation(0, || {
            scoped_range!("wait", { thread::sleep(Duration::from_millis(400)) })
        });
        with_correlation(0, || mark!("sent"));
    });
    scenario.env("GPU_RANGE_TRACE", "trace.json").run();
    let [arrows] = perfetto_rows(&scenario.path("trace.json"), [ARROWS]);
    assert_eq!(
        arrows,
        json!([
            ["accept 0", "decode 0"],
            ["accept 1", "decode 1"],
            ["decode 0", "wait"],
            ["wait", "sent"]
        ])
    );
}

#[test]
fn stored_traces_open_whole_alone_and_merged() {
    let stored = ["1", "1-killed", "2", "2-killed"].map(|version| {
        Path::new(env!("CARGO_MANIFEST_DIR"))
            .join(format!("../cli/tests/traces/version-{version}.json"))
    });
    stored.iter().for_each(|trace| assert_eq!(perfetto_rows(trace, [STEPS]), [json!([[3]])]));
    run(Command::new("jq").arg("length").arg(&stored[3]));

    let folder = tempfile::tempdir().unwrap();
    let queries = [
        "select name, count(*) from slice where name like 'load%' group by name",
        "select distinct display_value from args where key = 'args.hash'",
        "select count(*) from counter_track",
        "select count(distinct track_id) from slice where name = 'kernel'",
        ARROWS,
    ];
    assert_eq!(
        perfetto_rows(&merge(&stored, folder.path().join("all.json")), queries),
        [
            json!([["load \"bert\"", 4]]),
            json!([[(u64::MAX - 1).to_string()]]),
            json!([[8]]),
            json!([[8]]),
            json!([["handle", "reply"], ["handle", "reply"]]),
        ]
    );
}

#[test]
fn open_ranges_and_waits_show_and_heartbeats_do_not() {
    let stored = Path::new(env!("CARGO_MANIFEST_DIR")).join("../cli/tests/traces");
    let marked = "select name from slice join args using (arg_set_id) \
        where key like 'args.still%' order by ts";
    let own = "select distinct name from slice where name like '(%' or name like 'gpu_range%'";
    assert_eq!(
        perfetto_rows(&stored.join("version-3.json"), [marked, own, STEPS]),
        [json!([["serve"], ["unfinished"]]), json!([["(waiting for the recorder)"]]), json!([[3]])]
    );
    let unended = "select name from slice where dur = -1 order by ts";
    let [unended] = perfetto_rows(&stored.join("version-3-killed.json"), [unended]);
    assert_eq!(unended, json!([["serve"], ["unfinished"], ["stuck"]]));
}

#[test]
fn killed_and_forked_traces_open_plain_and_compressed() {
    let mut scenario = scenario(|| {
        (0..20_000).for_each(|_| scoped_range!("step", {}));
        // SAFETY: the child only annotates and exits.
        unsafe {
            if libc::fork() == 0 {
                (0..50).for_each(|_| scoped_range!("step", {}));
                libc::_exit(0);
            }
            libc::wait(std::ptr::null_mut());
        }
        let path = std::env::var("GPU_RANGE_TRACE").unwrap();
        let text = || Command::new("zcat").args(["-f", &path]).output().unwrap().stdout;
        mark!("last");
        while !String::from_utf8_lossy(&text()).ends_with("\"last\"}\n]\n") {}
        // SAFETY: the call has no preconditions.
        unsafe { libc::raise(libc::SIGKILL) };
    });
    for name in ["plain/t.json", "gzip/t.json.gz"] {
        let folder = scenario.path(name).parent().unwrap().to_owned();
        fs::create_dir(&folder).unwrap();
        let ran = scenario.env("GPU_RANGE_TRACE", name).command().output().unwrap();
        assert_eq!(ran.status.code(), None);
        let steps = |file: std::io::Result<fs::DirEntry>| {
            perfetto_rows(&file.unwrap().path(), [STEPS])[0][0][0].as_u64().unwrap()
        };
        let mut counts: Vec<_> = fs::read_dir(folder).unwrap().map(steps).collect();
        counts.sort();
        assert_eq!(counts, [50, 20_000]);
    }
}

#[test]
fn a_trace_that_is_cut_in_a_write_opens_if_plain_and_else_once_merged() {
    let mut scenario = scenario(|| (0..20_000).for_each(|_| scoped_range!("step", {})));
    for name in ["t.json", "t.json.gz"] {
        scenario.env("GPU_RANGE_TRACE", name).run();
        let mut path = scenario.path(name);
        let whole = fs::read(&path).unwrap();
        fs::write(&path, &whole[..whole.len() * 3 / 4]).unwrap();
        if name.ends_with(".gz") {
            path = merge(&[path], scenario.path("merged.json"));
        }
        let steps =
            gpu_range_conformance::stdout(gpu_range_conformance::perfetto(&path).arg(STEPS));
        assert!(steps.trim().trim_matches(['[', ']']).parse::<u32>().unwrap() > 10_000);
    }
}

#[test]
fn eight_processes_a_second_apart_line_up_within_a_millisecond() {
    let mut scenario = scenario(|| {
        let now = || UNIX_EPOCH.elapsed().unwrap().as_nanos() as u64;
        for _ in 0..2 {
            mark!("start");
            thread::sleep(Duration::from_secs(1));
            (0..20).for_each(|_| mark!("tick", payload = now()));
        }
    });
    let mut launcher = Command::new("sh");
    launcher
        .args(["-c", r#"for n in 0 1 2 3 4 5 6 7; do RANK=$n "$0" "$@" & sleep 1; done; wait"#]);
    scenario.env("GPU_RANGE_TRACE", "trace.json").run_under(launcher);
    let traces: Vec<_> =
        fs::read_dir(scenario.path("")).unwrap().map(|f| f.unwrap().path()).collect();
    // The least delay in each process is that of a mark that nothing interrupted.
    let query = "select p.name, min(s.ts - extract_arg(s.arg_set_id, 'args.payload')) from slice s \
        join thread_track t on s.track_id = t.id join thread using (utid) join process p using (upid) \
        where s.name = 'tick' group by upid order by p.name";
    let [rows] = perfetto_rows(&merge(&traces, scenario.path("all.json")), [query]);
    let rows = rows.as_array().unwrap();
    assert!(rows.len() == 8 && rows[7][0].as_str().unwrap().ends_with(" rank 7"), "{rows:?}");
    let offsets = || rows.iter().map(|row| row[1].as_i64().unwrap());
    let spread = offsets().max().unwrap() - offsets().min().unwrap();
    println!("the eight clocks agree within {spread} ns");
    assert!(spread < 1_000_000);
}

#[test]
fn a_selection_and_a_sample_import_with_no_error() {
    let mut scenario = scenario(|| {
        scoped_range!("main");
        for step in 0..40 {
            let _request = start_range!("request");
            scoped_range!("step", correlation = step);
            let parent = gpu_range::Parent::current();
            let pause = Duration::from_millis(if step == 20 { 600 } else { 0 });
            thread::spawn(move || {
                scoped_range!("chunk", parent = parent, { thread::sleep(pause) })
            })
            .join()
            .unwrap();
        }
    });
    for (window, steps) in [("slow:250ms:step", 5..=40), ("every:10:step", 4..=4)] {
        scenario.env("GPU_RANGE_TRACE", "trace.json.gz").env("GPU_RANGE_WINDOW", window).run();
        let [count, arrows] = perfetto_rows(&scenario.path("trace.json.gz"), [STEPS, ARROWS]);
        assert!(steps.contains(&count[0][0].as_u64().unwrap()), "{count}");
        assert_eq!(arrows[0], json!(["step", "chunk"]));
    }
}

//! Whose the GPU's gaps are. A sleep may take longer than asked, so times are only bounded below.

use crate::gpu::{self, MILLISECOND, Report, Stream, VERSIONS, install};
use gpu_range::{Capture, recorder::Recorder, scoped_range};
use gpu_range_conformance::scenario;
use serde_json::Value;
use std::{thread, time::Duration};

fn host(label: &str, milliseconds: u64) {
    scoped_range!("{label}", { thread::sleep(Duration::from_millis(milliseconds)) });
}

/// The rows and the tree each hold all of the devices' idle time, which this gives.
fn all_idle_time(Report(report): &Report) -> i64 {
    let sum = |list: &str, name: &str| -> i64 {
        report[list].as_array().unwrap().iter().map(|item| item[name].as_i64().unwrap()).sum()
    };
    let idle = sum("devices", "span_ns") - sum("devices", "busy_ns");
    assert_eq!([sum("rows", "gpu_idle_ns"), sum("tree", "gpu_idle_ns")], [idle; 2], "{report:#}");
    idle
}

#[test]
fn a_gap_goes_to_the_ranges_of_the_thread_that_launches_next() {
    for version in VERSIONS {
        let mut scenario = scenario(|| {
            let stream = gpu::stream(0);
            host("before any work", 5);
            thread::scope(|scope| {
                scope.spawn(|| host("bystander", 150));
                for _ in 0..10 {
                    scoped_range!("step");
                    stream.run("compute", 3);
                    host("detokenize", 20);
                }
            });
            let late = move || (host("prepare", 30), stream.run("upload", 1));
            let worker = thread::Builder::new().name("loader".into()).spawn(late).unwrap();
            scoped_range!("join", { worker.join().unwrap() });
            host("after all work", 5);
        });
        let report = Report::of_run(install(&mut scenario, version));
        all_idle_time(&report);
        let idle = |label| report.number(label, "gpu_idle_ns");
        assert_eq!(["before any work", "bystander", "join", "after all work"].map(idle), [0; 4]);
        assert_eq!(idle("prepare"), report.number("prepare", "total_ns"));
        // The last one passed before the loader's launch.
        assert!(
            (180 * MILLISECOND..report.number("detokenize", "total_ns"))
                .contains(&idle("detokenize"))
        );
        assert!(idle("(outside any range, on loader)") >= 20 * MILLISECOND);
        let finding = &report.0["findings"][0];
        assert_eq!([&finding["cause"], &finding["label"]], ["idle", "detokenize"]);
    }
}

#[test]
fn work_whose_record_is_late_still_fills_its_gaps() {
    let mut scenario = scenario(|| {
        let (slow, quick, other_gpu) = (gpu::stream(0), gpu::stream(0), gpu::stream(1));
        slow.launch(c"long", 1_000_000);
        for _ in 0..10 {
            [quick, other_gpu].into_iter().for_each(|stream| stream.run("short", 10));
            host("covered", 10);
        }
        gpu::wait(slow);
        host("uncovered", 10);
        quick.run("last", 1);
    });
    let report = Report::of_run(install(&mut scenario, 13));
    all_idle_time(&report);
    assert_eq!(report.number("uncovered", "gpu_idle_ns"), report.number("uncovered", "total_ns"));
}

#[test]
fn a_gap_with_a_million_ranges_is_shared_out_exactly() {
    let mut scenario = scenario(|| {
        let stream = gpu::stream(0);
        stream.run("first", 1);
        gpu::await_in_trace(r#""name":"k""#, 1);
        (0..200_000).for_each(|_| scoped_range!("outer", { scoped_range!("inner", {}) }));
        stream.run("last", 1);
    });
    let report = Report::of_run(install(&mut scenario, 13));
    all_idle_time(&report);
    for label in ["outer", "inner"] {
        assert_eq!(report.number(label, "gpu_idle_ns"), report.number(label, "self_ns"));
    }
}

#[test]
fn time_in_which_work_is_not_recorded_is_not_idle() {
    fn two_runs(stream: Stream) {
        stream.run("work", 1);
        host("recorded", 5);
        stream.run("work", 1);
    }
    let mut scenario = scenario(|| {
        let stream = gpu::stream(0);
        scoped_range!("all");
        for _ in 0..2 {
            let window = Capture::start();
            two_runs(stream);
            scoped_range!("switched off", {
                gpu_range::set_enabled(false);
                stream.launch(c"hidden", 20_000);
                gpu::wait(stream);
                gpu_range::set_enabled(true);
            });
            two_runs(stream);
            drop(window);
            host("closed", 20);
        }
    });
    for window in ["capture", "0s.."] {
        let report = Report::of_run(install(&mut scenario, 13).env("GPU_RANGE_WINDOW", window));
        assert!(all_idle_time(&report) >= 20 * MILLISECOND);
        assert_eq!(report.number("switched off", "gpu_idle_ns"), 0);
        assert_eq!(report.number("recorded", "gpu_idle_ns"), report.number("recorded", "total_ns"));
    }
}

#[test]
fn snapshots_and_their_intervals_add_up_too() {
    let mut scenario = scenario(|| {
        let (recorder, stream) = (Recorder::in_memory().unwrap(), gpu::stream(0));
        let snapshots = ["first", "second"].map(|label| {
            stream.run("work", 1);
            host(label, 10);
            stream.run("work", 1);
            recorder.snapshot()
        });
        let interval = snapshots[1].since(&snapshots[0]);
        for summary in snapshots.iter().chain([&interval]) {
            let idle: Duration = summary.rows.iter().map(|row| row.usage.gpu_idle()).sum();
            assert_eq!(idle, summary.gpus.idle(), "{summary}");
        }
        assert!(interval.rows.iter().all(|row| row.label != "first"), "{interval}");
    });
    install(&mut scenario, 13).env("GPU_RANGE_TRACE", "0").run();
}

#[test]
fn a_slice_a_merged_trace_and_ranks_keep_it() {
    let mut scenario = scenario(|| {
        let stream = gpu::stream(0);
        stream.run("work", 1);
        host("gap", 20);
        stream.run("work", 1);
    });
    let whole = Report::of_run(install(&mut scenario, 13));
    gpu_range_conformance::run(&mut gpu::command(&scenario, "merge trace.json -o merged.json"));
    assert_eq!(Report::of(&scenario, "merged.json").0["rows"], whole.0["rows"]);
    assert_eq!(Report::of(&scenario, "--to 1h trace.json").0["rows"], whole.0["rows"]);
    assert_eq!(Report::of(&scenario, "--from 1h trace.json").0["rows"], Value::Array(Vec::new()));
    let by = |by| {
        let mut command = gpu::command(&scenario, &format!("report --json --by {by} trace.json"));
        Report(serde_json::from_str(&gpu_range_conformance::stdout(&mut command)).unwrap())
    };
    assert_eq!(by("rank").number("gap", "gpu_idle_ns"), whole.number("gap", "total_ns"));
    assert!(by("thread").row("gap").get("gpu_idle_ns").is_none());
}

//! Host time in the driver: waiting, allocating and loading.

use crate::gpu::{self, MILLISECOND, Report, VERSIONS, install};
use gpu_range::{recorder::Recorder, scoped_range};
use gpu_range_conformance::scenario;
use std::{thread, time::Duration};

const KINDS: [&str; 3] = ["waiting_ns", "allocating_ns", "loading_ns"];

#[test]
fn each_stall_counts_once_in_its_own_range_and_column() {
    for version in VERSIONS {
        let mut scenario = scenario(|| {
            let stream = gpu::stream(0);
            scoped_range!("outer");
            scoped_range!("compile", { gpu::load_module(60 * MILLISECOND) });
            gpu::load_at_next_launch(60 * MILLISECOND);
            scoped_range!("first launch", { stream.launch(c"k", 1) });
            gpu::load_at_next_launch(MILLISECOND);
            scoped_range!("held up later", { stream.launch(c"k", 1) });
            scoped_range!("scratch", { gpu::free(gpu::allocate(1, 60 * MILLISECOND)) });
            scoped_range!("download", { gpu::download(stream, 4, 60 * MILLISECOND) });
            scoped_range!("upload", { gpu::copy(stream, 1 << 20, MILLISECOND) });
            stream.launch(c"long", 700_000);
            scoped_range!("wait", { gpu::synchronize(stream) });
        });
        let report = Report::of_run(install(&mut scenario, version));
        for (label, kind) in [
            ("compile", "loading_ns"),
            ("first launch", "loading_ns"),
            ("scratch", "allocating_ns"),
            ("download", "waiting_ns"),
            ("wait", "waiting_ns"),
            ("held up later", ""),
            ("upload", ""),
            ("outer", ""),
        ] {
            for name in KINDS {
                let own = report.number(label, "self_ns");
                let expected = if name == kind { 59 * MILLISECOND..own } else { 0..1 };
                assert!(
                    expected.contains(&report.number(label, name)),
                    "{name}: {:#}",
                    report.row(label)
                );
            }
        }
    }
}

#[test]
fn a_wait_that_never_ends_shows() {
    let mut scenario = scenario(|| {
        let (recorder, stream) = (Recorder::in_memory().unwrap(), gpu::stream(0));
        stream.launch(c"endless", 3_600_000_000);
        thread::spawn(move || scoped_range!("hang", { gpu::synchronize(stream) }));
        while recorder.snapshot().rows.iter().all(|row| row.usage.waiting().is_zero()) {
            thread::sleep(Duration::from_millis(20));
        }
    });
    let report = Report::of_loss(install(&mut scenario, 13)).0;
    assert!(report.number("hang", "waiting_ns") >= 200 * MILLISECOND);
}

/// Each stall is followed by as much host code, which the GPU could have overlapped.
#[test]
fn a_finding_names_the_range_whose_stalls_leave_the_gpu_idle() {
    let mut scenario = scenario(|| {
        let (stream, cause) = (gpu::stream(0), std::env::var("CAUSE").unwrap());
        for _ in 0..10 {
            scoped_range!("compute", {
                stream.launch(c"k", if cause == "waiting" { 30_000 } else { 1 })
            });
            scoped_range!("culprit", {
                match &*cause {
                    "waiting" => gpu::synchronize(stream),
                    "allocating" => gpu::free(gpu::allocate(1, 30 * MILLISECOND)),
                    _ => gpu::load_module(30 * MILLISECOND),
                }
            });
            scoped_range!("prepare", { thread::sleep(Duration::from_millis(30)) });
        }
    });
    for cause in ["waiting", "allocating", "loading"] {
        let report = Report::of_run(install(&mut scenario, 13).env("CAUSE", cause));
        let finding = &report.0["findings"][1];
        assert_eq!([&finding["cause"], &finding["label"]], [cause, "culprit"]);
    }
}

//! `Recorder::in_memory`, and snapshots.

use crate::{names, traced};
use gpu_range::{
    recorder::{Recorder, Summary},
    scoped_range, start_range, status,
};
use gpu_range_conformance::scenario;
use std::{
    fs,
    sync::atomic::{AtomicU64, Ordering::SeqCst},
    thread,
};

/// Each row's label, calls and open ranges.
fn counts(summary: &Summary) -> String {
    let row = |row: &gpu_range::recorder::Row| format!("{} {}+{}", row.label, row.calls, row.open);
    let mut rows: Vec<_> = summary.rows.iter().map(row).collect();
    rows.sort();
    rows.join(", ")
}

#[test]
fn a_recording_in_memory_writes_and_prints_nothing() {
    let scenario = scenario(|| {
        let recorder = Recorder::in_memory().unwrap();
        assert_eq!(status().recorder.as_deref(), Ok("memory"));
        assert!(Recorder::in_memory().is_err() && Recorder::start("trace.json").is_err());
        scoped_range!("step", fields(text = "x"), { gpu_range::mark!("mark") });
        let summary = recorder.finish().unwrap();
        assert_eq!(counts(&summary), "step 1+0");
        assert!(!summary.to_string().contains("trace") && !gpu_range::is_recording());
        std::mem::forget(Recorder::in_memory().unwrap());
    });
    assert_eq!(scenario.run().stderr, "");
    assert_eq!(fs::read_dir(scenario.path("")).unwrap().count(), 0);
}

#[test]
fn a_snapshot_has_what_has_ended_on_threads_that_come_and_go() {
    static ENDED: AtomicU64 = AtomicU64::new(0);
    fn check(recorder: Recorder) {
        let work = || {
            for _ in 0..2000 {
                scoped_range!("step", {});
                ENDED.fetch_add(1, SeqCst);
            }
        };
        let (mut earlier, mut counted) = (Summary::default(), 0);
        let calls = |summary: &Summary| summary.rows.first().map_or(0, |row| row.calls);
        thread::scope(|scope| {
            let workers = scope.spawn(|| (0..40).for_each(|_| thread::spawn(work).join().unwrap()));
            while !workers.is_finished() || counted < 80_000 {
                let (ended, now) = (ENDED.load(SeqCst), recorder.snapshot());
                counted += calls(&now.since(&earlier));
                assert!(ended <= counted && counted == calls(&now));
                earlier = now;
            }
        });
        assert_eq!(counts(&recorder.finish().unwrap()), "step 80000+0");
        ENDED.store(0, SeqCst);
    }
    scenario(|| {
        check(Recorder::in_memory().unwrap());
        check(Recorder::start("trace.json").unwrap());
    })
    .run();
}

#[test]
fn an_interval_has_the_calls_that_ended_in_it_and_the_time_that_passed() {
    scenario(|| {
        let recorder = Recorder::in_memory().unwrap();
        scoped_range!("before", {});
        let request = start_range!("request");
        let first = scoped_range!("outer", { scoped_range!("inner", { recorder.snapshot() }) });
        let second = recorder.snapshot();
        request.end();
        let third = recorder.snapshot();
        assert_eq!(counts(&first), "before 1+0, inner 0+1, outer 0+1, request 0+1");
        assert_eq!(counts(&second.since(&first)), "inner 1+0, outer 1+0, request 0+1");
        assert_eq!(counts(&third.since(&second)), "request 1+0");
        assert_eq!(counts(&third.since(&third)), "");
        let total = |summary: &Summary| {
            summary.rows.iter().find(|row| row.label == "request").unwrap().total
        };
        assert!(total(&second.since(&first)) < total(&third.since(&first)));
        assert_eq!(third.since(&second).rows[0].max, total(&third));
    })
    .run();
}

#[test]
fn under_the_variable_it_shares_that_recording() {
    let mut scenario = scenario(|| {
        scoped_range!("before", {});
        let recorder = Recorder::in_memory().unwrap();
        scoped_range!("during", {});
        assert_eq!(counts(&recorder.finish().unwrap()), "before 1+0, during 1+0");
        scoped_range!("after", {});
    });
    assert!(traced(&mut scenario).run().stderr.contains(" after\n"));
    assert_eq!(names(&scenario.read("trace.json")), "after before during");
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_takes_no_figures_away() {
    let mut scenario = scenario(|| {
        let recorder = Recorder::in_memory().unwrap();
        let steps = || (0..10).for_each(|_| scoped_range!("step", {}));
        assert_eq!(counts(&(steps(), recorder.snapshot()).1), "step 10+0");
        assert_eq!(counts(&(steps(), recorder.snapshot()).1), "step 20+0");
    });
    let stderr = scenario.env("GPU_RANGE_TRACE", "/dev/full").run().stderr;
    assert_eq!(stderr.matches("cannot write the trace").count(), 1, "{stderr}");
}

#[test]
#[cfg(unix)]
fn a_forked_child_has_figures_of_its_own() {
    scenario(|| {
        let recorder = Recorder::in_memory().unwrap();
        scoped_range!("parent", {});
        // SAFETY: the child only annotates, compares and exits.
        unsafe {
            let (child, mut status) = (libc::fork(), 0);
            if child == 0 {
                scoped_range!("child", {});
                libc::_exit((counts(&recorder.snapshot()) != "child 1+0").into());
            }
            assert_eq!((libc::waitpid(child, &mut status, 0), status), (child, 0));
        }
        assert_eq!(counts(&recorder.snapshot()), "parent 1+0");
    })
    .run();
}

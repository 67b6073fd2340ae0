//! `GPU_RANGE_WINDOW`.

use crate::{names, traced};
use gpu_range::{gpu_range, is_recording, mark, scoped_range};
use gpu_range_conformance::scenario;
use std::{thread, time::Duration};

/// Outside the window, a site is idle.
fn unevaluated() -> u8 {
    panic!("evaluated")
}

fn wait_until_recording_is(wanted: bool) {
    while is_recording() != wanted {
        thread::sleep(Duration::from_millis(1));
    }
}

#[test]
fn capture_keeps_the_capture_windows() {
    #[gpu_range(capture)]
    fn steady() {
        scoped_range!("wanted");
    }
    let mut scenario = scenario(|| {
        for _ in 0..2 {
            scoped_range!("warm-up", payload = unevaluated());
            steady();
        }
    });
    traced(&mut scenario).env("GPU_RANGE_WINDOW", " Capture").run();
    assert_eq!(names(&scenario.read("trace.json")), "steady steady wanted wanted");
}

#[test]
fn a_span_keeps_the_ranges_that_begin_in_it() {
    let mut scenario = scenario(|| {
        mark!("before", payload = unevaluated());
        #[cfg(unix)]
        // SAFETY: the child only annotates and exits.
        if unsafe { libc::fork() } == 0 {
            mark!("before");
        }
        wait_until_recording_is(true);
        scoped_range!("straddling", { wait_until_recording_is(false) });
        mark!("after", payload = unevaluated());
    });
    let stderr = traced(&mut scenario).env("GPU_RANGE_WINDOW", "1s .. 2000ms").run().stderr;
    assert_eq!(names(&scenario.read("trace.json")), "straddling");
    assert_eq!(stderr.matches("  straddling\n").count(), 1 + usize::from(cfg!(unix)), "{stderr}");
}

#[test]
#[cfg(target_os = "linux")]
fn a_signal_starts_and_stops_even_before_the_first_annotation() {
    // SAFETY: the call has no preconditions.
    let signal = || unsafe { libc::raise(libc::SIGUSR2) };
    let mut scenario = scenario(|| {
        for round in 0..2 {
            signal();
            scoped_range!("round {round}");
            signal();
            mark!("between", payload = unevaluated());
        }
    });
    traced(&mut scenario).env("GPU_RANGE_WINDOW", "signal").run();
    assert_eq!(names(&scenario.read("trace.json")), "round 0 round 1");
}

#[test]
fn a_window_that_is_malformed_or_never_opens_is_named() {
    let mut scenario = scenario(|| mark!("mark"));
    let stderr = traced(&mut scenario).env("GPU_RANGE_WINDOW", "5s-7s").run().stderr;
    assert!(stderr.starts_with("gpu-range: GPU_RANGE_WINDOW: ignoring `5s-7s`: write"), "{stderr}");
    assert_eq!(names(&scenario.read("trace.json")), "mark");
    let stderr = scenario.env("GPU_RANGE_WINDOW", "1h..").run().stderr;
    assert!(stderr.starts_with("gpu-range: GPU_RANGE_WINDOW never opened"), "{stderr}");
}

//! CUPTI traces only while the recorder's window is open.

use crate::gpu::{self, Report, install};
use gpu_range::{Capture, mark, scoped_range};
use gpu_range_conformance::scenario;
use std::{
    thread,
    time::{Duration, Instant},
};

fn await_tracing(is_on: bool) {
    let start = Instant::now();
    while gpu::is_tracing() != 2 * i32::from(is_on) {
        assert!(start.elapsed() < Duration::from_secs(60), "tracing never became {is_on}");
        thread::sleep(Duration::from_millis(1));
    }
}

#[test]
fn a_capture_window_has_its_own_work_and_the_ranges_of_earlier_graphs() {
    let mut scenario = scenario(|| {
        let stream = gpu::stream(0);
        let graph = stream.capture(|| {
            mark!("unwanted");
            scoped_range!("layer", { stream.launch(c"replayed", 1) });
        });
        assert!(!gpu_range::is_recording());
        for _ in 0..2 {
            await_tracing(false);
            thread::sleep(Duration::from_millis(300));
            scoped_range!("before", { stream.launch(c"unwanted", 1) });
            let window = Capture::start().unwrap();
            scoped_range!("inside", {
                (gpu::replay(stream, graph), stream.launch(c"slow", 50_000))
            });
            drop(window);
            scoped_range!("after", { stream.launch(c"unwanted", 1) });
        }
    });
    let report = Report::of_run(install(&mut scenario, 13).env("GPU_RANGE_WINDOW", "capture"));
    assert_eq!(report.kernels(), ["inside > layer: replayed x2", "inside: slow x2"]);
    assert_eq!(report.row("layer")["calls"], 0);
    assert!(!scenario.read("trace.json").contains("unwanted"));
    assert!(report.0["devices"][0]["busy_share"].as_f64().unwrap() > 0.5);
}

#[test]
fn a_signal_switches_tracing() {
    let mut scenario = scenario(|| {
        let stream = gpu::stream(0);
        for (is_on, name) in [(true, c"first"), (false, c"unwanted"), (true, c"second")] {
            // SAFETY: the recorder handles this signal.
            unsafe { libc::raise(libc::SIGUSR2) };
            await_tracing(is_on);
            scoped_range!("request", { stream.launch(name, 1) });
        }
    });
    let report = Report::of_run(install(&mut scenario, 13).env("GPU_RANGE_WINDOW", "signal"));
    assert_eq!(report.kernels(), ["request: first x1", "request: second x1"]);
}

#[test]
fn a_span_of_time_switches_tracing() {
    let mut scenario = scenario(|| {
        let stream = gpu::stream(0);
        for (is_on, name) in [(true, c"wanted"), (false, c"unwanted")] {
            await_tracing(is_on);
            thread::sleep(Duration::from_millis(10));
            scoped_range!("request", { stream.launch(name, 1) });
        }
    });
    let report = Report::of_run(install(&mut scenario, 13).env("GPU_RANGE_WINDOW", "200ms..3s"));
    assert_eq!(report.kernels(), ["request: wanted x1"]);
}

#[test]
fn nothing_is_recorded_while_annotations_are_disabled() {
    let mut scenario = scenario(|| {
        let stream = gpu::stream(0);
        for (is_enabled, name) in [(false, c"unwanted"), (true, c"wanted")] {
            gpu_range::set_enabled(is_enabled);
            scoped_range!("request", { stream.launch(name, 1) });
        }
    });
    assert_eq!(Report::of_run(install(&mut scenario, 13)).kernels(), ["request: wanted x1"]);
}

//! Beside a client that uses CUPTI without subscribing, as torch's profiler does. That client keeps
//! its kernels, and one line says what the table lacks.

use crate::gpu::{self, Report, VERSIONS, await_in_trace, install};
use gpu_range::{Capture, recorder::Recorder, scoped_range};
use gpu_range_conformance::{Scenario, scenario};
use std::{env, thread, time::Duration};

fn start_other_client() {
    gpu::start_other_client(env::var("HAS_CLOCK").unwrap().parse().unwrap());
}

/// With each CUPTI, and with a client that brings its own clock and one that does not.
fn in_each_setting(scenario: &mut Scenario, check: impl Fn(&mut Scenario, bool)) {
    for version in VERSIONS {
        install(scenario, version);
        for has_clock in [true, false] {
            check(scenario.env("HAS_CLOCK", u8::from(has_clock).to_string()), has_clock);
        }
    }
}

#[test]
fn a_client_that_comes_later_takes_over() {
    let mut scenario = scenario(|| {
        let stream = gpu::stream(0);
        stream.run("before", 100);
        await_in_trace(r#""work""#, 100);
        start_other_client();
        // Long enough for flushes to use its buffers up.
        for _ in 0..50 {
            stream.run("during", 20);
            thread::sleep(Duration::from_millis(30));
        }
        assert_eq!(gpu::stop_other_client(), 1000);
        stream.run("after", 100);
    });
    in_each_setting(&mut scenario, |scenario, has_clock| {
        let (report, line) = Report::of_loss(scenario);
        assert_eq!(report.kernels(), ["before: k x100"]);
        assert!(line.starts_with("GPU launches left out: 1100 "), "{line}");
        assert_eq!(line.contains("another profiler"), has_clock, "{line}");
    });
}

#[test]
fn the_end_of_a_recording_leaves_a_later_client_alone() {
    let mut scenario = scenario(|| {
        let (stream, recorder) = (gpu::stream(0), Recorder::start("trace.json").unwrap());
        // This buffer is still out when the client comes, and goes to that.
        scoped_range!("before", { (0..2).for_each(|_| stream.launch(c"slow", 200_000)) });
        start_other_client();
        scoped_range!("during", { (0..100).for_each(|_| stream.launch(c"k", 2000)) });
        let summary = recorder.finish().unwrap();
        stream.run("unrecorded", 100);
        assert_eq!(gpu::stop_other_client(), 200);
        assert!((100..=102).contains(&summary.gpus.missing), "{summary}");
    });
    in_each_setting(&mut scenario, |scenario, _| _ = scenario.env("GPU_RANGE_TRACE", "").run());
}

#[test]
fn a_client_that_came_first_keeps_cupti() {
    let mut scenario = scenario(|| {
        let stream = gpu::stream(0);
        start_other_client();
        stream.launch(c"slow", 50_000);
        let recorder = Recorder::start("trace.json").unwrap();
        stream.run("during", 100);
        eprintln!("{}", recorder.finish().unwrap());
        stream.run("after", 100);
        assert_eq!(gpu::stop_other_client(), 201);
    });
    in_each_setting(&mut scenario, |scenario, _| {
        let (report, line) = Report::of_loss(scenario.env("GPU_RANGE_TRACE", ""));
        assert!(line.starts_with("GPU launches left out: 100 or more: another profiler"), "{line}");
        assert!(report.kernels().is_empty());
    });
}

#[test]
fn a_client_that_has_finished_is_no_hindrance() {
    let mut scenario = scenario(|| {
        let stream = gpu::stream(0);
        start_other_client();
        stream.run("earlier", 100);
        assert_eq!(gpu::stop_other_client(), 100);
        let recorder = Recorder::start("trace.json").unwrap();
        stream.run("later", 100);
        eprintln!("{}", recorder.finish().unwrap());
    });
    in_each_setting(&mut scenario, |scenario, _| {
        assert_eq!(
            Report::of_run(scenario.env("GPU_RANGE_TRACE", "")).kernels(),
            ["later: k x100"]
        );
    });
}

#[test]
fn a_window_does_not_switch_another_clients_tracing() {
    let mut scenario = scenario(|| {
        let stream = gpu::stream(0);
        start_other_client();
        let window = Capture::start().unwrap();
        stream.run("inside", 100);
        drop(window);
        thread::sleep(Duration::from_millis(200));
        stream.run("outside", 100);
        assert_eq!(gpu::stop_other_client(), 200);
    });
    in_each_setting(&mut scenario, |scenario, _| {
        let (_, line) = Report::of_loss(scenario.env("GPU_RANGE_WINDOW", "capture"));
        assert!(line.starts_with("GPU launches left out: 100 "), "{line}");
    });
}

/// It has stopped tracing, but CUPTI still has its buffer, which it will free.
#[test]
fn a_buffer_of_another_client_is_never_taken() {
    let mut scenario = scenario(|| {
        let stream = gpu::stream(0);
        start_other_client();
        stream.run("earlier", 1);
        gpu::pause_other_client();
        let recorder = Recorder::start("trace.json").unwrap();
        stream.run("later", 10);
        let summary = recorder.finish().unwrap();
        let launches = summary.rows[0].work.map_or(0, |work| work.launches);
        assert_eq!(launches + summary.gpus.missing, 10);
        gpu::stop_other_client();
    });
    in_each_setting(&mut scenario, |scenario, _| _ = scenario.env("GPU_RANGE_TRACE", "").run());
}

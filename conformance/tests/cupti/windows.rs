//! CUPTI traces only while the recorder's window is open.

use crate::gpu::{self, Report, install};
use gpu_range::{Capture, mark, recorder::Recorder, scoped_range};
use gpu_range_conformance::scenario;
use std::{
    env, fs, thread,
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

#[test]
fn a_context_that_is_made_in_a_window_is_not_slowed_after_it() {
    let mut scenario = scenario(|| {
        let window = Capture::start().unwrap();
        let stream = gpu::stream(0);
        assert_eq!(gpu::is_clock_early(), 1);
        stream.run("inside", 1);
        drop(window);
        await_tracing(false);
    });
    let report = Report::of_run(install(&mut scenario, 13).env("GPU_RANGE_WINDOW", "capture"));
    assert_eq!(report.kernels(), ["inside: k x1"]);
}

#[test]
fn a_recapture_is_a_capture() {
    let mut scenario = scenario(|| {
        let [capturing, recapturing] = [0; 2].map(gpu::stream);
        let old = recapturing.capture(|| recapturing.launch(c"old", 1));
        let graph = capturing.capture(|| {
            gpu::begin_recapture(recapturing, old);
            recapturing.launch(c"new", 1);
            gpu::end_capture(recapturing);
            scoped_range!("layer", { capturing.launch(c"replayed", 1) });
        });
        let _window = Capture::start().unwrap();
        scoped_range!("step", { gpu::replay(capturing, graph) });
    });
    let report = Report::of_run(install(&mut scenario, 13).env("GPU_RANGE_WINDOW", "capture"));
    assert_eq!(report.kernels(), ["step > layer: replayed x1"]);
}

#[test]
fn late_loads_cupti_when_a_window_first_opens() {
    let mut scenario = scenario(|| {
        let stream = gpu::stream(0);
        let graph = stream.capture(|| scoped_range!("layer", { stream.launch(c"replayed", 1) }));
        stream.run("before", 1);
        thread::sleep(Duration::from_millis(200));
        assert!(!fs::read_to_string("/proc/self/maps").unwrap().contains("libcupti"));
        let window = env::var_os("BY_SIGNAL").is_none().then(|| Capture::start().unwrap());
        if window.is_none() {
            // SAFETY: the recorder handles this signal.
            unsafe { libc::raise(libc::SIGUSR2) };
            await_tracing(true);
        }
        scoped_range!("step", { (gpu::replay(stream, graph), stream.launch(c"k", 1)) });
    });
    install(&mut scenario, 13).env("GPU_RANGE_KERNELS", " Late,");
    let expected = ["step: k x1", "step: replayed x1"];
    assert_eq!(Report::of_run(scenario.env("GPU_RANGE_WINDOW", "capture")).kernels(), expected);
    scenario.env("GPU_RANGE_WINDOW", "signal").env("BY_SIGNAL", "1");
    assert_eq!(Report::of_run(&scenario).kernels(), expected);
}

#[test]
fn with_no_window_late_and_a_misspelling_record_from_the_start() {
    let mut scenario = scenario(|| gpu::stream(0).run("step", 1));
    let report = Report::of_run(install(&mut scenario, 13).env("GPU_RANGE_KERNELS", "late"));
    assert_eq!(report.kernels(), ["step: k x1"]);
    let stderr = scenario.env("GPU_RANGE_KERNELS", "lazy").run().stderr;
    assert_eq!(stderr.matches("GPU_RANGE_KERNELS: ignoring `lazy`").count(), 1, "{stderr}");
    assert_eq!(Report::of(&scenario, "trace.json").kernels(), ["step: k x1"]);
}

#[test]
fn a_sampled_call_has_its_kernels_and_tracing_is_off_between_samples() {
    for version in gpu::VERSIONS {
        let mut scenario = scenario(|| {
            let stream = gpu::stream(0);
            let graph =
                stream.capture(|| scoped_range!("layer", { stream.launch(c"replayed", 1) }));
            for _ in 0..100 {
                await_tracing(false);
                scoped_range!("step", {
                    gpu::replay(stream, graph);
                    thread::scope(|scope| _ = scope.spawn(|| stream.run("backward", 2)));
                    stream.launch(c"outlasting", 500);
                });
                stream.run("between", 1);
            }
        });
        let report = Report::of_run(
            install(&mut scenario, version).env("GPU_RANGE_WINDOW", "every:20:step"),
        );
        assert_eq!(
            report.kernels(),
            ["backward: k x10", "step > layer: replayed x5", "step: outlasting x5"]
        );
        assert_eq!(report.0["selections"][0]["calls"], 100);
    }
}

#[test]
fn a_slow_call_has_its_kernels_even_those_that_ran_after_it() {
    let mut scenario = scenario(|| {
        let stream = gpu::stream(0);
        stream.run("long before", 1);
        thread::sleep(Duration::from_millis(100));
        scoped_range!("step", {
            thread::sleep(Duration::from_millis(30));
            scoped_range!("gemm", fields(flops = 1e9), { stream.launch(c"first", 50_000) });
            stream.launch(c"queued", 1);
        });
        stream.run("afterwards", 1);
    });
    install(&mut scenario, 13).env("GPU_RANGE_WINDOW", "slow:20ms:step").run();
    let report = Report::of(&scenario, "trace.json");
    assert_eq!(report.kernels(), ["step > gemm: first x1", "step: queued x1"]);
    assert!(report.0["devices"][0].is_null(), "a selection cannot say how busy the GPU was");
}

#[test]
fn a_snapshot_has_the_work_that_has_finished() {
    let mut scenario = scenario(|| {
        let (recorder, stream) = (Recorder::in_memory().unwrap(), gpu::stream(0));
        for launches in 1..20 {
            let before = recorder.snapshot();
            stream.run("proof", launches);
            let work = recorder.snapshot().since(&before).rows[0].work.unwrap();
            assert_eq!(work.launches, u64::from(launches));
        }
    });
    install(&mut scenario, 13).env("GPU_RANGE_TRACE", "0").run();
}

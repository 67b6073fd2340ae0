//! Work that is not in the table is counted under it: at exit, in `Summary`, and by `report`.

use crate::gpu::{self, Report, Stream, VERSIONS, await_in_trace, install};
use gpu_range::{recorder::Recorder, scoped_range};
use gpu_range_conformance::scenario;
use std::{
    env, process,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    thread,
    time::{Duration, Instant},
};

#[test]
fn work_in_flight_is_awaited_and_what_is_lost_is_counted() {
    let mut scenario = scenario(|| {
        scoped_range!("leaving");
        let [destroyed, slow, failing] = [0; 3].map(gpu::stream);
        destroyed.launch(c"orphan", 1000);
        gpu::destroy_context(destroyed);
        gpu::drop_records(3);
        (0..5).for_each(|_| slow.launch(c"in_flight", 50_000));
        failing.launch(c"failed", -1);
        process::exit(0);
    });
    let stderr = install(&mut scenario, 13).run().stderr;
    assert!(
        stderr.contains("left out: 3 that CUPTI dropped")
            && stderr.contains("left out: 1 that had failed"),
        "{stderr}"
    );
    let report = Report::of(&scenario, "trace.json");
    assert_eq!(report.kernels(), ["leaving: in_flight x2", "leaving: orphan x1"]);
    assert_eq!([&report.0["gpu_dropped"], &report.0["gpu_unfinished"]], [3, 1]);
    assert_eq!(report.0["gpu_missing"], 0);
}

#[test]
fn a_record_with_no_time_is_not_called_unfinished() {
    let mut scenario = scenario(|| {
        let stream = gpu::stream(0);
        gpu::leave_untimed(7);
        stream.run("crowded", 10);
    });
    let (report, line) = Report::of_loss(install(&mut scenario, 13));
    assert!(line.contains("7 that CUPTI could not time"), "{line}");
    assert_eq!(report.kernels(), ["crowded: k x3"]);
    assert_eq!(["untimed", "unfinished"].map(|name| &report.0[format!("gpu_{name}")]), [7, 0]);
}

#[test]
fn launches_that_get_no_record_are_counted() {
    let mut scenario = scenario(|| {
        let stream = gpu::stream(0);
        let graph = stream.capture(|| stream.launch(c"node", 1));
        let recorder = env::var_os("FROM_CODE").map(|_| Recorder::start("trace.json").unwrap());
        stream.run("before", 101);
        gpu::stop_kernel_records();
        stream.run("after", 100);
        (0..5).for_each(|_| gpu::replay(stream, graph));
        if let Some(summary) = recorder.map(|recorder| recorder.finish().unwrap()) {
            assert_eq!(summary.gpus.missing, 105);
            eprintln!("{summary}");
        }
    });
    install(&mut scenario, 13);
    for (name, value) in [("GPU_RANGE_TRACE", "trace.json"), ("FROM_CODE", "1")] {
        let (report, line) = Report::of_loss(scenario.env("GPU_RANGE_TRACE", "").env(name, value));
        assert_eq!(line, "GPU launches left out: 105 that CUPTI had given no record of.");
        assert_eq!(report.kernels(), ["before: k x101"]);
    }
}

#[test]
fn a_call_that_runs_nothing_is_no_loss() {
    let mut scenario = scenario(|| {
        let stream = gpu::stream(0);
        gpu::begin_capture(stream);
        stream.launch(c"old", 1);
        let source = gpu::end_capture(stream);
        gpu::begin_recapture(stream, source);
        stream.launch(c"new", 1);
        gpu::end_capture(stream);
        scoped_range!("step");
        gpu::replay(stream, gpu::instantiate(source));
        gpu::replay(stream, stream.capture(|| {}));
        Stream(0).launch(c"refused", 1);
    });
    let report = Report::of_run(install(&mut scenario, 13));
    assert_eq!(report.kernels(), ["step: new x1"]);
}

#[test]
fn the_end_of_cupti_is_heard() {
    for version in VERSIONS {
        let mut scenario = scenario(|| {
            let stream = gpu::stream(0);
            stream.run("before", 100);
            await_in_trace(r#""work""#, 100);
            gpu::shut_down(env::var("IS_ERROR").unwrap().parse().unwrap());
            stream.run("after", 100);
        });
        install(&mut scenario, version);
        for (is_error, cause) in [
            ("1", "CUPTI has stopped after CUPTI_ERROR_UNKNOWN (999): the driver is gone."),
            ("0", "CUPTI was shut down, by an error or by another library."),
        ] {
            let (report, line) = Report::of_loss(scenario.env("IS_ERROR", is_error));
            assert_eq!(line, format!("GPU work is left out: {cause}"));
            assert_eq!(report.kernels(), ["before: k x100"]);
        }
    }
}

/// The stream is never empty, and the host runs ahead or keeps pace.
#[test]
fn a_busy_gpu_holds_back_little_and_a_kill_counts_the_rest() {
    const STEPS: u32 = 300;
    let mut scenario = scenario(|| {
        let (stream, start) = (gpu::stream(0), Instant::now());
        let pace = Duration::from_millis(env::var("PACE").unwrap().parse().unwrap());
        stream.launch(c"head_start", 20_000);
        for step in 1..=STEPS {
            scoped_range!("step", { stream.launch(c"gemm", 10_000) });
            thread::sleep((start + step * pace).saturating_duration_since(Instant::now()));
        }
        scoped_range!("step", { stream.launch(c"endless", -1) });
        // The endless kernel may keep a tenth of a second's work from coming.
        await_in_trace(r#""gemm""#, STEPS as usize - 10);
        thread::sleep(Duration::from_millis(500));
        // SAFETY: the call has no preconditions.
        unsafe { libc::raise(libc::SIGKILL) };
    });
    for pace in ["10", "0"] {
        let ended = install(&mut scenario, 13).env("PACE", pace).command().output().unwrap();
        assert_eq!(ended.status.code(), None, "{}", String::from_utf8_lossy(&ended.stderr));
        let report = Report::of(&scenario, "trace.json");
        let missing = report.0["gpu_missing"].as_u64().unwrap();
        assert_eq!(report.work("step")[0] + missing, u64::from(STEPS) + 1);
    }
}

/// Far more buffers than usual are out at once. The stand-in aborts on a null one.
#[test]
fn a_long_queue_loses_nothing() {
    let mut scenario = scenario(|| {
        let stream = gpu::stream(0);
        stream.launch(c"first", 1_000_000);
        stream.run("queued", 5000);
    });
    assert_eq!(Report::of_run(install(&mut scenario, 12)).work("queued")[0], 5000);
}

#[test]
fn records_come_while_every_launch_waits_for_a_full_queue() {
    let mut scenario = scenario(|| {
        static IS_DONE: AtomicBool = AtomicBool::new(false);
        let stream = gpu::stream(0);
        gpu::limit_queue(10_000_000);
        let launcher = thread::spawn(move || {
            while !IS_DONE.load(Relaxed) {
                stream.launch(c"queued", 2000);
            }
        });
        await_in_trace(r#""name":"queued""#, 200);
        IS_DONE.store(true, Relaxed);
        launcher.join().unwrap();
    });
    assert!(Report::of_run(install(&mut scenario, 13)).0["gpu_missing"] == 0);
}

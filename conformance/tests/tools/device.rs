//! Windows, waits and GPU times, against a stand-in driver. `gpu/check` does it on a real GPU.

use crate::{
    foreign,
    stand_in::{self, heard},
};
use cudarc::driver::CudaContext;
use gpu_range::{
    Capture,
    device::{self, Stream},
    future_range, gpu_range,
    recorder::Recorder,
    scoped_range, testing,
};
use gpu_range_conformance::{Scenario, scenario};
use serde_json::Value;
use std::{ffi::CStr, thread, time::Duration};

/// Calls a function of the stand-in, as the program's own CUDA code would.
fn driver(name: &CStr, argument: usize) -> i32 {
    foreign::call("libcuda.so.1", name, argument)
}

pub fn create_context() -> usize {
    let mut context = 0;
    driver(c"cuInit", 0);
    driver(c"cuDevicePrimaryCtxRetain", (&raw mut context).expose_provenance());
    context
}

/// With the ROCTx stand-in too, which puts ranges in the same log.
fn raw_stream() -> Stream {
    // SAFETY: the stand-in does not read the handle.
    unsafe { Stream::from_cuda(0x20 as *mut u8) }
}

pub fn with_driver(scenario: &mut Scenario) -> &mut Scenario {
    stand_in::build(scenario, "cuda.c", "libcuda.so.1", &[]);
    let roctx = stand_in::build(scenario, "roctx.c", "roctx.so", &["LEGACY"]);
    scenario.env("GPU_RANGE_ROCTX", roctx)
}

#[test]
fn only_the_outermost_window_calls_the_driver() {
    #[gpu_range(capture)]
    fn main() {
        assert_eq!(driver(c"context_depth", 0), 0);
        drop(Capture::start().unwrap());
    }
    let mut scenario = scenario(|| {
        main();
        let first = Capture::start().unwrap();
        let overlapping = thread::spawn(Capture::start).join().unwrap().unwrap();
        drop(first);
        gpu_range::mark!("still open");
        drop(overlapping);
        let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
        runtime.block_on(future_range!("task", capture, tokio::task::yield_now()));
    });
    let windows = ["push main; pop", "mark still open", "push task; pop; push task; pop"];
    let expected =
        windows.map(|inside| format!("profiler start; {inside}; profiler stop")).join("; ");
    assert_eq!(stand_in::run(with_driver(&mut scenario)), expected);
}

#[test]
fn the_option_obeys_a_tool_that_takes_no_ranges_and_ignores_the_filter() {
    let mut scenario = scenario(|| scoped_range!("window", capture, {}));
    with_driver(&mut scenario).env("GPU_RANGE_FILTER", "other");
    assert_eq!(stand_in::run(&scenario), "profiler start; profiler stop");
    assert_eq!(stand_in::run(scenario.env("GPU_RANGE_ROCTX", "off")), "");
    assert_eq!(
        stand_in::run(scenario.env("CUDA_INJECTION64_PATH", "nsys")),
        "profiler start; profiler stop"
    );
}

#[test]
fn a_refused_window_is_an_error_that_names_the_call() {
    let mut scenario = scenario(|| {
        let error = Capture::start().unwrap_err();
        assert_eq!(
            (error.to_string().as_str(), error.code()),
            ("cuProfilerStart failed: an unknown error (5)", Some(5))
        );
        (0..2).for_each(|_| scoped_range!("window", capture, {}));
    });
    let stderr = with_driver(&mut scenario).env("FAIL_cuProfilerStart", "5").run().stderr;
    assert_eq!(
        (stderr.lines().count(), heard(&scenario).as_str()),
        (1, "push window; pop; push window; pop")
    );
}

#[test]
fn sync_waits_round_the_range_and_only_while_recording() {
    let mut scenario = scenario(|| {
        scoped_range!("before CUDA", sync, {});
        let context = create_context();
        scoped_range!("no context", sync, { assert_eq!(driver(c"context_depth", 0), 0) });
        driver(c"cuCtxPushCurrent_v2", context);
        gpu_range::set_enabled(false);
        scoped_range!("disabled", sync, {});
        assert_eq!(device::timed(|| 7).unwrap().0, 7);
        assert_eq!(driver(c"context_depth", 0), 1);
    });
    assert_eq!(
        stand_in::run(with_driver(&mut scenario)),
        "push before CUDA; pop; wait; push no context; wait; pop; wait; wait"
    );
}

#[test]
fn a_kernels_error_is_reported() {
    let mut scenario = scenario(|| {
        create_context();
        scoped_range!("synced", sync, {});
        assert_eq!(device::timed(|| ()).unwrap_err().code(), Some(719));
    });
    let stderr = with_driver(&mut scenario).env("FAIL_cuCtxSynchronize", "719").run().stderr;
    assert_eq!(
        stderr,
        "gpu-range: `sync`: cuCtxSynchronize failed: CUDA_ERROR_LAUNCH_FAILED (719)\n"
    );
}

#[test]
fn with_no_driver_or_no_gpu_the_options_give_plain_ranges() {
    let mut scenario = scenario(|| {
        let events =
            testing::record(|| scoped_range!("plain", capture, sync, stream = Stream::DEFAULT, {}));
        assert_eq!(events.to_string(), "plain\n");
        drop(Capture::start().unwrap());
        assert!(device::list().iter().all(|gpu| gpu.cuda_ordinal.is_none()));
        println!("{}", device::timed(|| unreachable!()).unwrap_err());
    });
    with_driver(&mut scenario).env("FAIL_cuInit", "100").env("GPU_RANGE_TRACE", "trace.json");
    assert!(scenario.run().stdout.contains("cuInit failed: CUDA_ERROR_NO_DEVICE (100)"));
    // A file that is no library hides a real driver, if the machine has one.
    std::fs::write(scenario.path("libcuda.so.1"), "").unwrap();
    let ran = scenario.run();
    assert!(
        ran.stdout.contains("no CUDA driver: ") && !ran.stderr.contains("gpu-range:"),
        "{}",
        ran.stderr
    );
}

#[test]
fn stream_ranges_get_a_track_and_a_column() {
    let mut scenario = scenario(|| {
        create_context();
        let stream = raw_stream();
        device::name_stream(&stream, "compute");
        // Reading this one sets the anchor, before the GPU's own clock runs ahead.
        scoped_range!("first", stream = stream, {});
        while !std::fs::read_to_string("trace.json").unwrap().contains("compute on") {
            thread::sleep(Duration::from_millis(5));
        }
        scoped_range!("outer {}", 1, stream = stream, {
            driver(c"launch", 1_000_000);
            scoped_range!("inner", stream = stream, payload = 2, { driver(c"launch", 3_000_000) });
        });
        scoped_range!("straddling", stream = stream, { driver(c"set_capturing", 1) });
        scoped_range!("captured", stream = stream, sync, {});
        assert_eq!(driver(c"context_depth", 0), 0);
        driver(c"cuDevicePrimaryCtxRelease_v2", 0);
    });
    let table = with_driver(&mut scenario).env("GPU_RANGE_TRACE", "trace.json").run().stderr;
    assert!(
        table.contains("4.00ms  outer {}")
            && table.contains("3.00ms  inner")
            && table.contains(" -  captured"),
        "{table}"
    );
    let trace: Vec<Value> = serde_json::from_str(&scenario.read("trace.json")).unwrap();
    let name = "compute on Stand-in GPU (7777:3b:00.0)";
    let track = &trace.iter().find(|event| event["args"]["name"] == name).unwrap()["tid"];
    let ranges: Vec<_> =
        trace.iter().filter(|event| event["tid"] == *track && event["ph"] == "X").collect();
    assert_eq!(
        ranges.iter().map(|range| &range["name"]).collect::<Vec<_>>(),
        ["first", "inner", "outer 1"]
    );
    assert_eq!(ranges[1]["args"]["payload"], 2);
}

#[test]
fn events_are_pooled() {
    let mut scenario = scenario(|| {
        driver(c"cuCtxPushCurrent_v2", create_context());
        for _ in 0..20 {
            let recorder = Recorder::start("trace.json").unwrap();
            scoped_range!("timed", stream = Stream::DEFAULT, {});
            assert!(recorder.finish().unwrap().rows[0].gpu.is_some());
        }
    });
    assert!(stand_in::run(with_driver(&mut scenario)).matches("event").count() <= 8);
}

#[test]
fn the_list_has_each_id() {
    let mut scenario = scenario(|| {
        let gpu = &device::list()[0];
        assert_eq!((gpu.name.as_str(), gpu.cuda_ordinal), ("Stand-in GPU", Some(0)));
        assert_eq!(
            gpu.ids.iter().map(ToString::to_string).collect::<Vec<_>>(),
            ["luid:00000001:0000d1a7", "7777:3b:00.0", "GPU-abababab-abab-abab-abab-abababababab"]
        );
    });
    with_driver(&mut scenario).run();
}

#[test]
fn a_context_that_safe_code_drops_lasts_until_its_times_are_read() {
    let mut scenario = scenario(|| {
        let recorder = Recorder::start("trace.json").unwrap();
        let stream = CudaContext::new_non_primary(0, 0).unwrap().default_stream();
        scoped_range!("kernel", stream = stream, {});
        drop(stream);
        assert!(recorder.finish().unwrap().rows[0].gpu.is_some());
    });
    assert!(stand_in::run(with_driver(&mut scenario)).ends_with("destroy"));
}

#[test]
fn the_default_stream_is_not_timed_in_a_context_that_nothing_keeps() {
    let mut scenario = scenario(|| {
        let recorder = Recorder::start("trace.json").unwrap();
        let context = CudaContext::new_non_primary(0, 0).unwrap();
        scoped_range!("kernel", stream = Stream::DEFAULT, { drop(context) });
        assert!(recorder.finish().unwrap().rows[0].gpu.is_none());
    });
    assert!(with_driver(&mut scenario).run().stderr.contains("pass a stream of that context"));
}

#[test]
fn finishing_leaves_the_threads_park_token() {
    let mut scenario = scenario(|| {
        driver(c"cuCtxPushCurrent_v2", create_context());
        let recorder = Recorder::start("trace.json").unwrap();
        scoped_range!("kernel", stream = Stream::DEFAULT, {});
        foreign::in_time(|| {
            thread::current().unpark();
            recorder.finish().unwrap();
            thread::park();
        });
    });
    with_driver(&mut scenario).run();
}

#[test]
fn a_driver_may_call_back_into_a_range_that_waits() {
    extern "C" fn synced() {
        scoped_range!("synced", sync, {});
    }
    let mut scenario = scenario(|| {
        driver(c"cuCtxPushCurrent_v2", create_context());
        foreign::set_hook("libcuda.so.1", c"during_wait", synced);
        synced();
    });
    assert_eq!(stand_in::run(with_driver(&mut scenario)), "wait; push synced; wait; pop");
}

#[test]
fn children_forked_during_waits_and_timings_do_not_hang() {
    fn work() {
        scoped_range!("kernel", sync, stream = Stream::DEFAULT, {});
    }
    let mut scenario = scenario(|| {
        let context = create_context();
        driver(c"cuCtxPushCurrent_v2", context);
        work();
        thread::spawn(move || {
            driver(c"cuCtxPushCurrent_v2", context);
            loop {
                work();
            }
        });
        (0..200).for_each(|_| foreign::in_child(work));
    });
    with_driver(&mut scenario)
        .env("STAND_IN_LOG", "/dev/null")
        .env("GPU_RANGE_TRACE", "/dev/null")
        .run();
}

#[test]
fn a_snapshot_has_the_gpu_time_of_what_has_finished() {
    let mut scenario = scenario(|| {
        create_context();
        let recorder = Recorder::in_memory().unwrap();
        for proof in 0..10 {
            let before = recorder.snapshot();
            scoped_range!("{proof}", stream = raw_stream(), { driver(c"launch", 1000) });
            let [row] = &recorder.snapshot().since(&before).rows[..] else { panic!() };
            assert!(row.calls == 1 && row.gpu.is_some(), "{row:?}");
        }
    });
    with_driver(&mut scenario).run();
}

#[test]
fn threads_that_come_and_go_use_their_tracks_again() {
    let mut scenario = scenario(|| {
        create_context();
        let recorder = Recorder::start("trace.json").unwrap();
        for _ in 0..30 {
            let work = || scoped_range!("timed", stream = raw_stream(), {});
            (0..100).for_each(|_| std::thread::spawn(work).join().unwrap());
            _ = recorder.snapshot();
        }
    });
    with_driver(&mut scenario).run();
    let trace: Vec<serde_json::Value> = serde_json::from_str(&scenario.read("trace.json")).unwrap();
    let tracks: Vec<_> = trace
        .iter()
        .filter(|event| event["row"].is_u64())
        .map(|event| event["tid"].as_u64().unwrap())
        .collect();
    assert_eq!(tracks.len(), 3000);
    assert!(tracks.iter().all(|track| track - 0x7000_0000 < 1200));
}

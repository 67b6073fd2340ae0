//! ROCTx, against a strict stand-in that is found the way the real libraries are.

use crate::stand_in::{self, heard};
use gpu_range::{Capture, counter, device, mark, scoped_range, start_range, status};
use gpu_range_conformance::{Scenario, scenario};
use std::thread;

const SDK: &str = "librocprofiler-sdk-roctx.so.1";
const LEGACY: &str = "libroctx64.so.4";

pub fn attach(scenario: &mut Scenario) -> &mut Scenario {
    stand_in::build(scenario, "roctx.c", SDK, &[]);
    scenario.env("ROCP_TOOL_LIBRARIES", "librocprofiler-sdk-tool.so")
}

#[test]
fn each_tool_gets_the_library_that_it_hears() {
    let mut scenario = scenario(|| {
        mark!("hello");
        println!("{:?}", status().roctx);
    });
    stand_in::build(&mut scenario, "roctx.c", LEGACY, &["LEGACY"]);
    stand_in::build(&mut scenario, "roctx.c", "librocprofiler-sdk-roctx.so.0", &[]);
    let incomplete = stand_in::build(&mut scenario, "roctx.c", "incomplete.so", &["INCOMPLETE"]);
    std::fs::create_dir(scenario.path("rocm")).unwrap();
    let preloaded = stand_in::build(&mut scenario, "roctx.c", &format!("rocm/{SDK}"), &["TOOL"]);
    for (variable, value, expected) in [
        ("ROCTRACER_DOMAIN", "hip", "Err(\"no AMD profiler"),
        ("ROCTRACER_DOMAIN", "hip:roctx", "Ok(\"libroctx64.so.4"),
        ("ROCPROFILER_ROCTX_TRACE", "1", "Ok(\"libroctx64.so.4"),
        ("ROCP_TOOL_ATTACH", "1", "Ok(\"librocprofiler-sdk-roctx.so.0"),
        ("LD_PRELOAD", preloaded.to_str().unwrap(), &format!("Ok({preloaded:?}")),
        ("GPU_RANGE_ROCTX", " Legacy ", "Ok(\"libroctx64.so.4"),
        ("GPU_RANGE_ROCTX", "SDK", "Ok(\"librocprofiler-sdk-roctx.so.0"),
        ("GPU_RANGE_ROCTX", "newest", "Err(\"GPU_RANGE_ROCTX is `newest`"),
        ("GPU_RANGE_ROCTX", "missing.so", "Err(\"missing.so: cannot open"),
        (
            "GPU_RANGE_ROCTX",
            incomplete.to_str().unwrap(),
            &format!("Err(\"{} has no roctxRangePop", incomplete.display()),
        ),
    ] {
        let stdout = gpu_range_conformance::stdout(scenario.command().env(variable, value));
        assert!(stdout.contains(expected), "{variable}={value}: {stdout}");
        assert_eq!(heard(&scenario), if expected.starts_with("Ok") { "mark hello" } else { "" });
    }
}

#[test]
fn either_library_hears_every_form() {
    let mut scenario = scenario(|| {
        gpu_range::name_thread("worker");
        device::name_device(1, "second");
        // SAFETY: the stand-in does not read the handle.
        device::name_stream(&unsafe { device::Stream::from_hip(0x10 as *mut u8) }, "copies");
        scoped_range!("gemm", group = "blas", capture, {
            let moved = start_range!("moved {}", 1);
            thread::spawn(|| moved.end()).join().unwrap();
            scoped_range!("values", payload = 2, fields(name = "x"), { counter!("depth", 3) });
        });
    });
    let events = "push gemm::blas; start moved 1 as 1; stop 1; push values [payload=2 name=x]; mark depth [value=3]; pop; pop";
    assert_eq!(
        stand_in::run(attach(&mut scenario)),
        format!("thread worker; device 1 second; stream 0x10 copies; resume; {events}; pause")
    );
    stand_in::build(&mut scenario, "roctx.c", LEGACY, &["LEGACY"]);
    assert_eq!(
        stand_in::run(scenario.env("ROCP_TOOL_LIBRARIES", "").env("ROCTRACER_DOMAIN", "roctx")),
        events
    );
}

#[test]
fn a_range_opened_during_a_pause_closes_no_outer_one() {
    let mut scenario = scenario(|| {
        scoped_range!("outer");
        drop([Capture::start().unwrap(), Capture::start().unwrap()]);
        scoped_range!("paused");
        scoped_range!("window", capture, {});
    });
    assert_eq!(
        stand_in::run(attach(&mut scenario)),
        "push outer; resume; pause; resume; push window; pop; pause; pop"
    );
    assert_eq!(
        stand_in::run(scenario.env("ROCPROF_SELECTED_REGIONS", "1")),
        "resume; pause; resume; push window; pop; pause"
    );
}

#[test]
fn windows_race_with_ranges() {
    let mut scenario = scenario(|| {
        let work = || {
            for _ in 0..300 {
                scoped_range!("outer");
                scoped_range!("window", capture, {});
                scoped_range!("inner");
            }
        };
        scoped_range!("first window", capture, {});
        thread::scope(|scope| (0..4).for_each(|_| _ = scope.spawn(work)));
    });
    let heard = stand_in::run(attach(&mut scenario));
    assert_eq!(heard.matches("push window").count(), 1200);
    assert_eq!(heard.matches("push").count(), heard.matches("pop").count());
}

#[test]
fn rocprof_sys_gets_marks_for_a_start_end_range() {
    let mut scenario = scenario(|| start_range!("request", payload = 1).end());
    let tool = stand_in::build(&mut scenario, "roctx.c", SDK, &["TOOL", "ROCPROF_SYS"]);
    assert_eq!(
        stand_in::run(scenario.env("LD_PRELOAD", tool)),
        "mark request (start) [payload=1]; mark request (end)"
    );
}

#[test]
fn the_stand_in_fails_where_the_tools_do() {
    let mut scenario = scenario(|| {
        for name in std::env::var("CALLS").unwrap().split(' ') {
            let name = std::ffi::CString::new(name).unwrap();
            // SAFETY: each of these calls takes one word at most, and fails before it reads that.
            let call: extern "C" fn(usize) =
                unsafe { std::mem::transmute(libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr())) };
            call(0);
        }
    });
    let library = stand_in::build(&mut scenario, "roctx.c", SDK, &[]);
    for calls in [
        "roctxProfilerPause roctxProfilerPause",
        "roctxRangePop",
        "roctxProfilerPause roctxRangePushA",
    ] {
        let output =
            scenario.command().env("LD_PRELOAD", &library).env("CALLS", calls).output().unwrap();
        assert!(!output.status.success() && output.stderr.starts_with(b"stand-in: "), "{calls}");
    }
}

#[test]
fn waits_go_through_hip_when_the_program_has_loaded_it() {
    let mut scenario = scenario(|| {
        scoped_range!("synced", sync, {});
        println!(
            "{:?}",
            device::timed(|| mark!("timed")).map(drop).map_err(|error| error.to_string())
        );
    });
    let hip = stand_in::build(&mut scenario, "hip.c", "libamdhip64.so.7", &[]);
    assert_eq!(
        stand_in::run(attach(&mut scenario).env("LD_PRELOAD", hip)),
        "hip wait; push synced; hip wait; pop; hip wait; mark timed; hip wait"
    );
    assert!(
        scenario
            .env("HIP_ERROR", "719")
            .run()
            .stdout
            .contains("hipDeviceSynchronize failed: hipErrorLaunchFailure (719)")
    );
}

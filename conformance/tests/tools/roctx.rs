//! ROCTx, against a strict stand-in that is found the way the real libraries are.

use crate::{
    foreign,
    stand_in::{self, heard},
};
use gpu_range::{Capture, counter, device, mark, scoped_range, start_range, status};
use gpu_range_conformance::{Scenario, scenario};
use std::{
    cell::Cell,
    mem::ManuallyDrop,
    sync::atomic::{AtomicU32, Ordering::SeqCst},
    thread,
};

pub const SDK: &str = "librocprofiler-sdk-roctx.so.1";
const LEGACY: &str = "libroctx64.so.4";

pub fn attach(scenario: &mut Scenario) -> &mut Scenario {
    stand_in::build(scenario, "roctx.c", SDK, &[]);
    scenario.env("ROCP_TOOL_LIBRARIES", "librocprofiler-sdk-tool.so")
}

/// As C or Python code would.
pub fn pause() {
    foreign::call(SDK, c"roctxProfilerPause", 0);
}

pub fn resume() {
    foreign::call(SDK, c"roctxProfilerResume", 0);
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
        ("ROCTRACER_DOMAIN", "hip:roctx", "Err(\"roctracer hears"),
        ("ROCPROFILER_ROCTX_TRACE", "1", "Err(\"roctracer hears"),
        ("ROCPROFILER_REGISTER_FORCE_LOAD", "1", "Ok(\"librocprofiler-sdk-roctx.so.0"),
        ("ROCPROFILER_REGISTER_FORCE_LOAD", "0", "Err(\"no AMD profiler"),
        ("ROCPROFILER_REGISTER_LIBRARY", "sdk.so", "Ok(\"librocprofiler-sdk-roctx.so.0"),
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
        format!("thread worker; device 1 second; stream 0x10 copies; {events}; pause")
    );
    stand_in::build(&mut scenario, "roctx.c", LEGACY, &["LEGACY"]);
    assert_eq!(stand_in::run(scenario.env("GPU_RANGE_ROCTX", "legacy")), events);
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
        "push outer; pause; resume; push window; pop; pause; pop"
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
        thread::scope(|scope| (0..4).for_each(|_| _ = scope.spawn(work)));
    });
    let heard = stand_in::run(attach(&mut scenario));
    assert_eq!(heard.matches("push window").count(), 1200);
    assert_eq!(heard.matches("start").count(), heard.matches("stop").count());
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
        let call = |name| foreign::call(SDK, name, c"text".as_ptr().addr());
        for name in std::env::var("CALLS").unwrap().split(' ') {
            match name {
                "pause" => pause(),
                "push" => _ = call(c"roctxRangePushA"),
                "pop" => _ = call(c"roctxRangePop"),
                _ => foreign::at_exit(|| _ = foreign::call(SDK, c"roctxRangePop", 0)),
            }
        }
    });
    attach(&mut scenario);
    for calls in ["pause pause", "pop", "push pause push pop", "push pop-at-exit"] {
        let output = scenario.command().env("CALLS", calls).output().unwrap();
        assert!(!output.status.success() && output.stderr.starts_with(b"stand-in: "), "{calls}");
    }
}

#[test]
fn ranges_are_sent_in_a_window_that_other_code_opened() {
    let mut scenario = scenario(|| {
        scoped_range!("before the window");
        resume();
        scoped_range!("outer", {
            mark!("mark");
            pause();
            scoped_range!("paused", {});
            resume();
            scoped_range!("inner", {});
        });
        pause();
    });
    assert_eq!(
        stand_in::run(attach(&mut scenario).env("ROCPROF_SELECTED_REGIONS", "1")),
        "resume; start outer as 1; mark mark; pause; resume; start inner as 2; stop 2; stop 1; pause"
    );
}

#[test]
fn a_window_in_which_the_tool_was_stopped_closes_without_aborting_it() {
    let mut scenario = scenario(|| scoped_range!("window", capture, { pause() }));
    assert_eq!(stand_in::run(attach(&mut scenario)), "push window; pause; pop; resume; pause");
}

#[test]
fn a_collection_period_closes_no_outer_range() {
    let mut scenario = scenario(|| {
        scoped_range!("outer");
        pause();
        scoped_range!("inner");
    });
    attach(&mut scenario).env("ROCPROF_COLLECTION_PERIOD", "0:1:1");
    assert_eq!(stand_in::run(&scenario), "start outer as 1; pause; stop 1");
}

#[test]
fn rocm_6_gets_no_end_that_would_close_another_range() {
    let mut scenario = scenario(|| {
        let outer = gpu_range::Attributes::new("outer").scoped();
        scoped_range!("ends paused", { drop(Capture::start()) });
        let started = start_range!("starts paused");
        let _window = Capture::start();
        started.end();
        scoped_range!("inside", {});
        drop(outer);
    });
    stand_in::build(&mut scenario, "roctx.c", "librocprofiler-sdk-roctx.so.0", &["ROCM_6"]);
    assert_eq!(
        stand_in::run(scenario.env("GPU_RANGE_ROCTX", "sdk")),
        "push outer; push ends paused; pause; resume; push inside; pop; pause"
    );
}

#[test]
fn a_child_forked_during_a_push_can_use_windows() {
    static STAGE: AtomicU32 = AtomicU32::new(0);
    extern "C" fn linger() {
        if STAGE.compare_exchange(0, 1, SeqCst, SeqCst).is_ok() {
            foreign::wait_until(|| STAGE.load(SeqCst) == 2);
        }
    }
    let mut scenario = scenario(|| {
        let window = ManuallyDrop::new(Capture::start());
        foreign::set_hook(SDK, c"during_call", linger);
        let pusher = thread::spawn(|| scoped_range!("slow", {}));
        foreign::wait_until(|| STAGE.load(SeqCst) == 1);
        foreign::in_child(|| {
            drop(ManuallyDrop::into_inner(window));
            scoped_range!("child", capture, {});
        });
        STAGE.store(2, SeqCst);
        pusher.join().unwrap();
    });
    let heard = stand_in::run(attach(&mut scenario));
    assert!(heard.starts_with("pause; resume; push child; pop; pause"), "{heard}");
}

#[test]
fn a_tool_may_close_a_window_from_inside_a_push() {
    thread_local!(static WINDOW: Cell<Option<Capture>> = const { Cell::new(None) });
    extern "C" fn close() {
        drop(WINDOW.take());
    }
    let mut scenario = scenario(|| {
        WINDOW.set(Capture::start().ok());
        foreign::set_hook(SDK, c"during_call", close);
        foreign::in_time(|| scoped_range!("range", {}));
    });
    assert!(stand_in::run(attach(&mut scenario)).contains("pause"));
}

#[test]
fn the_real_old_library_is_attached_only_where_its_tool_can_hear() {
    let mut scenario = scenario(|| {
        scoped_range!("range", capture, payload = 1, { mark!("mark") });
        start_range!("request").end();
        println!("{:?}", status().roctx);
    });
    let real = std::env::var("OLD_ROCTX").expect("`source .ci/tools` sets OLD_ROCTX");
    let tool = stand_in::build(&mut scenario, "roctracer.c", "tool.so", &[]);
    std::os::unix::fs::symlink(&real, scenario.path(LEGACY)).unwrap();
    scenario.env("ROCTRACER_DOMAIN", "roctx").env("LD_PRELOAD", &tool);
    for forced in ["legacy", ""] {
        let stdout = scenario.env("GPU_RANGE_ROCTX", forced).run().stdout;
        assert!(stdout.contains("Err(") && stdout.contains("LD_PRELOAD"), "{stdout}");
        assert_eq!(heard(&scenario), "");
    }
    let stdout = scenario.env("LD_PRELOAD", format!("{real}:{}", tool.display())).run().stdout;
    assert!(stdout.contains("Ok("), "{stdout}");
    assert_eq!(heard(&scenario), "push range [payload=1]; mark mark; pop; start request; stop");
}

#[test]
fn a_tool_inside_the_process_gets_the_library_beside_it() {
    let mut scenario = scenario(|| {
        foreign::call("rocm/librocprofiler-sdk.so.1", c"begin_capture", 0);
        // SAFETY: no other thread reads the environment.
        unsafe { std::env::set_var("ROCPROFILER_REGISTER_FORCE_LOAD", "1") };
        mark!("hello");
    });
    std::fs::create_dir(scenario.path("rocm")).unwrap();
    stand_in::build(&mut scenario, "hip.c", "rocm/librocprofiler-sdk.so.1", &[]);
    stand_in::build(&mut scenario, "roctx.c", &format!("rocm/{SDK}"), &[]);
    assert_eq!(stand_in::run(&scenario), "mark hello");
}

//! Sites at the edges of a thread's and a process's life.

use crate::{events, names, traced};
use gpu_range::{gpu_range, mark, scoped_range, start_range};
use gpu_range_conformance::scenario;
use std::{
    alloc::{GlobalAlloc, Layout, System},
    cell::Cell,
    process::{self, Stdio},
    sync::{
        atomic::{AtomicBool, Ordering::Relaxed},
        mpsc,
    },
    thread,
    time::Duration,
};

#[test]
#[cfg(unix)]
fn exit_loses_nothing_of_threads_that_are_parked_or_running() {
    let mut scenario = scenario(|| {
        let (ready, is_ready) = mpsc::channel();
        for name in ["parked", "running"] {
            let ready = ready.clone();
            thread::spawn(move || {
                scoped_range!("{name}");
                scoped_range!("{name}_ended", {});
                ready.send(()).unwrap();
                loop {
                    if name == "parked" { thread::park() } else { scoped_range!("spin", {}) }
                }
            });
        }
        is_ready.iter().take(2).for_each(drop);
        let _unfinished = start_range!("unfinished");
        scoped_range!("exiting");
        process::exit(0);
    });
    let table = traced(&mut scenario).run().stderr;
    assert_eq!(
        names(&scenario.read("trace.json")).replace(" spin", ""),
        "exiting parked parked_ended running running_ended unfinished"
    );
    assert!(table.contains("  unfinished\n") && table.contains("  exiting\n"), "{table}");
}

#[test]
fn a_panic_loses_nothing() {
    let mut scenario = scenario(|| scoped_range!("panics", { panic!("on purpose") }));
    // The panic ends the test, and the harness then returns from `main` with a failure.
    assert_eq!(traced(&mut scenario).command().output().unwrap().status.code(), Some(101));
    assert_eq!(names(&scenario.read("trace.json")), "panics");
}

#[test]
fn a_killed_process_leaves_its_events_and_its_open_ranges() {
    let mut scenario = scenario(|| {
        scoped_range!("open", payload = 1);
        scoped_range!("ended", {});
        scoped_range!("stuck {}", 2);
        thread::sleep(Duration::from_secs(60));
    });
    let mut child = traced(&mut scenario).command().stdout(Stdio::null()).spawn().unwrap();
    while !std::fs::read_to_string(scenario.path("trace.json"))
        .is_ok_and(|text| text.contains("stuck"))
    {
        assert!(child.try_wait().unwrap().is_none());
        thread::sleep(Duration::from_millis(10));
    }
    child.kill().unwrap();
    child.wait().unwrap();
    let text = scenario.read("trace.json");
    assert_eq!(names(&text), "ended open stuck 2");
    assert!(events(&text).iter().any(|event| event["ph"] == "B" && event["args"]["payload"] == 1));
}

#[test]
fn destructors_and_exit_handlers_are_recorded() {
    struct Annotated(&'static str);
    impl Drop for Annotated {
        fn drop(&mut self) {
            scoped_range!("{}", self.0);
        }
    }
    thread_local! {
        static EARLY: Annotated = const { Annotated("early") };
        static LATE: Annotated = const { Annotated("late") };
        static KEPT: Cell<Option<gpu_range::Guard>> = const { Cell::new(None) };
    }
    extern "C" fn handler() {
        scoped_range!("handler");
    }
    let mut scenario = scenario(|| {
        thread::spawn(|| EARLY.with(|_| ())).join().unwrap();
        let both_sides = || {
            EARLY.with(|_| ());
            KEPT.take();
            KEPT.set(Some(gpu_range::Attributes::new("kept").scoped()));
            LATE.with(|_| ());
        };
        thread::spawn(both_sides).join().unwrap();
        // SAFETY: the handler is a plain function.
        unsafe { libc::atexit(handler) };
    });
    traced(&mut scenario).run();
    assert_eq!(names(&scenario.read("trace.json")), "early early handler kept late");
}

#[test]
#[cfg(target_os = "linux")]
fn exit_handlers_older_than_the_recording_are_recorded_too() {
    extern "C" fn handler() {
        mark!("handler");
    }
    let mut scenario = scenario(|| {
        // SAFETY: the handler is a plain function.
        unsafe { libc::atexit(handler) };
        mark!("first");
    });
    traced(&mut scenario).run();
    assert_eq!(names(&scenario.read("trace.json")), "first handler");
}

static IS_ALLOCATOR_ANNOTATED: AtomicBool = AtomicBool::new(false);

struct Allocator;

// SAFETY: it passes every call on to the system's allocator.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        #[gpu_range("alloc", payload = size)]
        fn note(size: usize) {}
        if IS_ALLOCATOR_ANNOTATED.load(Relaxed) {
            note(layout.size());
        }
        // SAFETY: the caller's promises are the ones that this needs.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        if IS_ALLOCATOR_ANNOTATED.load(Relaxed) {
            scoped_range!("dealloc");
        }
        // SAFETY: as for `alloc`.
        unsafe { System.dealloc(block, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

#[test]
#[cfg(target_os = "linux")]
fn the_allocator_may_be_annotated() {
    let mut scenario = scenario(|| {
        IS_ALLOCATOR_ANNOTATED.store(true, Relaxed);
        thread::spawn(|| drop(std::hint::black_box(Vec::<u8>::with_capacity(12_345))))
            .join()
            .unwrap();
    });
    traced(&mut scenario).run();
    assert!(
        events(&scenario.read("trace.json")).iter().any(|event| event["args"]["payload"] == 12_345)
    );
}

#[test]
#[cfg(target_os = "linux")]
fn recordings_start_and_finish_under_an_annotated_allocator() {
    scenario(|| {
        IS_ALLOCATOR_ANNOTATED.store(true, Relaxed);
        for _ in 0..24 {
            thread::spawn(|| {
                loop {
                    drop(std::hint::black_box(Box::new(1)));
                    thread::yield_now();
                }
            });
        }
        for _ in 0..20 {
            let recorder = gpu_range::recorder::Recorder::start("trace.json").unwrap();
            drop(std::hint::black_box(Box::new(1)));
            thread::sleep(Duration::from_millis(5));
            assert_eq!(recorder.finish().unwrap().rows.len(), 2);
        }
    })
    .run();
}

//! With no profiler, the first hit allocates nothing and takes no lock. Only a program's very
//! first annotation shows that, so this is a program of its own.

use gpu_range::{Attributes, counter, gpu_range, mark, scoped_range};
use gpu_range_conformance::scenario;
use std::{
    alloc::{GlobalAlloc, Layout, System},
    cell::Cell,
};

/// It aborts where an allocator with a lock would deadlock.
struct Locked;

// SAFETY: it passes every call on to the system's allocator.
unsafe impl GlobalAlloc for Locked {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if IS_INSIDE.get() {
            std::process::abort();
        }
        // SAFETY: the caller's promises are the ones that this needs.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: as for `alloc`.
        unsafe { System.dealloc(block, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Locked = Locked;
thread_local!(static IS_INSIDE: Cell<bool> = const { Cell::new(false) });

fn first_hit(form: &str) {
    #[gpu_range]
    fn function() {}
    match form {
        "function" => function(),
        "values" => mark!("step {}", 1, fields(name = "x")),
        "counter" => counter!("depth", 1),
        "window" => scoped_range!("window", capture, sync, {}),
        _ => Attributes::new("named").domain("d").mark(),
    }
    assert!(!gpu_range::is_recording());
}

fn in_each_form(scenario: &mut gpu_range_conformance::Scenario) {
    for form in ["function", "values", "counter", "window", "attributes"] {
        if cfg!(all(target_os = "linux", target_env = "gnu")) {
            scenario
                .env("GPU_RANGE_TRACE", "0")
                .env("GPU_RANGE_LOG", "off")
                .env("XDG_RUNTIME_DIR", "/nowhere");
        }
        scenario
            .env("GPU_RANGE_FILTER", "a*")
            .env("GPU_RANGE_BATCH", "all")
            .env("FORM", form)
            .run();
    }
}

#[test]
fn it_may_be_under_the_allocators_lock() {
    in_each_form(&mut scenario(|| {
        let form = std::env::var("FORM").unwrap();
        IS_INSIDE.set(true);
        first_hit(&form);
        IS_INSIDE.set(false);
    }));
}

/// A look-up that the loader fails takes its lock, and allocates the error.
#[test]
#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn it_leaves_the_c_librarys_heap_and_the_loader_alone() {
    in_each_form(&mut scenario(|| {
        let (form, mut status) = (std::env::var("FORM").unwrap(), 0);
        // The heap is the whole process's, so this runs where no thread of the harness does.
        // SAFETY: the child only annotates, compares and exits.
        unsafe {
            let state = || (libc::mallinfo2().uordblks, libc::dlerror().is_null());
            if libc::fork() == 0 {
                let before = state();
                first_hit(&form);
                libc::_exit((state() != before).into());
            }
            assert!(libc::wait(&mut status) > 0 && status == 0);
        }
    }));
}

#[test]
fn it_sees_variables_that_the_program_has_set_or_replaced() {
    let mut scenario = scenario(|| {
        // SAFETY: no other thread reads the environment past std's lock.
        unsafe { std::env::set_var("GPU_RANGE_LOG", "1") };
        mark!("first");
    });
    assert!(scenario.run().stderr.contains("NVTX: not attached"));
    assert!(scenario.env("GPU_RANGE_LOG", "0").run().stderr.contains("NVTX: not attached"));
}

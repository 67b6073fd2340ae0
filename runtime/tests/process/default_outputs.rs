//! NVTX and ROCTx, against stand-ins that need nothing but cargo.

use crate::stand_in::{self, heard, under_nvtx};
use gpu_range::{Attributes, counter, gpu_range, mark, scoped_range, start_range};
use gpu_range_conformance::scenario;
use std::{env, ffi::CString, process, thread};

#[gpu_range]
unsafe extern "C" {
    safe fn abs(number: i32) -> i32;
}

fn every_form() {
    gpu_range::name_thread("worker");
    scoped_range!("window", capture, domain = "d");
    scoped_range!("step {}", 1, fields(size = 2, loss = 0.5, name = "x"), { abs(-3) });
    let range = start_range!("moved", payload = 4);
    thread::spawn(|| range.end()).join().unwrap();
    mark!("mark");
    counter!("depth", 5);
}

/// Moves the stand-in's clock.
fn advance(nanoseconds: i64) {
    let tool = CString::new(env::var("NVTX_INJECTION64_PATH").unwrap()).unwrap();
    // SAFETY: the stand-in has this function.
    let advance: extern "C" fn(i64) = unsafe {
        std::mem::transmute(libc::dlsym(
            libc::dlopen(tool.as_ptr(), libc::RTLD_NOW),
            c"advance".as_ptr(),
        ))
    };
    advance(nanoseconds);
}

fn in_a_child(work: impl FnOnce()) {
    let mut status = -1;
    // SAFETY: the child only annotates and exits, and `status` is valid for the write.
    match unsafe { libc::fork() } {
        0 => {
            work();
            process::exit(0)
        }
        // SAFETY: as above.
        child => unsafe { libc::waitpid(child, &mut status, 0) },
    };
    assert_eq!(status, 0);
}

#[test]
#[allow(clippy::redundant_closure, reason = "the closure names the test")]
fn nvtx_hears_every_form() {
    assert_eq!(
        heard(under_nvtx(&mut scenario(|| every_form()))),
        "push d window; push - step 1 size=2 loss=0.5 name=x; push - abs; pop - number=-3 return=3; \
         pop -; start - moved payload=4; end - 7; mark - mark; counter depth 5; pop d"
    );
}

#[test]
#[cfg(target_os = "linux")]
#[allow(clippy::redundant_closure, reason = "the closure names the test")]
fn roctx_hears_every_form() {
    assert_eq!(
        heard(scenario(|| every_form()).env("GPU_RANGE_ROCTX", &*stand_in::ROCTX)),
        "thread worker; resume; push window; push step 1 [size=2 loss=0.5 name=x]; \
         push abs [number=-3]; pop; pop; start moved [payload=4]; stop 1; mark mark; \
         mark depth [value=5]; pop; resume; pause"
    );
}

#[test]
fn nothing_waits_in_a_batch_for_over_a_millisecond() {
    let mut scenario = scenario(|| {
        scoped_range!("serve", batch);
        let step = |step: u32| scoped_range!("step", payload = step, {});
        // The first event finds the deadline past.
        step(0);
        step(1);
        counter!("waiting", 1);
        advance(1_000_000);
        step(2);
        mark!("mark");
        counter!("waiting", 1);
        advance(1_000_000);
        scoped_range!("live {}", 3, {});
        counter!("waiting", 0);
    });
    assert_eq!(
        heard(under_nvtx(&mut scenario)),
        "push - serve; batched range - step payload=0; counter waiting 1; \
         batched range - step payload=1; batched range - step payload=2; counter waiting 1; \
         push - live 3; batched mark - mark; pop -; counter waiting 0; pop -"
    );
}

#[test]
fn only_a_release_that_is_known_gets_batches() {
    let mut scenario = scenario(|| scoped_range!("outer", { scoped_range!("inner", {}) }));
    let live = "push - outer; push - inner; pop -; pop -";
    assert_eq!(heard(under_nvtx(&mut scenario)), live);
    assert_eq!(
        heard(scenario.env("GPU_RANGE_BATCH", " All")),
        "push - outer; batched range - inner; pop -"
    );
    assert_eq!(
        heard(scenario.env("NVTX_INJECTION64_PATH", &*stand_in::NVTX_WITH_NO_RELEASE)),
        live
    );
    assert!(scenario.run().stderr.starts_with("gpu-range: `batch` ranges stay live"));
}

#[test]
fn more_schemas_than_lanes_lose_nothing() {
    let mut scenario = scenario(|| {
        let sites: Vec<_> =
            (0..70).map(|n| Attributes::new("node").domain(format!("d{n}")).register()).collect();
        scoped_range!("root", batch);
        (0..1500).for_each(|_| drop(sites[0].scoped()));
        (0..3).for_each(|round| sites.iter().for_each(|site| drop(site.payload(round).scoped())));
    });
    let heard = heard(under_nvtx(&mut scenario));
    assert_eq!(heard.matches("batched range d0 node;").count(), 1500);
    for (domain, round) in (0..70).flat_map(|domain| (0..3).map(move |round| (domain, round))) {
        assert_eq!(heard.matches(&format!("range d{domain} node payload={round};")).count(), 1);
    }
}

#[test]
fn a_forked_child_registers_again_and_leaves_its_parents_events_alone() {
    let mut scenario = scenario(|| {
        let step = || scoped_range!("step", domain = "d", fields(size = 1), {});
        let (root, started) =
            (Attributes::new("open").scoped(), start_range!("started", domain = "d"));
        scoped_range!("root", batch);
        (0..2).for_each(|_| step());
        in_a_child(|| {
            step();
            drop((started, root));
        });
    });
    let heard = heard(under_nvtx(&mut scenario));
    assert!(
        heard.contains("batched range d step size=1; push d step size=1; pop d; end d 7"),
        "{heard}"
    );
    assert_eq!((heard.matches("batched").count(), heard.matches("pop -").count()), (2, 2));
}

#[test]
fn a_tool_that_waits_for_another_thread_or_forks_loses_nothing() {
    extern "C" fn call_back() {
        thread::spawn(|| (mark!("other"), mark!("same"))).join().unwrap();
        in_a_child(|| thread::spawn(|| mark!("same")).join().unwrap());
    }
    let mut scenario = scenario(|| {
        // SAFETY: no other thread of this process is running.
        unsafe {
            env::set_var("CALL_BACK", (call_back as *const ()).expose_provenance().to_string())
        };
        (0..2).for_each(|_| mark!("same"));
    });
    assert_eq!(
        heard(under_nvtx(&mut scenario)),
        format!("mark - other{}", "; mark - same".repeat(4))
    );
}

#[test]
fn added_fields_are_a_mark_with_the_ranges_label_and_domain() {
    let mut scenario =
        scenario(|| scoped_range!("step", domain = "d", { gpu_range::add_fields!(tokens = 17) }));
    assert_eq!(heard(under_nvtx(&mut scenario)), "push d step; mark d step tokens=17; pop d");
}

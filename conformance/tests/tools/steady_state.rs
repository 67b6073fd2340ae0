//! Once its site is known, a range allocates nothing and makes no system call, as a lock would.

use crate::{stand_in, unitrace};
use gpu_range::{Attributes, counter, future_range, gpu_range, mark, scoped_range, start_range};
use gpu_range_conformance::{heap, nsys, nsys_profile, scenario};
use std::{
    pin::pin,
    task::{Context, Waker},
};

#[gpu_range]
unsafe extern "C" {
    safe fn abs(number: i32) -> i32;
}

fn every_form(round: u32) {
    scoped_range!("bare");
    // One that keeps values or an id allocates once, as it is made.
    _ = pin!(future_range!("future", async {})).poll(&mut Context::from_waker(Waker::noop()));
    scoped_range!("payload", payload = round, correlation = round);
    scoped_range!("fields", fields(round, maybe = (round % 2).checked_sub(1)));
    scoped_range!("text", domain = "d", fields(name = "\"", shown = %round, ratio = 0.5_f32));
    drop(start_range!("start", fields(round)));
    drop(Attributes::new("named").field("round", round).scoped());
    (mark!("{round:200}"), counter!("depth", round), abs(-1));
}

fn live_and_batched(round: u32) {
    every_form(round);
    scoped_range!("root", batch, { (0..100).for_each(every_form) });
}

/// Kills the process at the calling thread's next system call, unless that ends it.
fn forbid_system_calls() {
    let step =
        |code: u32, if_true, k| libc::sock_filter { code: code as u16, jt: if_true, jf: 0, k };
    let mut steps = [
        step(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, 0),
        step(libc::BPF_JMP | libc::BPF_JEQ, 1, libc::SYS_exit_group as u32),
        step(libc::BPF_RET, 0, libc::SECCOMP_RET_KILL_PROCESS),
        step(libc::BPF_RET, 0, libc::SECCOMP_RET_ALLOW),
    ];
    let program = libc::sock_fprog { len: steps.len() as u16, filter: steps.as_mut_ptr() };
    // SAFETY: the program outlives the call, which copies it.
    unsafe {
        assert_eq!(libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
        assert_eq!(libc::prctl(libc::PR_SET_SECCOMP, libc::SECCOMP_MODE_FILTER, &program), 0);
    }
}

fn allocations_when_warm(before_counting: fn()) -> u64 {
    assert!(gpu_range::is_recording());
    (0..20).for_each(live_and_batched);
    before_counting();
    let before = heap::allocations();
    (0..20).for_each(live_and_batched);
    heap::allocations() - before
}

#[test]
fn under_nsys() {
    let scenario = scenario(|| {
        assert_eq!(allocations_when_warm(|| ()), 0);
        let before = heap::allocations();
        mark!("{:257}", 0);
        assert!(heap::allocations() > before);
        println!("counted");
    });
    assert!(
        scenario.run_under(nsys_profile(&nsys(), &scenario.path("run"))).stdout.contains("counted")
    );
}

/// The real tools make system calls of their own.
#[test]
fn under_each_stand_in() {
    let program = || {
        let count = allocations_when_warm(forbid_system_calls);
        // SAFETY: the call has no preconditions.
        unsafe { libc::_exit(count.min(100) as i32) }
    };
    let [mut nvidia, mut amd, mut intel] = [program; 3].map(scenario);
    let tool = stand_in::build(&mut nvidia, "nvtx_tool.c", "tool.so", &[]);
    nvidia.env("NVTX_INJECTION64_PATH", tool);
    let tool = stand_in::build(&mut amd, "roctx.c", "tool.so", &[]);
    amd.env("GPU_RANGE_ROCTX", tool);
    unitrace::attach(&mut intel);
    for mut scenario in [nvidia, amd, intel] {
        scenario.env("STAND_IN_LOG", "").run();
    }
}

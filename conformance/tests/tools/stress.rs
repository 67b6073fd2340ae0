//! Hard use, with every output attached at once, and under valgrind.

use crate::{itt, roctx, stand_in};
use gpu_range::{
    Attributes, Event, Observer, mark, observe, recorder::Recorder, scoped_range, set_enabled,
    start_range,
};
use gpu_range_conformance::{heap, scenario};
use std::{
    process::Command,
    sync::{
        Arc, Barrier,
        atomic::{AtomicBool, AtomicI64, Ordering::Relaxed},
    },
    thread,
};

/// Enters less exits.
#[derive(Default)]
struct Balance(AtomicI64);

impl Observer for Balance {
    fn enter(&self, _: &Event) {
        self.0.fetch_add(1, Relaxed);
    }

    fn exit(&self, _: &Event) {
        assert!(self.0.fetch_sub(1, Relaxed) > 0);
    }
}

fn race(threads: usize, rounds: usize) {
    // The runtime catches an observer's panic, which would hide a failed assertion in `Balance`.
    std::panic::set_hook(Box::new(|panic| {
        eprintln!("{panic}");
        std::process::abort();
    }));
    let (start, is_done, balance) =
        (Barrier::new(threads + 1), AtomicBool::new(false), Arc::new(Balance::default()));
    let _observation = observe(balance.clone());
    let work = || {
        start.wait();
        for round in 0..rounds {
            scoped_range!("outer", batch, domain = "a");
            let range = start_range!("start {round}");
            scoped_range!("inner", fields(round, text = "x"));
            let _guard = Attributes::new("named").category(format!("c{}", round % 4)).scoped();
            gpu_range::push_range!("manual");
            gpu_range::counter!("round", round);
            gpu_range::pop_range().unwrap();
            range.end();
        }
    };
    thread::scope(|scope| {
        let workers: Vec<_> = (0..threads).map(|_| scope.spawn(work)).collect();
        scope.spawn(|| {
            start.wait();
            for turn in (0..).take_while(|_| !is_done.load(Relaxed)) {
                let _passing =
                    (observe(Balance::default()), Recorder::start("passing.json").unwrap());
                set_enabled(turn % 4 != 3);
                thread::yield_now();
            }
            set_enabled(true);
        });
        workers.into_iter().for_each(|worker| worker.join().unwrap());
        is_done.store(true, Relaxed);
    });
    assert_eq!(balance.0.load(Relaxed), 0);
}

fn nest(depth: u32) {
    if depth > 0 {
        scoped_range!("deep", payload = depth, { nest(depth - 1) });
    }
}

fn nest_on_a_large_stack(depth: u32) {
    let nest = move || scoped_range!("root", batch, { nest(depth) });
    thread::Builder::new().stack_size(64 << 20).spawn(nest).unwrap().join().unwrap();
}

fn short_lived_threads(count: usize) {
    for _ in 0..count / 10 {
        let threads: Vec<_> = (0..10)
            .map(|_| thread::spawn(|| scoped_range!("short", batch, { mark!("life") })))
            .collect();
        threads.into_iter().for_each(|thread| thread.join().unwrap());
    }
}

/// Forks while other threads are registering names, and so hold the runtime's locks.
fn fork(times: usize) {
    let is_done = AtomicBool::new(false);
    thread::scope(|scope| {
        scope.spawn(|| {
            for index in (0..).take_while(|_| !is_done.load(Relaxed)) {
                let _observation = observe(Balance::default());
                Attributes::new(format!("site {}", index % 5000)).register().mark();
            }
        });
        for _ in 0..times {
            scoped_range!("across the fork");
            // SAFETY: the child only annotates and exits.
            let child = unsafe { libc::fork() };
            if child == 0 {
                drop((
                    observe(Balance::default()),
                    Attributes::new("new in the child").register().scoped(),
                ));
                std::process::exit(0);
            }
            let mut status = -1;
            // SAFETY: `status` is valid for the write.
            unsafe { libc::waitpid(child, &mut status, 0) };
            assert_eq!(status, 0);
        }
        is_done.store(true, Relaxed);
    });
}

#[test]
fn sixty_four_threads_race_while_outputs_come_and_go() {
    let mut scenario = scenario(|| race(64, 150));
    let tool = stand_in::build(&mut scenario, "nvtx_tool.c", "tool.so", &[]);
    let heard =
        stand_in::run(roctx::attach(itt::attach(&mut scenario)).env("NVTX_INJECTION64_PATH", tool));
    let count = |call| heard.split("; ").filter(|line| line.starts_with(call)).count();
    assert!(count("push") > 0 && count("push") == count("pop") && count("start") == count("stop"));
}

#[test]
fn ten_thousand_deep() {
    let mut scenario = scenario(|| nest_on_a_large_stack(10_000));
    let report = crate::report::Report::of(scenario.env("GPU_RANGE_TRACE", "trace.json"), &[]);
    let events = report.events();
    assert!(events.len() == 10_001 && events.windows(2).all(|pair| pair[1].end <= pair[0].end));
    assert!(report.ran.stderr.contains("    10000 "), "{}", report.ran.stderr);
}

#[test]
fn ten_thousand_threads_leave_nothing_behind() {
    let mut scenario = scenario(|| {
        let _observation = observe(Balance::default());
        let mut held = [100, 10_000].into_iter().map(|count| {
            let recorder = Recorder::start("trace.json").unwrap();
            short_lived_threads(count);
            assert_eq!(recorder.finish().unwrap().rows[0].calls, count as u64);
            heap::held_bytes()
        });
        assert_eq!(held.next(), held.next());
        assert!(heap::peak_bytes() < 48 << 20, "{}", heap::peak_bytes());
    });
    itt::attach(&mut scenario).run();
}

#[test]
fn a_million_distinct_labels_take_no_memory() {
    let mut scenario = scenario(|| {
        let _observation = observe(Balance::default());
        for index in 0..500_000 {
            scoped_range!("label {index}");
            drop(Attributes::new(index.to_string()).scoped());
        }
        assert!(heap::peak_bytes() < 8 << 20, "{}", heap::peak_bytes());
        let status = gpu_range::status();
        assert!(status.enabled && status.nvtx.is_ok() && status.recorder.is_ok(), "{status}");
    });
    // Registering a formatted label would show here, and cost the tool memory for ever.
    let tool = stand_in::build(&mut scenario, "nvtx_tool.c", "tool.so", &["ONLY=10", "NO_POP"]);
    assert_eq!(
        stand_in::run(
            scenario.env("GPU_RANGE_TRACE", "/dev/null").env("NVTX_INJECTION64_PATH", tool)
        ),
        ""
    );
}

#[test]
fn forked_children_neither_hang_nor_lose_their_ranges() {
    let mut scenario = scenario(|| fork(100));
    let tool = stand_in::build(&mut scenario, "nvtx_tool.c", "tool.so", &[]);
    scenario.env("NVTX_INJECTION64_PATH", tool);
    assert_eq!(stand_in::run(&scenario).matches("push - new in the child").count(), 100);
}

#[test]
fn valgrind_finds_no_error() {
    let mut scenario = scenario(|| {
        race(8, 10);
        let recorder = Recorder::start("trace.json").unwrap();
        nest_on_a_large_stack(500);
        short_lived_threads(50);
        mark!("{:5000}", 1);
        recorder.finish().unwrap();
    });
    let tool = stand_in::build(&mut scenario, "nvtx_tool.c", "tool.so", &[]);
    let mut valgrind = Command::new("valgrind");
    valgrind.args([
        "--error-exitcode=1",
        "--fair-sched=yes",
        "--leak-check=full",
        "--errors-for-leak-kinds=definite",
        "--show-leak-kinds=definite",
    ]);
    roctx::attach(itt::attach(&mut scenario))
        .env("NVTX_INJECTION64_PATH", tool)
        .run_under(valgrind);
}

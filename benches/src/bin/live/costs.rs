//! What it costs to leave the recorder on, beside other ways to get live figures.

use crate::{
    child,
    table::{figure, median},
};
use gpu_range::{recorder::Recorder, scoped_range};
use gpu_range_conformance::stdout;
use metrics_exporter_prometheus::{PrometheusBuilder, PrometheusHandle};
use std::{
    hint::black_box,
    thread,
    time::{Duration, Instant},
};

const CALLS: u64 = 20_000_000;
const ROUNDS: usize = 5;

/// What each of ours is called, its workload and its window.
const OURS: [(&str, &str, &str); 6] = [
    ("in memory", "memory", ""),
    ("in memory, payload", "memory-payload", ""),
    ("in memory, exported", "memory-exported", ""),
    ("`slow:`", "window", "slow:1s:call"),
    ("`every:100`", "window", "every:100:call"),
    ("two reads of the clock alone", "clock", ""),
];
const PEERS: [(&str, &str); 3] = [
    ("`Instant`, `metrics` histogram", "histogram"),
    ("hotpath 0.30", "hotpath"),
    ("`Instant` alone", "instant"),
];

#[inline(never)]
#[gpu_range::gpu_range("call")]
fn ranged(index: u64) {
    black_box(index);
}

#[inline(never)]
fn with_payload(index: u64) {
    scoped_range!("call", payload = index);
    black_box(index);
}

#[inline(never)]
#[hotpath::measure]
fn measured(index: u64) {
    black_box(index);
}

#[inline(never)]
fn timed(index: u64, histogram: &metrics::Histogram) {
    let start = Instant::now();
    black_box(index);
    histogram.record(start.elapsed());
}

#[inline(never)]
fn between_reads(index: u64) {
    // SAFETY: every x86-64 processor has `rdtsc`.
    unsafe {
        black_box((std::arch::x86_64::_rdtsc(), black_box(index), std::arch::x86_64::_rdtsc()))
    };
}

fn process_seconds() -> f64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the struct is valid for the write.
    unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut time) };
    time.tv_sec as f64 + time.tv_nsec as f64 / 1e9
}

/// The first figure is the calling thread's. The second is all threads' processor time, up to
/// when `finish` has the result.
fn measure(call: impl Fn(u64), finish: impl FnOnce()) {
    let (before, start) = (process_seconds(), Instant::now());
    (0..CALLS).for_each(call);
    let calling = start.elapsed().as_secs_f64();
    finish();
    let [calling, all] =
        [calling, process_seconds() - before].map(|time| time * 1e9 / CALLS as f64);
    println!("\n{calling} {all} {}", child::memory("VmHWM"));
}

/// At its best it is drained often, so that it uses the same memory again.
fn exporter() -> PrometheusHandle {
    let exporter = PrometheusBuilder::new().install_recorder().unwrap();
    let drained = exporter.clone();
    thread::spawn(move || {
        loop {
            thread::sleep(Duration::from_millis(1));
            drained.run_upkeep();
        }
    });
    exporter
}

pub fn run(name: &str) {
    let recorded = |call: fn(u64), afterwards: &dyn Fn()| {
        let recorder = Recorder::in_memory().unwrap();
        measure(call, || {
            let summary = recorder.finish().unwrap();
            assert_eq!(
                summary.selections.first().map_or(summary.rows[0].calls, |it| it.calls),
                CALLS
            );
            afterwards();
        });
    };
    match name {
        "memory" | "window" => recorded(ranged, &|| ()),
        "memory-payload" => recorded(with_payload, &|| ()),
        "memory-exported" => {
            let exporter = exporter();
            recorded(ranged, &|| exporter.run_upkeep());
        }
        "histogram" => {
            let (exporter, histogram) = (exporter(), metrics::histogram!("call"));
            measure(|index| timed(index, &histogram), || exporter.run_upkeep());
        }
        "instant" => {
            measure(|index| _ = black_box((Instant::now(), black_box(index)).0.elapsed()), || ())
        }
        "hotpath" => {
            let guard = hotpath::HotpathGuardBuilder::new("main").build();
            measure(measured, || drop(guard));
        }
        _ => measure(between_reads, || ()),
    }
}

/// Prints a table in docs/performance.md. Each sample is a process.
pub fn beside_peers() {
    let folder = tempfile::tempdir().unwrap();
    let sample = |(workload, window): (&str, &str)| {
        let mut command = child::command(workload, window, &folder.path().join("trace.json"));
        let text = stdout(
            command.env("HOTPATH_METRICS_SERVER_OFF", "1").env("HOTPATH_DRAIN_INTERVAL_MS", "1"),
        );
        text.lines()
            .last()
            .unwrap()
            .split(' ')
            .map(|figure| figure.parse().unwrap())
            .collect::<Vec<f64>>()
    };
    let ours = OURS.iter().map(|(_, workload, window)| (*workload, *window));
    let contenders = ours.chain(PEERS.iter().map(|(_, workload)| (*workload, "")));
    let rounds: Vec<Vec<_>> =
        (0..ROUNDS).map(|_| contenders.clone().map(sample).collect()).collect();
    let cost = |contender: usize, kind: usize| {
        median(rounds.iter().map(|round| round[contender][kind]).collect())
    };
    let names = OURS.iter().map(|(name, ..)| *name).chain(PEERS.map(|(name, _)| name));
    println!("| What | Calling thread | All threads | Peak memory |\n|---|--:|--:|--:|");
    for (contender, name) in names.enumerate() {
        let [calling, all, memory] = [0, 1, 2].map(|kind| figure(cost(contender, kind)));
        println!("| {name} | {calling} ns | {all} ns | {memory} MiB |");
    }
}

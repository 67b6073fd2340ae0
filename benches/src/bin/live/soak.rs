//! Leaves each of the three modes on at full rate, with threads that come and go.

use crate::child::{self, memory};
use gpu_range::{Parent, add_fields, recorder::Recorder, scoped_range, start_range};
use std::{
    fs, thread,
    time::{Duration, Instant},
};

const SECONDS: u64 = 600;
const STEPS_OF_A_THREAD: u64 = 2000;
/// More than the recorder remembers.
const PARENTS: usize = 1 << 18;
/// Of the heap in use, in MiB, from the most in the run's first three tenths to the least in its last three.
const MOST_GROWTH: f64 = 0.25;

/// In MiB. The resident size also has what the allocator keeps of ended threads' rings, which varies.
fn heap_in_use() -> f64 {
    // SAFETY: it takes nothing, and locks each arena.
    let heap = unsafe { libc::mallinfo2() };
    (heap.uordblks + heap.hblkhd) as f64 / f64::from(1 << 20)
}

fn work(parent: Parent, id: u64) {
    gpu_range::name_thread(format!("worker {id}"));
    let _request = start_range!("request", payload = id);
    for step in 0..STEPS_OF_A_THREAD {
        scoped_range!("step", parent = parent, correlation = id);
        (0..3).for_each(|_| scoped_range!("layer", {}));
        add_fields!(step);
    }
}

pub fn run() {
    let (recorder, start) = (Recorder::in_memory().unwrap(), Instant::now());
    let (mut threads, mut resident, mut sizes) = (0, Vec::new(), Vec::new());
    // The rounds would take most of the run to fill that table.
    (0..PARENTS).for_each(|_| _ = scoped_range!("round", { Parent::current() }));
    for tenth in 1..=10 {
        while start.elapsed() < Duration::from_secs(SECONDS) * tenth / 10 {
            let parent = scoped_range!("round", { Parent::current() });
            let workers = [threads, threads + 1].map(|id| thread::spawn(move || work(parent, id)));
            _ = (threads % 200 == 0).then(|| recorder.snapshot());
            threads += workers.map(|worker| worker.join().unwrap()).len() as u64;
        }
        _ = recorder.snapshot();
        resident.push(memory("VmRSS"));
        sizes.push(heap_in_use());
    }
    let (summary, steps) = (recorder.finish().unwrap(), threads * STEPS_OF_A_THREAD);
    let calls =
        |label| summary.rows.iter().find(|row| row.label == label).map_or(0, |row| row.calls);
    println!("{threads} threads made {steps} steps. MiB after each tenth of the run:");
    println!("in use {sizes:.1?}, resident {resident:.0?}");
    let expected = match summary.selections.first() {
        Some(picked) if picked.rule == gpu_range::recorder::Rule::Every(100) => steps / 100,
        _ => steps,
    };
    assert_eq!((calls("step"), calls("layer")), (expected, 3 * expected));
    assert!(summary.selections.iter().all(|picked| picked.calls == steps));
    let early = sizes[..3].iter().copied().fold(0.0, f64::max);
    assert!(sizes[7..].iter().any(|size| size - early < MOST_GROWTH));
}

/// The three run side by side.
pub fn every_mode() {
    let folder = tempfile::tempdir().unwrap();
    let start = |window: &'static str| {
        let trace = folder.path().join(window.replace(':', "-") + ".json.gz");
        (window, child::command("soak", window, &trace).spawn().unwrap(), trace)
    };
    for (window, mut child, trace) in ["", "slow:5ms:step", "every:100:step"].map(start) {
        assert!(child.wait().unwrap().success(), "{window}");
        fs::metadata(trace)
            .iter()
            .for_each(|file| println!("{window} wrote {} MB", file.len() / 1_000_000));
    }
}

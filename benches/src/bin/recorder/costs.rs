//! What the recorder costs the threads that it records.

use crate::{
    table::{figure, median, print_row},
    workloads::{self, ranges, time},
};
use gpu_range::recorder::Recorder;
use gpu_range_conformance::stdout;
use std::{hint::black_box, thread, time::Duration};

/// Few enough ranges to fit in the recorder's ring, so that the caller never waits for the disk.
const BURST: u64 = 4000;

#[inline(never)]
fn tracy_zones(count: u64) {
    for index in 0..count {
        let _zone = tracy_client::span!("range");
        black_box(index);
    }
}

/// Prints a row of the table in docs/performance.md. No viewer is connected to Tracy.
pub fn beside_tracy() {
    let folder = tempfile::tempdir().unwrap();
    let _client = tracy_client::Client::start();
    let _recorder = Recorder::start(folder.path().join("trace.json")).unwrap();
    let burst = |events: fn(u64)| {
        thread::sleep(Duration::from_millis(2));
        events(32);
        time(|| events(BURST)).as_secs_f64() * 1e9 / BURST as f64
    };
    // The first ones touch each page of the buffers.
    let turns = (0..320).map(|_| (burst(ranges), burst(tracy_zones)));
    let (ours, theirs): (Vec<_>, Vec<_>) = turns.collect::<Vec<_>>().into_iter().skip(20).unzip();
    let means = format!("{}x", figure(theirs.iter().sum::<f64>() / ours.iter().sum::<f64>()));
    let (what, peer) = ("range, calling thread", "`tracy-client` 0.18");
    print_row("recorder", what, median(ours), "ns", peer, median(theirs), &means);
}

pub fn first_hits() {
    let folder = tempfile::tempdir().unwrap();
    let [idle, recorded] = [None, Some(&*folder.path().join("trace.json"))].map(|trace| {
        let run = |_| stdout(&mut workloads::command("first-hits", 4000, trace));
        figure(1e3 * median((0..5).map(run).map(|text| text.trim().parse().unwrap()).collect()))
    });
    println!("4,000 first hits: {recorded} ms recorded, {idle} ms idle");
}

pub fn forked_child() {
    let folder = tempfile::tempdir().unwrap();
    for (count, how) in [(10_000, "in a burst"), (1_000_000, "sustained")] {
        let run =
            |_| stdout(&mut workloads::command("fork", count, Some(&folder.path().join("t"))));
        let runs: Vec<_> = (0..3).map(run).collect();
        let [parent, child] = [0, 1].map(|line| {
            figure(median(
                runs.iter().map(|run| run.lines().nth(line).unwrap().parse().unwrap()).collect(),
            ))
        });
        println!("a range, {how}: {parent} ns in the parent, {child} ns in a forked child");
    }
}

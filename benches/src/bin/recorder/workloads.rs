//! The programs that are recorded, each in a process of its own.

use gpu_range::{counter, mark, scoped_range, start_range};
use std::{
    env,
    hint::black_box,
    path::Path,
    process::Command,
    sync::Barrier,
    thread,
    time::{Duration, Instant},
};

/// Starts a workload, which records to `trace` if there is one.
pub fn command(name: &str, size: u64, trace: Option<&Path>) -> Command {
    let mut command = Command::new(env::current_exe().unwrap());
    command.args(["--run", name, &size.to_string()]);
    command.envs(trace.map(|path| ("GPU_RANGE_TRACE", path)));
    command
}

pub fn run(name: &str, size: u64) {
    match name {
        "ranges" => ranges(size),
        "first-hits" => first_hits(size as usize),
        "fork" => fork(size),
        "server" => server(size),
        _ => panic!("no workload is called {name}"),
    }
}

pub fn time(work: impl FnOnce()) -> Duration {
    let start = Instant::now();
    work();
    start.elapsed()
}

#[inline(never)]
pub fn ranges(count: u64) {
    (0..count).for_each(|index| scoped_range!("range", { _ = black_box(index) }));
}

/// Prints the seconds from the first thread's release to the end of the last one's first hit.
fn first_hits(threads: usize) {
    mark!("warm");
    let barrier = Barrier::new(threads);
    let first_hit = || {
        barrier.wait();
        let released = Instant::now();
        mark!("first");
        (released, Instant::now())
    };
    let (released, done): (Vec<_>, Vec<_>) = thread::scope(|scope| {
        let threads: Vec<_> = (0..threads).map(|_| scope.spawn(first_hit)).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).unzip()
    });
    let (first, last) = (released.iter().min().unwrap(), done.iter().max().unwrap());
    println!("{}", last.duration_since(*first).as_secs_f64());
}

/// Prints the nanoseconds for a range in the parent, then in a forked child.
fn fork(count: u64) {
    let measure = || {
        ranges(count / 10);
        println!("{}", time(|| ranges(count)).as_secs_f64() * 1e9 / count as f64);
    };
    measure();
    // SAFETY: the child only annotates, prints and exits.
    unsafe { if libc::fork() == 0 { measure() } else { _ = libc::wait(std::ptr::null_mut()) } }
}

/// About 1.2 kB of trace for each request.
fn server(requests: u64) {
    for id in 0..requests {
        let _request = start_range!("request", payload = id);
        scoped_range!("step {id}", domain = "engine");
        for layer in 0..3 {
            scoped_range!("layer", fields(layer, tokens = id % 512));
            scoped_range!("gemm", {});
        }
        counter!("queue", id % 16);
        mark!("token");
    }
}

//! One loop that keeps the GPU busy, and the ways in which `check-causes` spoils it.

use super::{bare_kernel, kernels, stream};
use cudarc::driver::result::{free_sync, malloc_sync};
use gpu_range::scoped_range;
use std::time::{Duration, Instant};

const STEPS: u32 = 500;

fn spin(microseconds: u64) {
    let end = Instant::now() + Duration::from_micros(microseconds);
    while Instant::now() < end {}
}

pub fn run(cause: &str) {
    let stream = stream();
    let tiny = bare_kernel(&stream, "ret;");
    // SAFETY: nothing reads it.
    let _weights = scoped_range!("load", { unsafe { stream.alloc::<u8>(1 << 30) }.unwrap() });
    let [mut compute] = kernels(&stream, ["compute"]);
    let result = stream.alloc_zeros::<u8>(4).unwrap();
    for step in 0..STEPS {
        scoped_range!("step");
        scoped_range!("prepare", { spin(500) });
        scoped_range!("compute", { compute(120_000) });
        scoped_range!("culprit");
        match cause {
            "host" => spin(2000),
            "wait" => stream.synchronize().unwrap(),
            "download" => stream.memcpy_dtoh(&result, &mut [0; 4]).unwrap(),
            // SAFETY: the memory is freed once, and never used.
            "allocation" => unsafe { free_sync(malloc_sync(256 << 20).unwrap()) }.unwrap(),
            "tiny" => (0..500).for_each(|_| tiny()),
            // SAFETY: nothing reads it.
            "spike" if step == STEPS / 2 => drop(unsafe { stream.alloc::<u8>(4 << 30) }.unwrap()),
            "spike" | "none" => {}
            _ => panic!("no cause is called {cause:?}"),
        }
    }
    scoped_range!("finish", { stream.synchronize().unwrap() });
}

//! The programs that `check` profiles. Each kernel is named after the range that should own it.

#[path = "../../../examples/src/bin/cuda/kernels.rs"]
mod kernels;

use cudarc::driver::{
    CudaContext, CudaStream, result,
    sys::{CUevent_flags, CUgraphInstantiate_flags, CUstreamCaptureMode},
};
use gpu_range::{
    Attributes, Capture, device, gpu_range, recorder::Recorder, scoped_range, start_range,
};
use kernels::Kernel;
use std::{sync::Arc, time::Instant};

fn stream() -> Arc<CudaStream> {
    let context = CudaContext::new(0).unwrap();
    // SAFETY: each buffer is used on one stream only.
    unsafe { context.disable_event_tracking() };
    context.new_stream().unwrap()
}

fn kernels<const N: usize>(names: [&str; N]) -> [impl FnMut(u32) + Send + use<N>; N] {
    let stream = stream();
    names.map(|name| {
        let mut kernel = Kernel::new(name, &stream).unwrap();
        move |rounds| kernel.launch(rounds).unwrap()
    })
}

fn attribution() {
    #[gpu_range("polled")]
    async fn task(mut launch: impl FnMut(u32)) {
        for _ in 0..25 {
            launch(100);
            tokio::task::yield_now().await;
        }
    }
    let [mut live, mut even, mut odd, mut root, mut inner, mut outer] =
        kernels(["live", "even", "odd", "root", "inner", "outer"]);
    (0..100).for_each(|_| scoped_range!("live", { live(100) }));
    scoped_range!("root", batch, {
        for index in 0..1000 {
            scoped_range!("even", { even(100) });
            root(100);
            scoped_range!("odd", payload = index, { odd(100) });
        }
    });
    scoped_range!("outer", {
        for _ in 0..500 {
            scoped_range!("inner", { inner(100) });
            outer(100);
        }
    });
    tokio::runtime::Runtime::new().unwrap().block_on(async {
        for task in kernels(["polled"; 4]).map(|launch| tokio::spawn(task(launch))) {
            task.await.unwrap();
        }
    });
    device::timed(|| ()).unwrap();
}

fn windows() {
    #[gpu_range(capture, batch)]
    fn window(launch: &mut impl FnMut(u32)) {
        scoped_range!("inside", { launch(100) });
        drop(Capture::start().unwrap());
        std::thread::spawn(|| drop(Capture::start().unwrap())).join().unwrap();
        scoped_range!("inside", { launch(100) });
    }
    let [mut outside, mut inside] = kernels(["outside", "inside"]);
    outside(100);
    window(&mut inside);
    outside(100);
    device::timed(|| ()).unwrap();
}

/// The window opens before there is a context, and closes after the last is gone.
#[gpu_range(capture)]
fn whole_program() {
    let [mut inside] = kernels(["inside"]);
    device::timed(|| [inside(100), inside(100)]).unwrap();
}

#[gpu_range(batch)]
fn filters() {
    let [mut none, mut plain, mut odd, mut array, mut spanning] =
        kernels(["none", "plain", "odd", "array", "spanning"]);
    none(100);
    scoped_range!("plain", fields(a = 1, b = "x"), { plain(100) });
    let name = r"odd: it's a/b [c], d*e+f@g\h (i)";
    let guard = Attributes::new(name).domain("my@domain, [2]").register().scoped();
    odd(100);
    drop(guard);
    scoped_range!("array: [u8;4]::sum", domain = "engine", { array(100) });
    let range = start_range!("spanning", domain = "engine");
    spanning(100);
    range.end();
    none(100);
    device::timed(|| ()).unwrap();
}

fn timing() {
    let [mut first, mut second] =
        ["first", "second"].map(|name| Kernel::new(name, &stream()).unwrap());
    device::name_stream(&first.stream, "a named stream");
    device::name_device(0, "a named device");
    device::timed(|| [first.launch(1).unwrap(), second.launch(1).unwrap()]).unwrap();
    for rounds in [140_000, 500_000, 2_000_000].repeat(5) {
        // With work queued ahead, as in a real program, an event does not wait for its launch.
        first.launch(20_000).unwrap();
        scoped_range!("on_stream", stream = first.stream, { first.launch(rounds).unwrap() });
        let (_, time) = device::timed(|| second.launch(rounds).unwrap()).unwrap();
        println!("timed {}", time.as_nanos());
    }
}

fn graph() {
    let mut kernel = Kernel::new("in_graph", &stream()).unwrap();
    let stream = kernel.stream.clone();
    scoped_range!("before", stream = stream, { kernel.launch(2_000_000).unwrap() });
    let straddling = || {
        scoped_range!("straddling", stream = stream);
        stream.begin_capture(CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_GLOBAL).unwrap();
    };
    straddling();
    scoped_range!("captured", stream = stream, sync, { kernel.launch(100_000).unwrap() });
    // Long enough for the earlier ranges to be read during the capture.
    std::thread::sleep(std::time::Duration::from_millis(200));
    let flags = CUgraphInstantiate_flags::CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH;
    let graph = stream.end_capture(flags).unwrap().unwrap();
    scoped_range!("replayed", stream = stream, { graph.launch().unwrap() });
}

fn context_and_errors() {
    let stream = stream();
    std::thread::scope(|scope| {
        scope.spawn(|| {
            scoped_range!("no context", stream = stream, sync, capture, {});
            device::timed(|| ()).unwrap();
            assert!(result::ctx::get_current().unwrap().is_none());
        });
    });
    let trap = ".version 7.0\n.target sm_52\n.address_size 64\n.visible .entry fail() { trap; }";
    let fail = stream
        .context()
        .load_module(cudarc::nvrtc::Ptx::from_src(trap))
        .unwrap()
        .load_function("fail")
        .unwrap();
    let config = cudarc::driver::LaunchConfig::for_num_elems(1);
    scoped_range!("failing", sync, {
        // SAFETY: the kernel takes no arguments and touches no memory.
        unsafe { stream.launch_builder(&fail).launch(config) }.unwrap()
    });
    assert!(stream.synchronize().is_err());
    println!("{}", device::timed(|| ()).unwrap_err());
}

/// Prints the median time of a plain launch, and what each kind of annotation adds to it. The
/// loops take turns, and each is compared with the plain one of its round, which cancels drift.
fn overhead() {
    const LAUNCHES: u32 = 100_000;
    const TURN: u32 = 500;
    let [mut launch] = kernels(["tiny"]);
    let mut samples = [const { Vec::new() }; 4];
    for turn in 0..4 * LAUNCHES / TURN {
        let which = (turn + turn / 4) as usize % 4;
        device::timed(|| ()).unwrap();
        let start = Instant::now();
        let mut annotated = || {
            for _ in 0..TURN {
                scoped_range!("step");
                scoped_range!("layer");
                scoped_range!("launch");
                launch(1);
            }
        };
        match which {
            0 => (0..TURN).for_each(|_| launch(1)),
            1 => annotated(),
            2 => scoped_range!("loop", batch, { annotated() }),
            _ => (0..TURN).for_each(|_| {
                let _step = nvtx::LocalRange::new(c"step");
                let _layer = nvtx::LocalRange::new(c"layer");
                let _launch = nvtx::LocalRange::new(c"launch");
                launch(1);
            }),
        }
        samples[which].push((start.elapsed() / TURN).as_nanos() as i64);
    }
    let plain = samples[0].clone();
    for (name, mut samples) in ["plain", "live", "batched", "nvtx"].into_iter().zip(samples) {
        if name != "plain" {
            samples.iter_mut().zip(&plain).for_each(|(sample, plain)| *sample -= plain);
        }
        samples.sort();
        println!("launch {name} {}", samples[samples.len() / 2]);
    }
}

/// Times each proof's phases with CUDA events by hand, and reads the same from snapshots.
fn proofs() {
    let mut kernel = Kernel::new("phase", &stream()).unwrap();
    let (stream, recorder) = (kernel.stream.clone(), Recorder::in_memory().unwrap());
    let event = || stream.record_event(Some(CUevent_flags::CU_EVENT_DEFAULT)).unwrap();
    for proof in 1..=10 {
        let (before, mut by_hand) = (recorder.snapshot(), Vec::new());
        // With work queued ahead, an event does not wait for its launch.
        kernel.launch(200_000).unwrap();
        for (phase, rounds) in [("commit", 100_000), ("quotient", 300_000), ("commit", 200_000)] {
            let begin = event();
            scoped_range!("{phase}", stream = stream, { kernel.launch(proof * rounds).unwrap() });
            by_hand.push((phase, begin, event()));
        }
        let start = Instant::now();
        _ = recorder.snapshot();
        let (waited, is_busy) = (start.elapsed(), !by_hand[2].2.is_complete());
        stream.synchronize().unwrap();
        for row in recorder.snapshot().since(&before).rows {
            let own = by_hand.iter().filter(|(phase, ..)| *phase == row.label);
            let theirs: f32 = own.map(|(_, begin, end)| begin.elapsed_ms(end).unwrap()).sum();
            println!(
                "proof {} {theirs} {is_busy} {waited:?}",
                row.gpu.unwrap().as_secs_f64() * 1e3
            );
        }
    }
}

fn main() {
    match std::env::args().nth(1).as_deref() {
        Some("attribution") => attribution(),
        Some("windows") => windows(),
        Some("whole_program") => whole_program(),
        Some("filters") => filters(),
        Some("timing") => timing(),
        Some("graph") => graph(),
        Some("context_and_errors") => context_and_errors(),
        Some("overhead") => overhead(),
        Some("proofs") => proofs(),
        Some("list") => {
            for gpu in device::list() {
                println!(
                    "{}",
                    gpu.ids.iter().fold(gpu.name.clone(), |line, id| format!("{line}, {id}"))
                );
            }
        }
        other => panic!("no workload is called {other:?}"),
    }
}

//! The programs whose GPU work `check-kernels` looks for in the recorder's table.

#[path = "causes.rs"]
mod causes;
#[path = "../../../../examples/src/bin/cuda/kernels.rs"]
mod kernels;

use cudarc::{
    cublas::{CudaBlas, Gemm, GemmConfig, sys::cublasOperation_t::CUBLAS_OP_N},
    driver::{
        CudaContext, CudaGraph, CudaStream, LaunchConfig,
        sys::{self, CUgraphInstantiate_flags, CUstreamCaptureMode},
    },
    nvrtc::Ptx,
};
use gpu_range::{Capture, device, gpu_range, recorder::Recorder, scoped_range};
use kernels::Kernel;
use std::{
    fs,
    sync::Arc,
    thread,
    time::{Duration, Instant},
};

fn stream() -> Arc<CudaStream> {
    let context = CudaContext::new(0).unwrap();
    // SAFETY: each buffer is used on one stream only.
    unsafe { context.disable_event_tracking() };
    context.new_stream().unwrap()
}

fn kernels<const N: usize>(
    stream: &Arc<CudaStream>,
    names: [&str; N],
) -> [impl FnMut(u32) + Send + use<N>; N] {
    names.map(|name| {
        let mut kernel = Kernel::new(name, stream).unwrap();
        move |rounds| kernel.launch(rounds).unwrap()
    })
}

/// Launches a kernel that has this body and no arguments.
fn bare_kernel(stream: &Arc<CudaStream>, body: &str) -> impl Fn() + use<> {
    let ptx = format!(".version 7.0\n.target sm_52\n.address_size 64\n.entry bare() {{ {body} }}");
    let module = stream.context().load_module(Ptx::from_src(ptx)).unwrap();
    let (function, stream) = (module.load_function("bare").unwrap(), stream.clone());
    let config = LaunchConfig { grid_dim: (1, 1, 1), block_dim: (32, 1, 1), shared_mem_bytes: 0 };
    // SAFETY: the kernel takes no arguments and touches no memory.
    move || _ = unsafe { stream.launch_builder(&function).launch(config) }.unwrap()
}

/// Threads with streams of their own and with a shared one, tasks, cuBLAS, copies and sets.
fn mixed() {
    let main = stream();
    device::name_stream(&main, "main");
    let [mut warm_up] = kernels(&main, ["warm_up"]);
    warm_up(20_000_000);
    main.synchronize().unwrap();
    thread::scope(|scope| {
        for stream in [stream(), stream(), main.clone(), main.clone()] {
            let [mut own, mut short, mut long] = kernels(&stream, ["own", "short", "long"]);
            scope.spawn(move || {
                for index in 0..50 {
                    scoped_range!("step", payload = index);
                    own(10_000);
                    scoped_range!("attention", { [short(20_000), long(60_000)] });
                    scoped_range!("experts", { (0..3).for_each(|_| short(15_000)) });
                }
            });
        }
    });
    tasks();
    main.context().synchronize().unwrap();
    products(&main);
    transfers(&main);
}

fn tasks() {
    async fn turns(rounds: u32) {
        let [mut polled] = kernels(&stream(), ["polled"]);
        for _ in 0..25 {
            polled(rounds);
            tokio::task::yield_now().await;
        }
    }
    #[gpu_range("small task")]
    async fn small() {
        turns(10_000).await;
    }
    #[gpu_range("large task")]
    async fn large() {
        turns(40_000).await;
    }
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(2).build().unwrap();
    for task in
        [0; 3].map(|_| [runtime.spawn(small()), runtime.spawn(large())]).into_iter().flatten()
    {
        runtime.block_on(task).unwrap();
    }
}

fn products(stream: &Arc<CudaStream>) {
    let blas = CudaBlas::new(stream.clone()).unwrap();
    let [a, mut c] = [0; 2].map(|_| stream.alloc_zeros::<f32>(4096 * 4096).unwrap());
    for n in [1024, 4096].repeat(10) {
        scoped_range!("gemm", fields(flops = 2 * i64::from(n).pow(3)));
        let (transa, transb, alpha, beta) = (CUBLAS_OP_N, CUBLAS_OP_N, 1.0, 0.0);
        let config =
            GemmConfig { transa, transb, m: n, n, k: n, alpha, lda: n, ldb: n, beta, ldc: n };
        // SAFETY: each matrix fits its buffer.
        unsafe { blas.gemm(config, &a, &a, &mut c) }.unwrap();
    }
    stream.synchronize().unwrap();
}

fn transfers(stream: &Arc<CudaStream>) {
    const BYTES: usize = 256 << 20;
    let [mut a, mut b] = [0; 2].map(|_| stream.alloc_zeros::<u8>(BYTES).unwrap());
    // SAFETY: it is written before it is read.
    let mut host = unsafe { stream.context().alloc_pinned::<u8>(BYTES) }.unwrap();
    for _ in 0..10 {
        scoped_range!("clear", fields(bytes = BYTES), { stream.memset_zeros(&mut a).unwrap() });
        scoped_range!("copy", fields(bytes = BYTES), { stream.memcpy_dtod(&a, &mut b).unwrap() });
        scoped_range!("download", { stream.memcpy_dtoh(&b, &mut host).unwrap() });
        scoped_range!("upload", { stream.memcpy_htod(&host, &mut a).unwrap() });
    }
    stream.synchronize().unwrap();
}

fn capture(stream: &Arc<CudaStream>, launches: impl FnOnce()) -> CudaGraph {
    stream.begin_capture(CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_GLOBAL).unwrap();
    launches();
    // Long enough for the collector to flush during the capture.
    thread::sleep(Duration::from_millis(60));
    let flags = CUgraphInstantiate_flags::CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH;
    stream.end_capture(flags).unwrap().unwrap()
}

/// The graph is captured before the capture window, and replayed before, in and after it.
fn graphs(replays: u32) {
    let stream = stream();
    let [mut attend, mut project, mut sample] = kernels(&stream, ["attend", "project", "sample"]);
    let graph = capture(&stream, || {
        for _ in 0..8 {
            scoped_range!("layer");
            scoped_range!("attention", { attend(100) });
            scoped_range!("mlp", fields(flops = 1000), { [project(100), project(100)] });
        }
        sample(100);
    });
    let replay = |times| (0..times).for_each(|_| graph.launch().unwrap());
    scoped_range!("before", { replay(100) });
    let window = Capture::start().unwrap();
    scoped_range!("decode", { replay(replays) });
    drop(window);
    scoped_range!("after", { replay(10) });
}

fn updated_graph() {
    let stream = stream();
    let [mut first, mut second] = kernels(&stream, ["first", "second"]);
    let graph = capture(&stream, || scoped_range!("first", { first(100_000) }));
    let update = capture(&stream, || scoped_range!("second", { second(100) }));
    (0..3).for_each(|_| graph.launch().unwrap());
    // SAFETY: both graphs are alive, and zeros are a valid result.
    unsafe {
        let (executable, source) = (graph.cu_graph_exec(), update.cu_graph());
        sys::cuGraphExecUpdate_v2(executable, source, &mut std::mem::zeroed()).result().unwrap();
    }
    (0..5).for_each(|_| graph.launch().unwrap());
}

/// Each launch is waited for, so its kernel lies inside its range. CUDA is running at the start.
fn late_start() {
    let stream = stream();
    let [mut launch] = kernels(&stream, ["waited_for"]);
    launch(1);
    stream.synchronize().unwrap();
    for path in ["first.json", "second.json"] {
        let recorder = Recorder::start(path).unwrap();
        for _ in 0..100 {
            scoped_range!("waiting", { (launch(1000), stream.synchronize().unwrap()) });
            thread::sleep(Duration::from_millis(5));
        }
        recorder.finish().unwrap();
    }
}

/// Prints the median time of an empty launch in three ranges, and the memory in use along the way.
fn launches(ranges: &str, count: u32) {
    const TURN: u32 = 500;
    let stream = stream();
    let launch = bare_kernel(&stream, "ret;");
    let mut samples = Vec::new();
    for turn in 1..=count / TURN {
        let start = Instant::now();
        match ranges {
            "ours" => (0..TURN).for_each(|_| {
                scoped_range!("step");
                scoped_range!("layer");
                scoped_range!("launch");
                launch();
            }),
            "nvtx" => (0..TURN).for_each(|_| {
                let _step = nvtx::LocalRange::new(c"step");
                let _layer = nvtx::LocalRange::new(c"layer");
                let _launch = nvtx::LocalRange::new(c"launch");
                launch();
            }),
            _ => (0..TURN).for_each(|_| launch()),
        }
        samples.push(start.elapsed() / TURN);
        stream.synchronize().unwrap();
        if (turn * TURN).is_multiple_of(1_000_000) {
            let status = fs::read_to_string("/proc/self/status").unwrap();
            println!("{}", status.lines().find(|line| line.starts_with("VmRSS")).unwrap());
        }
    }
    samples.sort();
    println!("launch {}", samples[samples.len() / 2].as_nanos());
    // Proton waits for the context when it finishes.
    std::mem::forget(launch);
}

/// Leaves without waiting for its kernel, or destroying anything.
fn in_flight(rounds: u32) {
    let [mut launch] = kernels(&stream(), ["in_flight"]);
    scoped_range!("leaving", { launch(rounds) });
    std::process::exit(0);
}

/// Keeps the stream's queue full until it is killed.
fn busy(rounds: u32) {
    let [mut launch] = kernels(&stream(), ["busy"]);
    println!("launching");
    loop {
        scoped_range!("step", { launch(rounds) });
    }
}

fn failed() {
    let stream = stream();
    let fail = bare_kernel(&stream, "trap;");
    scoped_range!("failing", { fail() });
    assert!(stream.synchronize().is_err());
    std::process::exit(0);
}

/// The last handle of a context destroys it.
fn destroyed() {
    for _ in 0..2 {
        let [mut launch] = kernels(&stream(), ["orphan"]);
        scoped_range!("short-lived", { launch(2_000_000) });
    }
}

/// One child comes before CUDA starts, and uses it. One comes after, when it cannot.
fn forks() {
    let launch = || {
        let stream = stream();
        scoped_range!("launching", { bare_kernel(&stream, "ret;")() });
        stream.synchronize().unwrap();
        stream
    };
    let in_child = |work: &dyn Fn()| {
        let mut status = -1;
        // SAFETY: the child has one thread, as its parent would without the recorder.
        unsafe {
            if libc::fork() == 0 {
                libc::alarm(10);
                work();
                std::process::exit(0);
            }
            libc::wait(&mut status);
        }
        assert_eq!(status, 0);
    };
    scoped_range!("parent", {});
    in_child(&|| (launch(), launches("ours", 20_000)).1);
    let _stream = launch();
    in_child(&|| scoped_range!("child", {}));
    launch();
}

pub fn run(command: &str) {
    match command.split(' ').collect::<Vec<_>>()[..] {
        ["mixed"] => mixed(),
        ["graphs", replays] => graphs(replays.parse().unwrap()),
        ["updated_graph"] => updated_graph(),
        ["late_start"] => late_start(),
        ["launches", ranges, count] => launches(ranges, count.parse().unwrap()),
        ["in_flight", rounds] => in_flight(rounds.parse().unwrap()),
        ["busy", rounds] => busy(rounds.parse().unwrap()),
        ["cause", cause] => causes::run(cause),
        ["failed"] => failed(),
        ["destroyed"] => destroyed(),
        ["forks"] => forks(),
        ["no_gpu"] => scoped_range!("host", { assert!(CudaContext::new(0).is_err()) }),
        _ => panic!("no workload is called {command:?}"),
    }
}

//! Which ranges own a piece of work, and what the tables make of that.

use crate::gpu::{self, MICROSECOND, Report, Stream, VERSIONS, command, install};
use gpu_range::{gpu_range, recorder::Recorder, scoped_range};
use gpu_range_conformance::{scenario, stdout};
use std::{env, fs, thread};

#[test]
fn work_belongs_to_the_ranges_open_on_its_thread() {
    for version in VERSIONS {
        let mut scenario = scenario(|| {
            let shared = gpu::stream(0);
            gpu::pose_as_main_thread();
            shared.launch(c"before_any_annotation", 7);
            thread::scope(|scope| {
                for stream in [shared, shared, gpu::stream(0), gpu::stream(1)] {
                    scope.spawn(move || {
                        for index in 0..1000 {
                            scoped_range!("step {index}");
                            scoped_range!("layer", { stream.launch(c"_Z4gemmIfEvPT_", 3) });
                            stream.launch(c"add", 1);
                        }
                    });
                }
                scoped_range!("idle", {
                    thread::spawn(move || (gpu::pose_as_main_thread(), shared.launch(c"bare", 2)))
                        .join()
                })
                .unwrap();
            });
            scoped_range!("move");
            gpu::copy(shared, 4096, 10 * MICROSECOND);
            gpu::peer_copy(shared, 512, 20 * MICROSECOND);
            gpu::set(shared, 64, 30 * MICROSECOND);
            Stream(0).launch(c"refused", 1);
        });
        let report = Report::of_run(install(&mut scenario, version));
        assert_eq!(
            report.kernels(),
            [
                "(outside any range): bare x1",
                "(outside any range): before_any_annotation x1",
                "move: memcpy HtoD x1",
                "move: memcpy PtoP x1",
                "move: memset x1",
                "step {index} > layer: void gemm<float>(float*) x4000",
                "step {index}: add x4000",
            ]
        );
        assert_eq!(report.0["rows"][0]["label"], "step {index}");
        assert_eq!(report.work("step {index}"), [8000, 16_000, 4000]);
        assert_eq!(report.work("layer"), [4000, 12_000, 12_000]);
        assert_eq!(report.work("move"), [3, 60, 60]);
        assert_eq!(report.work("(outside any range)"), [2, 9, 9]);
        assert_eq!(report.work("idle"), [0; 3]);
        assert_eq!(
            report.0["devices"][1]["name"].as_str().map(|name| name.starts_with("GPU ")),
            Some(true)
        );
        let tree = stdout(&mut command(&scenario, "report --tree --wide trace.json"));
        let layer = tree.lines().find(|line| line.ends_with("    layer"));
        assert!(layer.is_some_and(|line| line.contains("12.00ms   12.00ms      4000 ")), "{tree}");
        let kernels = stdout(&mut command(&scenario, "report --kernels trace.json"));
        assert!(kernels.contains("10.00µs     0.410  move: memcpy HtoD\n"), "{kernels}");
    }
}

#[test]
fn a_future_owns_what_its_polls_launch() {
    let mut scenario = scenario(|| {
        async fn turns(stream: Stream, microseconds: i64) {
            for _ in 0..50 {
                stream.launch(c"turn", microseconds);
                tokio::task::yield_now().await;
            }
        }
        #[gpu_range("small", fields(bytes = 1000))]
        async fn small(stream: Stream) {
            turns(stream, 1).await;
        }
        #[gpu_range("large")]
        async fn large(stream: Stream) {
            turns(stream, 3).await;
        }
        let (runtime, stream) = (tokio::runtime::Runtime::new().unwrap(), gpu::stream(0));
        let tasks = [0; 4].map(|_| [runtime.spawn(small(stream)), runtime.spawn(large(stream))]);
        tasks.into_iter().flatten().for_each(|task| runtime.block_on(task).unwrap());
    });
    let report = Report::of_run(install(&mut scenario, 13));
    assert_eq!([report.work("small"), report.work("large")], [[200, 200, 200], [200, 600, 600]]);
    // Each future's bytes count once, not once for each poll.
    let rate = report.row("small")["gb_per_s"].as_f64().unwrap();
    assert!((rate - 4.0 * 1000.0 / 200_000.0).abs() < 1e-3, "{rate}");
}

#[test]
fn fields_give_rates_and_recursion_counts_once() {
    let mut scenario = scenario(|| {
        #[gpu_range("split", fields(flops = 1_000_000_u64 << depth))]
        fn split(stream: Stream, depth: u32) {
            match depth {
                0 => stream.launch(c"leaf", 1),
                _ => (0..2).for_each(|_| split(stream, depth - 1)),
            }
        }
        let stream = gpu::stream(0);
        split(stream, 3);
        for launches in [0, 1, 3] {
            scoped_range!("gemm", fields(flops = 2e9, bytes = 4_000_000));
            (0..launches).for_each(|_| stream.launch(c"gemm", 10));
        }
        scoped_range!("odd", fields(flops = f64::NAN, bytes = -1), { stream.launch(c"odd", 1) });
    });
    let report = Report::of_run(install(&mut scenario, 13));
    let rates = |label| {
        ["tflops_per_s", "gb_per_s"].map(|rate| report.row(label)[rate].as_f64().map(f64::round))
    };
    assert_eq!(report.work("split"), [8, 8, 8]);
    assert_eq!(rates("split"), [Some(1.0), None]);
    assert_eq!(rates("gemm"), [Some(100.0), Some(200.0)]);
    assert_eq!(rates("odd"), [None, None]);
}

#[test]
fn fields_that_are_added_after_a_launch_give_rates_too() {
    let mut scenario = scenario(|| {
        let stream = gpu::stream(0);
        let late = |label: &str, meanwhile: &dyn Fn()| {
            scoped_range!("{label}", fields(bytes = 1));
            scoped_range!("inner", { stream.launch(c"late", 10) });
            meanwhile();
            gpu_range::add_fields!(flops = 2e9, bytes = 4_000_000);
        };
        late("after its record", &|| gpu::await_in_trace(r#""name":"late""#, 1));
        late("before its record", &|| {});
        let graph = stream.capture(|| late("captured", &|| {}));
        (0..3).for_each(|_| gpu::replay(stream, graph));
    });
    let report = Report::of_run(install(&mut scenario, 13));
    for label in ["after its record", "before its record", "captured"] {
        let rate = |rate| report.row(label)[rate].as_f64().map(f64::round);
        assert_eq!(["tflops_per_s", "gb_per_s"].map(rate), [Some(200.0), Some(400.0)], "{label}");
    }
}

#[test]
fn a_replay_belongs_to_the_ranges_of_its_capture_under_those_of_its_launch() {
    for version in VERSIONS {
        let mut scenario = scenario(|| {
            scoped_range!("main");
            let stream = gpu::stream(0);
            let graph = stream.capture(|| {
                for _ in 0..3 {
                    scoped_range!("layer", fields(flops = 6e6));
                    scoped_range!("attention", { stream.launch(c"attend", 2) });
                    gpu::set(stream, 8, MICROSECOND);
                }
                stream.launch(c"sample", 5);
            });
            scoped_range!("decode", { (0..1000).for_each(|_| gpu::replay(stream, graph)) });
            thread::spawn(move || gpu::replay(stream, graph)).join().unwrap();
            gpu::destroy_graph(graph);
        });
        let report = Report::of_run(install(&mut scenario, version));
        assert_eq!(
            report.kernels(),
            [
                "main > decode > layer > attention: attend x3000",
                "main > decode > layer: memset x3000",
                "main > decode: sample x1000",
                "main > layer > attention: attend x3",
                "main > layer: memset x3",
                "main: sample x1",
            ]
        );
        assert_eq!(report.work("decode"), [7000, 14_000, 5000]);
        assert_eq!(report.row("layer")["tflops_per_s"].as_f64().map(f64::round), Some(2.0));
    }
}

#[test]
fn an_updated_graph_takes_its_new_ranges_from_the_next_launch_on() {
    let mut scenario = scenario(|| {
        let stream = gpu::stream(0);
        let graph = stream.capture(|| scoped_range!("first", { stream.launch(c"a", 10_000) }));
        let update = stream.capture(|| scoped_range!("second", { stream.launch(c"b", 1) }));
        (0..3).for_each(|_| gpu::replay(stream, graph));
        gpu::update(graph, update);
        (0..5).for_each(|_| gpu::replay(stream, graph));
    });
    assert_eq!(
        Report::of_run(install(&mut scenario, 13)).kernels(),
        ["first: a x3", "second: b x5"]
    );
}

#[test]
fn recordings_from_code_follow_one_another_after_cuda_has_started() {
    let mut scenario = scenario(|| {
        let stream = gpu::stream(0);
        for launches in [2, 5] {
            stream.launch(c"unrecorded", 1);
            let recorder = Recorder::start("trace.json").unwrap();
            scoped_range!("work", { (0..launches).for_each(|_| stream.launch(c"work", 5000)) });
            let summary = recorder.finish().unwrap();
            let [row] = &summary.rows[..] else { panic!("{summary}") };
            assert_eq!(row.work.map(|work| work.launches), Some(launches));
            assert_eq!(summary.gpus.devices[0].busy.as_millis(), 5 * u128::from(launches));
            assert_eq!(gpu::is_tracing(), 0);
        }
    });
    assert_eq!(install(&mut scenario, 13).env("GPU_RANGE_TRACE", "").run().stderr, "");
}

#[test]
fn diff_fails_on_slower_kernels_and_merge_keeps_them() {
    let mut scenario = scenario(|| {
        let (stream, length) = (gpu::stream(0), env::var("LENGTH").unwrap().parse().unwrap());
        (0..50).for_each(|_| scoped_range!("gemm", { stream.launch(c"gemm", length) }));
    });
    install(&mut scenario, 13);
    for (name, length) in [("old.json", "100"), ("same.json", "100"), ("slow.json", "120")] {
        scenario.env("LENGTH", length).run();
        fs::rename(scenario.path("trace.json"), scenario.path(name)).unwrap();
    }
    let same = stdout(&mut command(&scenario, "diff old.json same.json"));
    assert!(same.contains(" 5.00ms        5.00ms      +0.0% "), "{same}");
    let slower = command(&scenario, "diff old.json slow.json --fail-above 10%").output().unwrap();
    let text = String::from_utf8(slower.stdout).unwrap();
    assert!(
        slower.status.code() == Some(1) && text.contains("gemm is 20.0% slower on the GPU"),
        "{text}"
    );
    stdout(&mut command(&scenario, "merge old.json slow.json -o both.json"));
    let both = Report::of(&scenario, "both.json");
    assert_eq!(both.work("gemm"), [100, 11_000, 11_000]);
    assert_eq!(both.0["devices"].as_array().unwrap().len(), 2);
}

#[test]
fn work_on_other_threads_goes_to_its_parent() {
    let mut scenario = scenario(|| {
        let stream = gpu::stream(0);
        let parent = scoped_range!("request", { gpu_range::Parent::current() });
        let worker = || {
            scoped_range!("waiting");
            scoped_range!("chunk", parent = parent, { stream.run("gemm", 2) });
            scoped_range!("left out", verbose, parent = parent, { stream.launch(c"bare", 1) });
            stream.launch(c"own", 1);
        };
        std::thread::scope(|scope| _ = scope.spawn(worker));
    });
    let report = Report::of_run(install(&mut scenario, 13));
    assert_eq!(
        report.kernels(),
        ["request > chunk > gemm: k x2", "request: bare x1", "waiting: own x1"]
    );
    assert_eq!((report.work("request")[0], report.work("waiting")[0]), (3, 1));
}

#[test]
fn work_outside_any_range_is_split_by_its_threads_name() {
    let mut scenario = scenario(|| {
        let stream = gpu::stream(0);
        let on_thread = |name_it: fn()| {
            let thread =
                std::thread::Builder::new().spawn(move || (name_it(), stream.launch(c"k", 1)));
            thread.unwrap().join().unwrap();
        };
        (0..2).for_each(|_| on_thread(|| gpu_range::name_thread("loader")));
        on_thread(|| gpu_range::name_thread("main"));
        // SAFETY: the name is a short C string.
        on_thread(|| unsafe {
            _ = libc::pthread_setname_np(libc::pthread_self(), c"pt_autograd_0".as_ptr())
        });
    });
    let expected = [
        "(outside any range): k x1",
        "(outside any range, on loader): k x2",
        "(outside any range, on pt_autograd_0): k x1",
    ];
    assert_eq!(Report::of_run(install(&mut scenario, 13)).kernels(), expected);
}

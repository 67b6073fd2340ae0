//! Whatever goes wrong with the GPU, the program runs and the host's ranges are recorded.

use crate::gpu::{self, Report, install};
use gpu_range::scoped_range;
use gpu_range_conformance::{Scenario, scenario};
use std::{env, fs, process};

fn assert_says_why(scenario: &Scenario, why: &str) {
    let stderr = scenario.run().stderr;
    let notices: Vec<_> = stderr.lines().filter(|line| line.starts_with("gpu-range:")).collect();
    assert!(
        notices.len() == 1 && notices[0].contains("no kernels") && notices[0].contains(why),
        "{stderr}"
    );
    let report = Report::of(scenario, "trace.json");
    assert!(report.row("host")["calls"] == 1 && report.kernels().is_empty());
    // With no GPU, nothing is lost.
    let has_gpu = !why.contains("no GPU") && !why.contains("no CUDA");
    assert_eq!(report.0["gpu_stop_causes"].to_string().contains(why), has_gpu, "{why}");
}

#[test]
fn one_line_says_why_there_are_no_kernels() {
    for (name, value, why) in [
        ("NO_GPU", "1", "found no GPU"),
        ("FAIL_cuptiSubscribe", "39", "another profiler"),
        ("FAIL_cuptiSubscribe", "999", "cuptiSubscribe failed: CUPTI_ERROR_UNKNOWN (999)"),
        ("FAIL_cuptiActivityEnable", "35", "cuptiActivityEnable failed"),
        ("CUDA_INJECTION64_PATH", "libToolsInjection64.so", "another profiler"),
        ("BROKEN", "libcupti.so.13", "no libcupti.so.13 or libcupti.so.12 was found"),
        ("NO_GPU", "libcuda.so.1", "no CUDA driver"),
    ] {
        let mut scenario = scenario(|| {
            scoped_range!("host");
            if env::var_os("NO_GPU").is_none() {
                gpu::stream(0).launch(c"unseen", 1);
            }
        });
        // If the value names a library, that is emptied.
        fs::write(install(&mut scenario, 13).env(name, value).path(value), "").unwrap();
        assert_says_why(&scenario, why);
    }
}

#[test]
fn cupti_is_found_in_a_toolkit_or_a_wheel_off_the_loaders_path() {
    for (folder, name, value) in [
        ("cuda/extras/CUPTI/lib64", "CUDA_HOME", "cuda"),
        ("nvidia/cuda_cupti/lib", "LD_PRELOAD", "nvidia/cuda_runtime/lib/libcudart.so.12"),
    ] {
        let mut scenario =
            scenario(|| scoped_range!("host", { gpu::stream(0).launch(c"seen", 1) }));
        let library = install(&mut scenario, 12).env(name, value).path("libcupti.so.12");
        let [folder, runtime] = [folder, "nvidia/cuda_runtime/lib"].map(|at| scenario.path(at));
        [&folder, &runtime].into_iter().for_each(|at| fs::create_dir_all(at).unwrap());
        fs::copy(&library, runtime.join("libcudart.so.12")).unwrap();
        fs::rename(library, folder.join("libcupti.so.12")).unwrap();
        assert_eq!(Report::of_run(&scenario).kernels(), ["host: seen x1"]);
    }
}

#[test]
fn gpu_range_kernels_turns_it_off_silently() {
    let mut scenario = scenario(|| {
        scoped_range!("host", { gpu::stream(0).launch(c"unseen", 1) });
        assert_eq!(gpu::is_tracing(), 0);
    });
    for no in ["0", " Off"] {
        let report = Report::of_run(install(&mut scenario, 13).env("GPU_RANGE_KERNELS", no));
        assert!(report.row("host")["calls"] == 1 && report.kernels().is_empty());
    }
}

#[test]
fn a_forked_child_leaves_cupti_alone() {
    let mut scenario = scenario(|| {
        for name in [c"first", c"second"] {
            let mut status = -1;
            // SAFETY: the child uses only the recorder and the stand-in, and exits.
            unsafe {
                if libc::fork() == 0 {
                    scoped_range!("child");
                    // Only a child that comes before CUDA can use it.
                    (name == c"first").then(|| gpu::stream(0).launch(c"unseen", 1));
                    process::exit(0);
                }
                libc::wait(&mut status);
            }
            assert_eq!(status, 0);
            scoped_range!("parent", { gpu::stream(0).launch(name, 100) });
        }
    });
    let stderr = install(&mut scenario, 13).run().stderr;
    for opening in ["no kernels are recorded", "GPU work is left out"] {
        let line = format!("{opening}: there is no CUPTI in this forked process");
        assert_eq!(stderr.matches(&line).count(), 1, "{stderr}");
    }
    assert_eq!(
        Report::of(&scenario, "trace.json").kernels(),
        ["parent: first x1", "parent: second x1"]
    );
}

/// Kernels, copies, graphs that are made and destroyed, streams likewise, and refused launches.
#[test]
fn memory_stays_flat_over_ten_million_launches() {
    let mut scenario = scenario(|| {
        let peaks = [0; 5].map(|_| {
            for _ in 0..20_000 {
                scoped_range!("step");
                let stream = gpu::stream(0);
                let kernels =
                    |count| (0..count).for_each(|_| gpu::kernel(stream, c"k".as_ptr(), 1));
                let graph = stream.capture(|| scoped_range!("layer", { kernels(4) }));
                (0..10).for_each(|_| gpu::replay(stream, graph));
                kernels(59);
                gpu::copy(stream, 1, 1);
                gpu::Stream(0).launch(c"refused", 1);
                gpu::free(gpu::allocate_from_pool(stream, 1));
                gpu::destroy_graph(graph);
                gpu::destroy_stream(stream);
            }
            let status = fs::read_to_string("/proc/self/status").unwrap();
            let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
            peak.trim_end_matches("kB").trim().parse::<u64>().unwrap() >> 10
        });
        println!("peaks in MiB: {peaks:?}");
        assert!(peaks[4] - peaks[1] < 32, "{peaks:?}");
        let rows = gpu_range::recorder::Recorder::in_memory().unwrap().snapshot().rows;
        let launches = rows.iter().filter_map(|row| Some((&*row.label, row.work?.launches)));
        assert_eq!(Vec::from_iter(launches), [("step", 10_000_000), ("layer", 4_000_000)]);
    });
    let ran = install(&mut scenario, 13).env("GPU_RANGE_TRACE", "/dev/null").run();
    println!("{}", ran.stdout);
    assert!(
        !ran.stderr.contains("no known launch") && !ran.stderr.contains("left out"),
        "{}",
        ran.stderr
    );
}

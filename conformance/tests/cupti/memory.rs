//! Device memory by range, and its counter.

use crate::gpu::{self, Report, VERSIONS, install};
use gpu_range::{Capture, recorder::Recorder, scoped_range};
use gpu_range_conformance::{perfetto_rows, scenario};
use serde_json::json;
use std::{thread, time::Duration};

const GIB: u64 = 1 << 30;

fn bytes(report: &Report, label: &str) -> [i64; 2] {
    ["gpu_allocated_bytes", "gpu_peak_bytes"].map(|name| report.number(label, name))
}

#[test]
fn a_range_has_its_own_bytes_and_the_peak_of_its_time() {
    for version in VERSIONS {
        let mut scenario = scenario(|| {
            let stream = gpu::stream(0);
            scoped_range!("empty", {});
            scoped_range!("load", { gpu::allocate(1000, 0) });
            scoped_range!("step", {
                for _ in 0..3 {
                    scoped_range!("scratch", { gpu::free(gpu::allocate(500, 0)) });
                }
                scoped_range!("refused", { gpu::free(gpu::allocate(1 << 50, 0)) });
            });
            let elsewhere = || scoped_range!("worker", { gpu::free(gpu::allocate_rows(500, 4)) });
            scoped_range!("join", { thread::spawn(elsewhere).join().unwrap() });
            scoped_range!("captured", {
                stream.capture(|| _ = gpu::allocate_from_pool(stream, 9))
            });
            scoped_range!("pool", { gpu::allocate_from_pool(stream, 70) });
            gpu::destroy_context(stream);
            scoped_range!("at last", {});
        });
        let report = Report::of_run(install(&mut scenario, version));
        for (label, expected) in [
            ("empty", [0, 0]),
            ("load", [1000, 1000]),
            ("step", [0, 1500]),
            ("scratch", [1500, 1500]),
            ("refused", [0, 1000]),
            ("worker", [2048, 3048]),
            ("join", [0, 3048]),
            ("captured", [0, 1000]),
            ("pool", [70, 1070]),
            ("at last", [0, 70]),
        ] {
            assert_eq!(bytes(&report, label), expected, "{label}");
        }
    }
}

#[test]
fn mapped_memory_lasts_until_it_is_released_and_unmapped() {
    let mut scenario = scenario(|| {
        gpu::stream(0);
        for (address, bytes) in [(4096, 100), (4196, 20)] {
            scoped_range!("grow");
            let handle = gpu::create(bytes, 1);
            gpu::map(address, bytes, handle);
            gpu::release(handle);
        }
        let unmapped = gpu::create(3, 1);
        scoped_range!("on the host", { gpu::create(1000, 0) });
        gpu::unmap(4096, 120);
        scoped_range!("unmapped", {});
        gpu::release(unmapped);
        scoped_range!("released", {});
    });
    let report = Report::of_run(install(&mut scenario, 13));
    let found = ["grow", "on the host", "unmapped", "released"].map(|label| bytes(&report, label));
    assert_eq!(found, [[120, 120], [0, 123], [0, 3], [0, 0]]);
}

#[test]
fn memory_from_before_a_window_or_a_recording_is_live_in_it() {
    let mut scenario = scenario(|| {
        let (first, stream) = (Recorder::in_memory().unwrap(), gpu::stream(0));
        gpu::allocate(1000, 0);
        drop(first);
        gpu::allocate(200, 0);
        let second = Recorder::start("trace.json").unwrap();
        gpu::free(gpu::allocate(5000, 0));
        gpu::allocate(30, 0);
        let window = Capture::start();
        stream.run("step", 1);
        drop((window, second));
    });
    install(&mut scenario, 13).env("GPU_RANGE_TRACE", "0").env("GPU_RANGE_WINDOW", "capture").run();
    let report = Report::of(&scenario, "trace.json");
    assert_eq!(
        (bytes(&report, "step"), report.0["rows"].as_array().unwrap().len()),
        ([0, 1230], 1)
    );
    assert_eq!(
        scenario.read("trace.json").matches(r#""GPU memory","args":{"bytes":1230}"#).count(),
        1
    );
}

#[test]
fn a_spike_is_named_and_drawn() {
    let mut scenario = scenario(|| {
        let stream = gpu::stream(0);
        scoped_range!("load", { gpu::allocate(GIB, 0) });
        (0..100).for_each(|_| stream.launch(c"k", 5000));
        thread::sleep(Duration::from_millis(2));
        let spike = scoped_range!("spike", { gpu::allocate(3 * GIB, 0) });
        thread::sleep(Duration::from_millis(2));
        scoped_range!("on top", { gpu::free(gpu::allocate(8, 0)) });
        gpu::free(spike);
    });
    let report = Report::of_run(install(&mut scenario, 13));
    let texts = report.0["findings"].as_array().unwrap().iter().map(|finding| &finding["text"]);
    let expected = "Device memory rose to 4.29GB in `spike`; at the average launch it was 1.07GB.";
    assert_eq!(Vec::from_iter(texts), [expected]);
    assert_eq!(report.0["counters"], json!([]));
    let query = "select t.name, cast(min(value) as int), cast(max(value) as int) from counter c \
        join process_counter_track t on t.id = c.track_id group by t.name";
    let [rows] = perfetto_rows(&scenario.path("trace.json"), [query]);
    assert_eq!(rows, json!([["GPU memory bytes", GIB, 4 * GIB + 8]]));
}

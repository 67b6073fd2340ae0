//! The GPU's tracks, as Perfetto's trace processor reads them.

use crate::gpu::{self, MICROSECOND, Report, install};
use gpu_range::{device, scoped_range};
use gpu_range_conformance::{perfetto_rows, scenario};
use serde_json::json;
use std::{ffi::CString, ptr};

const SLICES: &str = "include perfetto module slices.with_context; \
    select thread_name, depth, name from thread_slice where tid >= 0x78000000 order by tid, ts";
const ARROWS: &str = "select a.name, b.name, a.ts < b.ts from flow \
    join slice a on a.id = slice_out join slice b on b.id = slice_in order by b.ts";
const ARGUMENTS: &str = "select key, int_value from slice join args using (arg_set_id) \
    where name in ('b<int>', 'memcpy HtoD') order by key";

#[test]
fn ranges_are_drawn_over_their_work_and_arrows_lead_to_it() {
    let mut scenario = scenario(|| {
        let stream = gpu::stream(1);
        // SAFETY: the handle is only given a name.
        let handle =
            unsafe { device::Stream::from_cuda(ptr::without_provenance_mut::<u8>(stream.0)) };
        device::name_stream(&handle, "de\"code");
        let graph = stream.capture(|| {
            scoped_range!("captured", {
                [c"c", c"d"].into_iter().for_each(|name| stream.launch(name, 1))
            });
        });
        // All that follows waits in the queue, and runs with no gap.
        stream.launch(c"first", 2_000_000);
        for index in 0..2 {
            scoped_range!("step {index}");
            match index {
                0 => scoped_range!("layer", {
                    [c"a", c"_Z1bIiEvv"].into_iter().for_each(|name| stream.launch(name, 1));
                }),
                _ => gpu::replay(stream, graph),
            }
        }
        scoped_range!("outer", { (scoped_range!("ended", {}), stream.launch(c"e", 1)) });
        gpu::copy(stream, 4096, 10 * MICROSECOND);
        gpu::overlap(stream, 4 * MICROSECOND);
        stream.launch(c"early", 10);
        gpu::wait(stream);
        gpu::destroy_stream(stream);
    });
    let report = Report::of_run(install(&mut scenario, 13));
    assert_eq!(
        report.0["devices"][0]["busy_ns"].as_u64().map(|time| (time + 50) / 100),
        Some(20_000_210)
    );
    let [slices, arrows, arguments] =
        perfetto_rows(&scenario.path("trace.json"), [SLICES, ARROWS, ARGUMENTS]);
    let track = "de\"code on GPU 1 (Stand-in 1)";
    assert_eq!(
        slices,
        json!([
            [track, 0, "first"],
            [track, 0, "step 0"],
            [track, 1, "layer"],
            [track, 2, "a"],
            [track, 2, "b<int>"],
            [track, 0, "step 1"],
            [track, 1, "captured"],
            [track, 2, "c"],
            [track, 2, "d"],
            [track, 0, "outer"],
            [track, 1, "e"],
            [track, 0, "memcpy HtoD"],
            [format!("{track}, overlapping"), 0, "early"],
        ])
    );
    assert_eq!(
        arrows,
        json!([["layer", "a", 1], ["layer", "b<int>", 1], ["step 1", "c", 1], ["outer", "e", 1]])
    );
    let sizes = [
        ("block[0]", 128),
        ("block[1]", 1),
        ("block[2]", 3),
        ("bytes", 4096),
        ("grid[0]", 4),
        ("grid[1]", 2),
        ("grid[2]", 1),
    ];
    assert_eq!(arguments, json!(sizes.map(|(key, value)| (format!("args.{key}"), value))));
}

/// More names than the trace has numbers for, and each one twice.
#[test]
fn a_report_has_full_names_however_many_there_are() {
    const NAMES: usize = 5000;
    let mut scenario = scenario(|| {
        let stream = gpu::stream(0);
        gpu::pose_as_main_thread();
        for index in (0..NAMES).chain(0..NAMES) {
            let name = CString::new(format!("_ZN5space4gemmILi{index}EEEvPf")).unwrap();
            stream.launch(Box::leak(name.into_boxed_c_str()), 1);
        }
    });
    let line = |index| format!("(outside any range): void space::gemm<{index}>(float*) x2");
    let mut expected: Vec<_> = (0..NAMES).map(line).collect();
    expected.sort();
    assert!(Report::of_run(install(&mut scenario, 13)).kernels() == expected);
    assert_eq!(scenario.read("trace.json").matches(r#""name":"gemm<7>""#).count(), 2);
}

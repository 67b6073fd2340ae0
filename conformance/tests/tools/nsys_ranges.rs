//! Live ranges under real Nsight Systems.

use crate::report::{Event, MARK, Report, START_END};
use gpu_range::{
    Attributes, TracingLayer, gpu_range, mark, pop_range, push_range, scoped_range, start_range,
};
use gpu_range_conformance::scenario;
use std::{collections::BTreeMap, process::Command, thread};
use tracing_subscriber::layer::SubscriberExt;

#[path = "../../../examples/src/bin/tiled_product.rs"]
mod tiled_product;

#[test]
#[allow(clippy::redundant_closure, reason = "the closure names the test")]
fn the_tiled_product_shows_every_attribute() {
    let report = Report::of(&scenario(|| tiled_product::main()), &[]);
    let line = |event: &Event| {
        let fields = (!event.fields.is_empty()).then(|| event.fields["payload"].to_string());
        let parts = [
            Some(&event.label),
            event.domain.as_ref(),
            event.category.as_ref(),
            event.payload.as_ref(),
            fields.as_ref(),
        ];
        parts.into_iter().flatten().cloned().collect::<Vec<_>>().join(" ")
    };
    let band = "Band Σ algebra compute
  tile::gemm algebra uint32Value=0
  tile::gemm algebra uint32Value=32
  tile::gemm algebra uint32Value=64
  tile::gemm algebra uint32Value=96
";
    // SQLite has no unsigned type, so the largest `u64` reads as -1. The widest integers go
    // as text, which the export unquotes.
    let main = r#"fill
product uint64Value=128
report check
  対角和 = 98265 doubleValue=98265.0
  i8 limits int32Value=127
  i16 limits int32Value=32767
  i32 limits int32Value=2147483647
  i64 limits int64Value=9223372036854775807
  i128 limits 1.7014118346046923e+38
  isize limits int64Value=9223372036854775807
  u8 limits uint32Value=255
  u16 limits uint32Value=65535
  u32 limits uint32Value=4294967295
  u64 limits uint64Value=-1
  u128 limits 3.402823669209385e+38
  usize limits uint64Value=-1
  f32 limits floatValue=3.4028234663852886e38
  f64 limits doubleValue=1.7976931348623157e308
"#;
    assert_eq!(report.trees(line), [band, band, band, band, main]);

    let events = report.events();
    let color = |label| events.iter().find(|event| event.label == label).unwrap().color.unwrap();
    assert_eq!(
        ["product", "Band Σ", "tile::gemm", "report"].map(color),
        [0xffffa500, 0xff76b900, 0x80336699, 0xffff8800]
    );
    assert!(color("fill") >> 24 == 0xff && color("fill") != color("i8"));
    assert!(events.iter().all(|event| event.is_registered != event.label.starts_with("対角和")));
    assert_eq!(
        report.rows("select text from NVTX_EVENTS where eventType in (33, 39, 75) order by text"),
        ["algebra", "band 0", "band 1", "band 2", "band 3", "check", "compute", "limits"]
    );
}

#[test]
fn the_logged_arguments_start_a_capture() {
    #[gpu_range]
    fn target() {
        mark!("in target");
    }
    let mut scenario = scenario(|| {
        mark!("before");
        scoped_range!("step {}", 1, batch, { target() });
        scoped_range!("it's a@b, $HOME", domain = "c@d", { mark!("in odd") });
        mark!("after");
    });
    let log = Report::of(scenario.env("GPU_RANGE_LOG", "1"), &[]).ran.stderr;
    assert!(log.contains("gpu-range: NVTX: attached: "), "{log}");
    let hints = log.lines().filter_map(|line| line.split_once(": nsys profile "));
    let captured = |(_, arguments)| {
        let words = gpu_range_conformance::stdout(
            Command::new("bash").args(["-c", &format!("printf '%s\\n' {arguments}")]),
        );
        Report::of(
            &scenario,
            &[&words.lines().collect::<Vec<_>>()[..], &["--capture-range-end=stop"]].concat(),
        )
        .labels()
    };
    assert_eq!(
        hints.map(captured).collect::<Vec<_>>(),
        [["target", "in target"], ["it's a@b, $HOME", "in odd"]]
    );
}

#[test]
fn ten_thousand_tasks_leave_nothing_open() {
    #[gpu_range]
    async fn polled(index: usize, reached: tokio::sync::oneshot::Sender<()>) {
        whole_life(index, reached).await;
    }

    #[gpu_range(start_end, payload = index)]
    async fn whole_life(index: usize, reached: tokio::sync::oneshot::Sender<()>) {
        tokio::task::yield_now().await;
        tokio::task::yield_now().await;
        reached.send(()).unwrap();
        scoped_range!("last", {
            if index.is_multiple_of(10) {
                std::panic::resume_unwind(Box::new(()));
            }
        });
        if index % 10 == 1 {
            std::future::pending().await
        }
    }

    let scenario = scenario(|| {
        let runtime =
            tokio::runtime::Builder::new_multi_thread().worker_threads(4).build().unwrap();
        runtime.block_on(async {
            let spawn = |index| {
                let (reached, has_reached) = tokio::sync::oneshot::channel();
                (index, tokio::spawn(polled(index, reached)), has_reached)
            };
            for (index, task, has_reached) in (0..10_000).map(spawn).collect::<Vec<_>>() {
                has_reached.await.unwrap();
                if index % 10 == 1 {
                    task.abort();
                }
                assert_eq!(task.await.is_err(), index % 10 < 2);
            }
        });
    });
    let report = Report::of(&scenario, &[]);
    let mut lines = BTreeMap::new();
    let trees = report.trees(|event| format!("{} {}", event.label, event.end.is_some()));
    trees
        .iter()
        .flat_map(|tree| tree.lines())
        .for_each(|line| *lines.entry(line).or_insert(0) += 1);
    assert_eq!(
        lines,
        [("polled true", 31_000), ("  whole_life true", 10_000), ("  last true", 10_000)].into()
    );
    assert!(trees.len() > 1);
}

#[test]
fn ranges_move_between_threads_and_domains_interleave() {
    let scenario = scenario(|| {
        let moved = start_range!("moved", payload = -3_i8);
        thread::spawn(|| moved.end()).join().unwrap();
        let first =
            Attributes::new("first").domain("a").category("c").color("red").payload(1.5).scoped();
        let second = Attributes::new("second").domain("b").register().scoped();
        drop(first);
        Attributes::default().mark();
        drop(second);
    });
    let report = Report::of(&scenario, &[]);
    let [moved, first, second, unnamed] = &report.events()[..] else {
        panic!("{:?}", report.labels())
    };
    assert_eq!((moved.kind, moved.payload.as_deref()), (START_END, Some("int32Value=-3")));
    assert!(moved.end_thread.is_some_and(|thread| thread != moved.thread));
    assert_eq!(
        (first.domain.as_deref(), first.category.as_deref(), first.color),
        (Some("a"), Some("c"), Some(0xffff0000))
    );
    assert_eq!((first.is_registered, second.is_registered, unnamed.kind), (false, true, MARK));
    assert!(first.end.unwrap() < unnamed.start && unnamed.start < second.end.unwrap());
    assert_eq!(report.ran.stderr.matches("gpu-range").count(), 0);
}

#[test]
fn a_manual_pop_leaves_other_ranges_alone() {
    let scenario = scenario(|| {
        let _theirs = nvtx::LocalRange::new(c"nvtx crate");
        assert!(pop_range().is_err());
        push_range!("manual");
        scoped_range!("scoped", {
            pop_range().unwrap();
            assert!(pop_range().is_err());
            mark!("inside both");
        });
        mark!("inside theirs");
    });
    assert_eq!(
        Report::of(&scenario, &[]).label_trees(),
        ["nvtx crate\n  manual\n    scoped\n      inside both\n  inside theirs\n"]
    );
}

#[test]
fn a_label_past_the_limit_arrives_cut() {
    let scenario = scenario(|| mark!("{}{}", '\0', "é".repeat(100_000)));
    assert_eq!(Report::of(&scenario, &[]).labels(), [format!("\u{fffd}{}…", "é".repeat(2045))]);
}

#[test]
fn spans_give_a_range_for_each_entry() {
    let scenario = scenario(|| {
        tracing::subscriber::set_global_default(
            tracing_subscriber::registry().with(TracingLayer::new()),
        )
        .unwrap();
        let span = tracing::info_span!("span", domain = "spans", color = "blue", payload = 7);
        (0..3).for_each(|_| span.in_scope(|| tracing::info!(size = 2, "event {}", 1)));
    });
    let line = |e: &Event| {
        format!("{} {:?} {:?} {:?} {}", e.label, e.domain, e.payload, e.fields, e.is_registered)
    };
    let report = Report::of(&scenario, &[]);
    let entry = "span Some(\"spans\") Some(\"int64Value=7\") {} true\n  event 1 None None {\"size\": Number(2)} false\n";
    assert_eq!(report.trees(line), [entry.repeat(3)]);
    assert_eq!(report.events()[0].color, Some(0xff0000ff));
}

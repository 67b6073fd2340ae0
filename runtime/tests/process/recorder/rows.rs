//! Which ranges share a row, and the table at exit.

use crate::{names, traced};
use gpu_range::{
    Attributes, future_range, gpu_range, mark,
    recorder::{Kind, Recorder, Summary},
    scoped_range, start_range,
};
use gpu_range_conformance::scenario;
use tracing_subscriber::layer::SubscriberExt;

fn summary_of(work: impl FnOnce()) -> Summary {
    let recorder = Recorder::start("trace.json").unwrap();
    work();
    recorder.finish().unwrap()
}

/// Each line's calls and label, sorted.
fn lines(summary: &Summary) -> Vec<String> {
    let line = |line: &str| {
        let cells: Vec<_> = line.split_whitespace().collect();
        format!("{} x{}", cells[7..].join(" "), cells[0])
    };
    let mut lines: Vec<_> =
        summary.to_string().lines().skip(1).take(summary.rows.len()).map(line).collect();
    lines.sort();
    lines
}

#[test]
fn rows_are_kept_apart_by_domain_kind_and_text() {
    scenario(|| {
        let summary = summary_of(|| {
            scoped_range!("load", domain = "model", {});
            scoped_range!("load", domain = "server", {});
            for name in ["tcp", "commit", "tcp"] {
                scoped_range!("{}", name, {});
                scoped_range!("{name}{name}", {});
            }
            let request = start_range!("request");
            (0..9).for_each(|_| scoped_range!("request", {}));
            request.end();
        });
        let expected = "commit x1, load (model) x1, load (server) x1, request (start/end) x1, \
                        request x9, tcp x2, {name}{name} x3";
        assert_eq!(lines(&summary).join(", "), expected);
        let row = summary.rows.iter().find(|row| row.kind == Kind::StartEnd).unwrap();
        assert_eq!((row.label.as_str(), &row.domain), ("request", &None));
    })
    .run();
}

mod encoder {
    #[gpu_range::gpu_range]
    pub fn run<T>() {}
}

#[gpu_range]
fn run() {}

#[test]
fn functions_with_one_name_get_a_row_each() {
    scenario(|| {
        let summary = summary_of(|| {
            encoder::run::<u8>();
            encoder::run::<i8>();
            run();
        });
        let here = module_path!();
        assert_eq!(
            lines(&summary),
            [format!("run ({here}::encoder::run) x2"), format!("run ({here}::run) x1")]
        );
    })
    .run();
}

#[test]
fn a_label_that_is_only_a_placeholder_is_filtered_by_its_text() {
    let mut scenario = scenario(|| {
        for name in ["Écrire", "read"] {
            scoped_range!("{name}", {});
            start_range!("{}", name).end();
            mark!("{name:.9}");
            gpu_range::push_range!("{name}");
            gpu_range::pop_range().unwrap();
            let context = &mut std::task::Context::from_waker(std::task::Waker::noop());
            assert!(std::pin::pin!(future_range!("{name}", async {})).poll(context).is_ready());
        }
    });
    for (filter, name) in [("écr*", "Écrire"), ("-Écrire", "read")] {
        let stderr = traced(&mut scenario).env("GPU_RANGE_FILTER", filter).run().stderr;
        assert_eq!(names(&scenario.read("trace.json")), [name; 5].join(" "));
        assert!(!stderr.contains("gpu-range:"), "{stderr}");
    }
}

#[test]
fn the_table_at_exit_is_cut_to_a_screenful() {
    let mut scenario = scenario(|| {
        (0..2000).for_each(|index| drop(Attributes::new(index.to_string()).scoped()));
    });
    let stderr = traced(&mut scenario).run().stderr;
    assert!(stderr.lines().count() <= 24 && stderr.contains("… and 1005 more"), "{stderr}");
}

#[test]
fn spans_of_two_targets_have_a_row_each() {
    scenario(|| {
        let subscriber = tracing_subscriber::registry().with(gpu_range::TracingLayer::new());
        tracing::subscriber::set_global_default(subscriber).unwrap();
        let summary = summary_of(|| {
            tracing::info_span!(target: "h2::codec", "poll").in_scope(|| ());
            tracing::info_span!(target: "engine", "poll").in_scope(|| ());
            tracing::info_span!(target: "engine", "poll").in_scope(|| ());
        });
        assert_eq!(lines(&summary), ["poll (engine) x2", "poll (h2::codec) x1"]);
    })
    .run();
}

//! The feature `metrics`, with the real exporter for Prometheus and its `promtool` as the judge.

use gpu_range::{Attributes, recorder::Recorder, scoped_range, start_range};
use gpu_range_conformance::{run, scenario};
use metrics_exporter_prometheus::{PrometheusBuilder, PrometheusHandle};
use std::{
    env, fs,
    process::Command,
    thread,
    time::{Duration, Instant},
};

fn exporter() -> PrometheusHandle {
    PrometheusBuilder::new().install_recorder().unwrap()
}

fn value(page: &str, series: &str) -> Option<f64> {
    page.lines().find_map(|line| line.strip_prefix(series)?.trim().parse().ok())
}

#[test]
fn counts_sums_and_quantiles_are_the_tables() {
    scenario(|| {
        let (exporter, recorder) = (exporter(), Recorder::in_memory().unwrap());
        let steps = || {
            for step in 0..200 {
                scoped_range!("step", domain = "engine", {
                    thread::sleep(Duration::from_micros(step))
                });
            }
        };
        let series = |part: &str, more: &str| {
            format!(r#"gpu_range_seconds{part}{{range="step",domain="engine"{more}}}"#)
        };
        let start = Instant::now();
        steps();
        while value(&exporter.render(), &series("_count", "")) != Some(200.0) {
            assert!(start.elapsed() < Duration::from_secs(60), "nothing was published meanwhile");
            thread::sleep(Duration::from_millis(10));
        }
        steps();
        let (row, page) = (recorder.finish().unwrap().rows.remove(0), exporter.render());
        let ratio =
            |series: String, time: Duration| value(&page, &series).unwrap() / time.as_secs_f64();
        assert_eq!(value(&page, &series("_count", "")), Some(400.0));
        assert!((ratio(series("_sum", ""), row.total) - 1.0).abs() < 1e-6, "{page}");
        let (median, (low, high)) = (series("", r#",quantile="0.5""#), row.p50_bounds);
        assert!(ratio(median.clone(), low) > 0.95 && ratio(median, high) < 1.05, "{page}");
    })
    .run();
}

#[test]
fn series_are_bounded_kept_apart_and_named_in_text() {
    let scenario = scenario(|| {
        let (exporter, recorder) = (exporter(), Recorder::in_memory().unwrap());
        scoped_range!("\"}} 1\n# é", {});
        scoped_range!("#both", { (0..2).for_each(|_| start_range!("#both").end()) });
        (0..5000).for_each(|number| drop(Attributes::new(number.to_string()).scoped()));
        drop(recorder);
        fs::write("page", exporter.render()).unwrap();
    });
    scenario.run();
    let page = scenario.read("page");
    let counts = page.lines().filter(|line| line.starts_with("gpu_range_seconds_count"));
    let counts: Vec<u64> =
        counts.map(|line| line.rsplit(' ').next().unwrap().parse().unwrap()).collect();
    assert_eq!((counts.len(), counts.iter().sum()), (501, 5004));
    let both = r##"gpu_range_seconds_count{range="#both",domain="""##;
    assert_eq!(value(&page, &format!("{both}}}")), Some(1.0));
    assert_eq!(value(&page, &format!(r#"{both},kind="start_end"}}"#)), Some(2.0));
    run(Command::new(env::var_os("PROMTOOL").expect("run `source .ci/tools`"))
        .args(["check", "metrics"])
        .stdin(fs::File::open(scenario.path("page")).unwrap()));
}

#[test]
fn a_sample_says_so() {
    let mut scenario = scenario(|| {
        let (exporter, recorder) = (exporter(), Recorder::in_memory().unwrap());
        (0..100).for_each(|_| scoped_range!("step", {}));
        drop(recorder);
        let series = r#"gpu_range_seconds_count{range="step",domain="",one_in="10"}"#;
        assert_eq!(value(&exporter.render(), series), Some(10.0));
    });
    scenario.env("GPU_RANGE_WINDOW", "every:10:step").run();
}

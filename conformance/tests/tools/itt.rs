//! ITT, against Intel's reference collector.

use crate::stand_in;
use gpu_range::{Attributes, counter, mark, scoped_range, start_range, status};
use gpu_range_conformance::{Scenario, itt_collector, scenario};
use std::{fs, path::Path};

pub fn attach(scenario: &mut Scenario) -> &mut Scenario {
    let (collector, logs) =
        (itt_collector(None, scenario.path("collector.so")), scenario.path("itt"));
    fs::create_dir(&logs).unwrap();
    scenario.env("INTEL_LIBITTNOTIFY64", collector).env("INTEL_LIBITTNOTIFY_LOG_DIR", logs)
}

/// The collector's lines for events, less their boilerplate.
pub fn logged(scenario: &Scenario) -> Vec<String> {
    let log = fs::read_dir(scenario.path("itt")).unwrap().next().unwrap().unwrap().path();
    let log = fs::read_to_string(log).unwrap();
    assert!(!log.contains("[WARN]") && !log.contains("[ERROR]"), "{log}");
    let short = |line: &str| {
        let (call, arguments) = line.split_once("__itt_")?.1.split_once("(...) - function ")?;
        let arguments = arguments.strip_prefix("args: ").unwrap_or_default();
        (!call.contains("create")).then(|| format!("{call} {arguments}").trim().to_owned())
    };
    log.lines().filter_map(short).collect()
}

#[test]
fn the_reference_collector_logs_tasks_metadata_counters_and_windows() {
    let mut scenario = scenario(|| {
        scoped_range!("window", capture, domain = "engine");
        scoped_range!("layer {}", 1, payload = -2, fields(bytes = 3_u64, loss = 0.5), {});
        gpu_range::add_fields!(late = 7);
        // It has neither markers nor overlapped tasks, so their values must not reach a task.
        mark!("mark", payload = 4);
        start_range!("start", payload = 5).end();
        counter!("depth", 6_u8);
        counter!("loss", 0.25_f32);
        drop(Attributes::new(String::from("node")).scoped());
    });
    attach(&mut scenario).run();
    let expected = [
        "resume",
        "task_begin domain=engine handle=window",
        "task_begin domain=gpu-range handle=layer {}",
        "metadata_add domain=gpu-range metadata_size=1 metadata[]=-2;",
        "metadata_add domain=gpu-range metadata_size=1 metadata[]=3;",
        "metadata_add domain=gpu-range metadata_size=1 metadata[]=0.500000;",
        "task_end domain=gpu-range",
        "metadata_add domain=engine metadata_size=1 metadata[]=7;",
        "counter_set_value_v3 counter_name=depth counter_value=6",
        // It prints a sample's bits, whatever the counter's type.
        &format!("counter_set_value_v3 counter_name=loss counter_value={}", 0.25_f64.to_bits()),
        "task_begin domain=gpu-range handle=node",
        "task_end domain=gpu-range",
        "task_end domain=engine",
        "pause",
    ];
    assert_eq!(logged(&scenario), expected);
}

#[test]
fn markers_overlapped_tasks_and_names_reach_a_collector_that_has_them() {
    let mut scenario = scenario(|| {
        gpu_range::name_thread("worker");
        let range = start_range!("request {}", 7);
        mark!("mark", fields(name = "x"));
        range.end();
        mark!("silenced", domain = "disabled");
        (0..1100).for_each(|index| Attributes::new(format!("node {index}")).mark());
        scoped_range!("a {:?}", "task", {});
    });
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("stand-ins/itt.c");
    let (collector, log) =
        (itt_collector(Some(&source), scenario.path("collector.so")), scenario.path("heard"));
    let heard =
        stand_in::run(scenario.env("INTEL_LIBITTNOTIFY64", collector).env("STAND_IN_LOG", log));
    let first = "thread worker; begin request {}; marker mark; end request {}; marker node 0;";
    assert!(heard.starts_with(first), "{heard}");
    assert!(heard.contains("marker node 1023; marker (named at run time);"));
    assert!(heard.ends_with(r#"the task has label=a "task""#), "{heard}");
}

#[test]
fn a_bad_collector_leaves_the_program_running_and_says_why() {
    let mut scenario = scenario(|| {
        scoped_range!("range", { println!("{:?}", status().itt) });
        assert!(!gpu_range::is_recording());
    });
    let other = stand_in::build(&mut scenario, "hip.c", "other.so", &[]);
    for (path, reason) in [
        ("".into(), "no Intel profiler"),
        (scenario.path("missing.so"), "No such file"),
        (other, "has no task calls"),
    ] {
        let stdout = scenario.env("INTEL_LIBITTNOTIFY64", path).run().stdout;
        assert!(stdout.contains("Err(") && stdout.contains(reason), "{stdout}");
    }
}

//! One run, four outputs.

use crate::{itt, report::Report, roctx, stand_in::heard};
use gpu_range::{gpu_range, scoped_range};
use gpu_range_conformance::scenario;
use serde_json::Value;

#[gpu_range(batch)]
fn step() {
    for _ in 0..3 {
        scoped_range!("layer", domain = "model");
        scoped_range!("gemm", group = "blas", {});
        scoped_range!("Σ", {});
    }
}

/// A tree from pushes, which have a label, and pops, which have none.
fn tree<'a>(calls: impl Iterator<Item = Option<&'a str>>) -> String {
    let (mut tree, mut depth) = (String::new(), 0);
    for call in calls {
        tree.extend(call.map(|label| format!("{}{label}\n", "  ".repeat(depth))));
        depth = if call.is_some() { depth + 1 } else { depth - 1 };
    }
    assert_eq!(depth, 0);
    tree
}

#[test]
fn all_four_outputs_show_the_same_ranges() {
    let mut scenario = scenario(|| (0..2).for_each(|_| step()));
    roctx::attach(itt::attach(&mut scenario)).env("GPU_RANGE_TRACE", "trace.json");
    let report = Report::of(&scenario, &[]);
    let expected = format!("step\n{}", "  layer\n    gemm::blas\n    Σ\n".repeat(3)).repeat(2);

    assert_eq!(report.label_trees(), [expected.as_str()]);
    assert_eq!(report.events().iter().filter(|event| event.is_batched).count(), 18);
    assert_eq!(tree(heard(&scenario).split("; ").map(|call| call.strip_prefix("push "))), expected);
    assert_eq!(
        tree(itt::logged(&scenario).iter().map(|call| Some(call.split_once("handle=")?.1))),
        expected
    );

    let trace: Vec<Value> = serde_json::from_str(&scenario.read("trace.json")).unwrap();
    let mut edges = Vec::new();
    for event in &trace {
        let (time, label) = (event["ts"].as_f64().unwrap_or(0.0), event["name"].as_str());
        match event["ph"].as_str().unwrap() {
            "X" => edges.extend([(time, label), (time + event["dur"].as_f64().unwrap(), None)]),
            "B" => edges.push((time, label)),
            "E" => edges.push((time, None)),
            _ => {}
        }
    }
    edges.sort_by(|a, b| a.0.total_cmp(&b.0));
    assert_eq!(tree(edges.into_iter().map(|(_, label)| label)), expected);
}

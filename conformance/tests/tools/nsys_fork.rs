//! Forked children under real Nsight Systems.

use crate::report::Report;
use gpu_range::{gpu_range, mark, scoped_range};
use gpu_range_conformance::{Scenario, scenario};
use std::{process, thread, time::Duration};

/// The scenario forks on its main thread. nsys hangs or loses a child that another thread forked
/// before the first annotation, in C too.
fn report(scenario: &mut Scenario) -> Report {
    Report::of(scenario.env("RUST_TEST_THREADS", "1"), &["--trace-fork-before-exec=true"])
}

#[gpu_range(batch, domain = "model", category = "rounds")]
fn round() {
    for layer in 0..2 {
        scoped_range!("layer", fields(layer));
        thread::sleep(Duration::from_millis(1));
    }
}

fn in_a_child(work: fn()) {
    // SAFETY: the child only annotates and exits.
    let child = unsafe { libc::fork() };
    if child == 0 {
        work();
        process::exit(0);
    }
    // SAFETY: the status is not asked for.
    unsafe { libc::waitpid(child, std::ptr::null_mut(), 0) };
}

#[test]
fn a_childs_ranges_arrive_with_their_names() {
    let mut scenario = scenario(|| {
        round();
        scoped_range!("across the fork", { in_a_child(round) });
    });
    let report = report(&mut scenario);
    let round = "round\n  layer 0\n  layer 1\n";
    let line = |event: &crate::report::Event| {
        event.fields.values().fold(event.label.clone(), |line, value| format!("{line} {value}"))
    };
    assert_eq!(report.trees(line), [round.to_owned(), format!("{round}across the fork\n")]);
}

/// With a batch submitted there, about a third of these runs give no report.
#[test]
fn a_batch_in_a_child_never_loses_the_report() {
    let mut scenario = scenario(|| {
        if std::env::var("PARENT").unwrap() == "annotates" {
            mark!("start");
        }
        in_a_child(round);
        mark!("end");
    });
    for parent in ["annotates", "is silent so far"].repeat(5) {
        let labels = report(scenario.env("PARENT", parent)).labels();
        assert!(
            labels.ends_with(&["round", "layer", "layer", "end"].map(String::from)),
            "{parent}: {labels:?}"
        );
    }
}

//! What depends on the state of a whole process. Each scenario runs in one of its own.
#![cfg_attr(not(unix), allow(unused, reason = "many scenarios need Unix"))]

mod control;
#[cfg(unix)]
mod default_outputs;
mod harmless;
mod lifetime;
mod new_output;
mod observers;
mod recorder;
mod stand_in;
mod tracing_layer;

use gpu_range_conformance::Scenario;
use serde_json::Value;
use std::{sync::mpsc, thread};

fn hold_stderr_for_good() {
    let (locked, is_locked) = mpsc::channel();
    thread::spawn(move || {
        let _stderr = std::io::stderr().lock();
        locked.send(()).unwrap();
        loop {
            thread::park();
        }
    });
    is_locked.recv().unwrap();
}

fn traced(scenario: &mut Scenario) -> &mut Scenario {
    scenario.env("GPU_RANGE_TRACE", "trace.json")
}

fn events(text: &str) -> Vec<Value> {
    serde_json::from_str(text).unwrap_or_else(|error| panic!("{error}: {text}"))
}

/// The names of a trace's marks and ranges, sorted, with spaces between.
fn names(text: &str) -> String {
    let is_first_half =
        |event: &Value| ["X", "B", "b", "i"].iter().any(|phase| event["ph"] == *phase);
    let mut names: Vec<_> = events(text)
        .into_iter()
        .filter(|event| is_first_half(event) && event["wait_in"].is_null())
        .map(|event| event["name"].as_str().unwrap().to_owned())
        .collect();
    names.sort();
    names.join(" ")
}

//! ITT, against a stand-in for unitrace.

use crate::{foreign, stand_in};
use gpu_range::{Attributes, Capture, mark, scoped_range, start_range};
use gpu_range_conformance::{Scenario, itt_collector, scenario};
use serde_json::{Value, json};
use std::{path::Path, thread};

pub fn attach(scenario: &mut Scenario) -> &mut Scenario {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("stand-ins/unitrace.c");
    let (tool, log) =
        (itt_collector(Some(&source), scenario.path("itt.so")), scenario.path("heard"));
    scenario.env("INTEL_LIBITTNOTIFY64", tool).env("STAND_IN_LOG", log)
}

/// Each event in the order of their ends: its name, then its values.
pub fn events(scenario: &Scenario) -> Value {
    let heard = format!("[{}]", stand_in::run(scenario).replace("]; [", "],["));
    serde_json::from_str(&heard).unwrap_or_else(|error| panic!("{error}: {heard}"))
}

#[test]
fn marks_have_clean_names_and_no_value_lands_on_another_event() {
    let mut scenario = scenario(|| {
        scoped_range!("task", payload = 1, fields(loss = 0.1), {
            mark!("mark {}", 2, payload = 3);
            start_range!("request {}", 4, payload = 5).end();
        });
    });
    assert_eq!(
        events(attach(&mut scenario)),
        json!([["gpu-range::mark {}"], ["gpu-range::task", {"payload": 1}, {"loss": "0.1"}]])
    );
}

#[test]
fn small_floats_and_empty_strings_are_kept() {
    let mut scenario = scenario(|| {
        scoped_range!("task", fields(f = 1.5e-9_f32, d = 1.5e-9, large = 3e38_f32, empty = ""), {});
    });
    assert_eq!(
        events(attach(&mut scenario)),
        json!([["gpu-range::task", {"f": "1.5e-9"}, {"d": "1.5e-9"}, {"large": "3e38"}, {"empty": "\"\""}]])
    );
}

#[test]
fn any_text_leaves_its_file_valid() {
    const TEXT: &str = "a \"quote\", a \\, a\nline and \u{1b}é";
    let mut scenario = scenario(|| {
        scoped_range!("\"", domain = "\\", fields(text = TEXT, nan = f32::NAN), {});
        scoped_range!("{}.", TEXT, {});
        Attributes::new(TEXT).mark();
        for (shift, letter) in [("", "é"), ("x", "é"), ("", "\""), ("x", "\"")] {
            drop(Attributes::new(shift.to_owned() + &letter.repeat(600)).scoped());
        }
    });
    let events = events(attach(&mut scenario));
    let (short, long) = events.as_array().unwrap().split_at(3);
    assert_eq!(
        json!(short),
        json!([
            ["\\::\"", {"text": TEXT}, {"nan": "NaN"}],
            ["gpu-range::{}.", {"label": format!("{TEXT}.")}],
            [format!("gpu-range::{TEXT}")]
        ])
    );
    assert_eq!(long.iter().filter(|event| event[0].as_str().unwrap().ends_with('…')).count(), 4);
}

/// `switch` opens and closes the window.
fn cross_edges(mut switch: impl FnMut(bool)) {
    switch(true);
    scoped_range!("outer", {
        switch(false);
        scoped_range!("starts paused", payload = 1, { switch(true) });
        mark!("before the end of outer");
    });
    scoped_range!("hidden by what is left above it", {
        scoped_range!("ends paused", { switch(false) });
        switch(true);
    });
    scoped_range!("last", {});
}

fn check_edges(mut scenario: Scenario) {
    assert_eq!(
        events(attach(&mut scenario).env("UNITRACE_StartPaused", "1")),
        json!([["gpu-range::before the end of outer"], ["gpu-range::outer"], ["gpu-range::last"]])
    );
    // In any other run it goes on collecting.
    let output = scenario.command().env_remove("UNITRACE_StartPaused").output().unwrap();
    assert!(output.status.success());
    assert_eq!(stand_in::heard(&scenario).split("; ").count(), 6);
}

#[test]
fn a_range_across_a_windows_edge_ends_no_other() {
    check_edges(scenario(|| {
        let mut _window = None;
        cross_edges(|is_open| _window = is_open.then(Capture::start));
    }));
}

#[test]
fn a_range_across_the_edge_of_other_codes_window_ends_no_other() {
    check_edges(scenario(|| {
        let name = |is_open| if is_open { c"__itt_resume" } else { c"__itt_pause" };
        cross_edges(|is_open| _ = foreign::call("./itt.so", name(is_open), 0));
    }));
}

#[test]
fn a_capture_inside_other_codes_window_leaves_that_open() {
    let mut scenario = scenario(|| {
        for _ in 0..2 {
            foreign::call("./itt.so", c"__itt_resume", 0);
            scoped_range!("own", capture, {});
            scoped_range!("after it", {});
            foreign::call("./itt.so", c"__itt_pause", 0);
            scoped_range!("paused", {});
            scoped_range!("alone", capture, {});
            scoped_range!("paused", {});
        }
    });
    let round = ["own", "after it", "alone"].map(|name| [format!("gpu-range::{name}")]);
    attach(&mut scenario).env("UNITRACE_StartPaused", "1");
    assert_eq!(events(&scenario), json!([round.clone(), round].concat()));
}

#[test]
fn windows_race_with_tasks() {
    let mut scenario = scenario(|| {
        let work = || {
            scoped_range!("outer", payload = 1);
            scoped_range!("window", capture, payload = 2, {});
            scoped_range!("inner", payload = 3);
        };
        for _ in 0..100 {
            let threads = [(); 4].map(|()| thread::spawn(move || (0..4).for_each(|_| work())));
            threads.into_iter().for_each(|thread| thread.join().unwrap());
        }
    });
    attach(&mut scenario).env("UNITRACE_StartPaused", "1").env("PTI_ENABLE_COLLECTION", "0");
    let events = events(&scenario);
    let count = |name, payload| {
        let event = json!([format!("gpu-range::{name}"), {"payload": payload}]);
        events.as_array().unwrap().iter().filter(|other| **other == event).count()
    };
    assert_eq!(count("window", 2), 1600);
    assert_eq!(count("outer", 1) + 1600 + count("inner", 3), events.as_array().unwrap().len());
}

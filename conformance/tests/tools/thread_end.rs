//! AMD's and Intel's tools keep C++ thread-locals, and crash if they are called after those end.

use crate::{foreign, roctx, stand_in, unitrace};
use gpu_range::{Capture, mark, scoped_range, start_range};
use gpu_range_conformance::{Scenario, scenario};
use std::thread;

fn every_form() {
    gpu_range::name_thread("late");
    scoped_range!("late", capture, payload = 1, { mark!("late") });
    start_range!("late").end();
}

struct Annotates;

impl Drop for Annotates {
    fn drop(&mut self) {
        every_form();
    }
}

thread_local!(static ANNOTATES: Annotates = const { Annotates });

/// Both tools must survive, and hear `early` but nothing `late`.
fn check(mut scenario: Scenario) {
    let heard = stand_in::run(roctx::attach(&mut scenario));
    assert!(heard.contains("early") && !heard.contains("late"), "{heard}");
    let heard = stand_in::run(unitrace::attach(&mut scenario).env("GPU_RANGE_ROCTX", "off"));
    assert!(heard.contains("early") && !heard.contains("late"), "{heard}");
}

#[test]
fn exit_inside_a_range() {
    check(scenario(|| {
        scoped_range!("main");
        mark!("early");
        std::process::exit(0);
    }));
}

#[test]
fn a_thread_ends_inside_a_range() {
    let work = || {
        gpu_range::push_range!("leaked");
        mark!("early");
    };
    check(scenario(|| thread::spawn(work).join().unwrap()));
}

#[test]
fn destructors_and_exit_handlers_annotate() {
    check(scenario(|| {
        ANNOTATES.with(|_| ());
        foreign::at_exit(every_form);
        scoped_range!("early", {});
    }));
}

#[test]
fn the_tool_makes_more_state_after_the_users_thread_local() {
    check(scenario(|| {
        (0..1100).for_each(|_| mark!("mark"));
        ANNOTATES.with(|_| ());
        scoped_range!("early", {});
    }));
}

#[test]
fn the_tool_makes_its_state_only_once_it_is_resumed() {
    let mut scenario = scenario(|| {
        (0..1100).for_each(|_| scoped_range!("paused", {}));
        ANNOTATES.with(|_| ());
        let _window = Capture::start();
        scoped_range!("early", {});
    });
    scenario.env("ROCPROF_SELECTED_REGIONS", "1").env("UNITRACE_StartPaused", "1");
    check(scenario);
}

#[test]
fn only_other_code_used_the_tool_before_the_thread_ended() {
    fn use_tool() {
        foreign::call(roctx::SDK, c"roctxMarkA", c"early".as_ptr().addr());
    }
    let mut scenario = scenario(|| {
        thread::spawn(|| (ANNOTATES.with(|_| ()), use_tool())).join().unwrap();
        foreign::at_exit(every_form);
        use_tool();
    });
    assert_eq!(stand_in::run(roctx::attach(&mut scenario)), "mark early; mark early");
}

//! The windows `every:` and `slow:`, with real threads and disks. cli/tests/flight.rs has more of the second.

use crate::{events, names, traced};
use gpu_range::{
    mark,
    recorder::{Recorder, Summary},
    scoped_range, start_range,
};
use gpu_range_conformance::scenario;
use std::{collections::BTreeSet, thread, time::Duration};

fn calls(summary: &Summary, label: &str) -> u64 {
    summary.rows.iter().filter(|row| row.label == label).map(|row| row.calls).sum()
}

#[test]
fn one_call_in_each_hundred_is_recorded_whole() {
    fn step(number: u32, depth: u32) {
        scoped_range!("step", payload = number);
        (0..3).for_each(|_| scoped_range!("layer", { mark!("mark") }));
        (0..depth).for_each(|_| step(number, 0));
    }
    let mut scenario = scenario(|| {
        scoped_range!("main");
        (0..2000).for_each(|number| (step(number, 1), mark!("between")).0);
    });
    let stderr = traced(&mut scenario).env("GPU_RANGE_WINDOW", "Every:100:STEP").run().stderr;
    assert!(
        stderr.contains("Sampled, one in 100: the table has 20 of 2000 calls of `STEP`"),
        "{stderr}"
    );
    let trace = scenario.read("trace.json");
    assert_eq!(
        names(&trace),
        ["layer ".repeat(120), "mark ".repeat(120), "step ".repeat(40)].concat().trim()
    );
    let numbers: BTreeSet<_> =
        events(&trace).iter().filter_map(|event| event["args"]["payload"].as_u64()).collect();
    assert!(numbers.iter().map(|number| number / 100).eq(0..20));
    assert!(
        numbers.iter().map(|number| number % 10).collect::<BTreeSet<_>>().len() > 4,
        "{numbers:?}"
    );
}

#[test]
fn threads_that_share_the_window_keep_to_their_own_samples() {
    let mut scenario = scenario(|| {
        let recorder = Recorder::in_memory().unwrap();
        let step = || {
            scoped_range!("{}", "step", {
                (0..5).for_each(|_| scoped_range!("layer", { thread::yield_now() }))
            })
        };
        thread::scope(|scope| {
            (0..4).for_each(|_| _ = scope.spawn(|| (0..2500).for_each(|_| step())))
        });
        let summary = recorder.finish().unwrap();
        assert_eq!((calls(&summary, "step"), calls(&summary, "layer")), (1000, 5000));
        assert_eq!((summary.selections[0].calls, summary.selections[0].picked), (10_000, 1000));
        assert!(summary.rows.iter().all(|row| row.unseen.is_zero()), "{summary}");
    });
    scenario.env("GPU_RANGE_WINDOW", "every:10:step").run();
}

#[test]
fn a_sampled_start_end_range_has_what_other_threads_did_in_its_life() {
    let mut scenario = scenario(|| {
        let recorder = Recorder::in_memory().unwrap();
        for _ in 0..40 {
            let request = start_range!("request");
            thread::spawn(|| (scoped_range!("work", {}), request.end())).join().unwrap();
        }
        let summary = recorder.finish().unwrap();
        assert_eq!((calls(&summary, "request"), calls(&summary, "work")), (10, 10));
    });
    scenario.env("GPU_RANGE_WINDOW", "every:4:request").run();
}

#[test]
fn threads_round_a_slow_call_have_their_names_and_fields_and_no_others_are_written() {
    let mut scenario = scenario(|| {
        let worker = |name: &str| {
            let work = || scoped_range!("work", fields(text = "\"é"), correlation = 7, {});
            thread::Builder::new().name(name.into()).spawn(work).unwrap().join().unwrap();
        };
        gpu_range::name_thread("engine");
        worker("long before");
        thread::sleep(Duration::from_millis(60));
        scoped_range!("step", correlation = 7, {
            (worker("meanwhile"), thread::sleep(Duration::from_millis(30)))
        });
        worker("afterwards");
    });
    traced(&mut scenario).env("GPU_RANGE_WINDOW", "slow:20ms:step").run();
    let trace = scenario.read("trace.json");
    assert_eq!(names(&trace), "step work");
    let has =
        ["engine", "meanwhile", r#""text":"\"é""#, r#""ph":"f""#, "long before", "afterwards"];
    assert_eq!(
        has.map(|text| trace.contains(text)),
        [true, true, true, true, false, false],
        "{trace}"
    );
}

/// The disk takes nothing until the program has ended, so a thread that waited for it would hang.
#[test]
#[cfg(unix)]
fn a_disk_that_stands_still_holds_nobody_up_and_what_it_misses_is_counted() {
    use std::{fs::File, io, process::Command};
    let mut scenario = scenario(|| {
        gpu_range_conformance::run(Command::new("sh").args(["-c", "rm -f pipe; mkfifo pipe"]));
        let pipe = thread::spawn(|| File::open("pipe").unwrap());
        let (recorder, text) = (Recorder::start("pipe").unwrap(), "x".repeat(1000));
        for _ in 0..10 {
            scoped_range!("step");
            (0..3000).for_each(|_| scoped_range!("layer", fields(text), {}));
            _ = recorder.snapshot();
        }
        assert_eq!(calls(&recorder.snapshot(), "layer"), 30_000);
        let disk = thread::spawn(|| io::read_to_string(pipe.join().unwrap()).unwrap());
        let (summary, trace) = (recorder.finish().unwrap(), disk.join().unwrap());
        let dropped = summary.selections[0].dropped;
        assert!(summary.to_string().contains(&format!("since the disk was slow: {dropped}.")));
        let (written, all) = (names(&trace).matches("layer").count() as u64, events(&trace));
        assert_eq!(all.last().unwrap()["args"]["dropped"], dropped);
        // Steps and waits for the recorder are dropped too.
        assert!(
            written < 10_000 && (30_000..31_000).contains(&(written + dropped)),
            "{written} {dropped}"
        );
    });
    for window in ["every:1:step", "slow:1us:step"] {
        scenario.env("GPU_RANGE_WINDOW", window).run();
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_leaves_the_table_at_exit() {
    let mut scenario = scenario(|| (0..10).for_each(|_| scoped_range!("step", {})));
    scenario.env("GPU_RANGE_TRACE", "/dev/full").env("GPU_RANGE_WINDOW", "every:2:step");
    let stderr = scenario.run().stderr;
    assert_eq!(stderr.matches("cannot write the trace").count(), 1, "{stderr}");
    assert!(stderr.contains("5 of 10 calls") && !stderr.contains("The trace is in"), "{stderr}");
}

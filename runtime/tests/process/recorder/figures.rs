//! What real threads, windows and disks tell the table. cli/tests/figures.rs checks its arithmetic.

use crate::{events, traced};
use gpu_range::{
    Capture, gpu_range,
    recorder::{Recorder, Row, Summary},
    scoped_range, set_enabled, start_range,
};
use gpu_range_conformance::scenario;
use std::{sync::mpsc, thread, time::Duration};

const PAUSE: Duration = Duration::from_millis(20);

fn summary_of(work: impl FnOnce()) -> Summary {
    let recorder = Recorder::start("trace.json").unwrap();
    work();
    recorder.finish().unwrap()
}

fn row<'a>(summary: &'a Summary, label: &str) -> &'a Row {
    summary.rows.iter().find(|row| row.label == label).unwrap()
}

#[test]
fn recursion_counts_once_however_many_paths_it_has() {
    #[gpu_range]
    fn left(depth: u32) {
        (0..depth.min(1)).for_each(|_| _ = (left(depth - 1), right(depth - 1)));
    }
    #[gpu_range]
    fn right(depth: u32) {
        (0..depth.min(1)).for_each(|_| _ = (left(depth - 1), right(depth - 1)));
    }
    scenario(|| {
        let summary = summary_of(|| left(16));
        let [left, right] = ["left", "right"].map(|label| row(&summary, label));
        assert_eq!((left.calls + right.calls, left.total), ((1 << 17) - 1, left.max));
        assert_eq!(left.self_time + right.self_time, left.total);
        assert!(right.max < right.total && right.total < left.total);
    })
    .run();
}

#[test]
fn ranges_in_flight_are_counted_apart() {
    scenario(|| {
        let (ready, is_ready) = mpsc::channel();
        let summary = summary_of(|| {
            start_range!("request").end();
            thread::spawn(move || {
                let _requests = [start_range!("request"), start_range!("request")];
                scoped_range!("parked");
                ready.send(()).unwrap();
                loop {
                    thread::park();
                }
            });
            is_ready.recv().unwrap();
            thread::sleep(PAUSE);
        });
        let [request, parked] = ["request", "parked"].map(|label| row(&summary, label));
        assert_eq!([request.calls, request.open, parked.calls, parked.open], [1, 2, 0, 1]);
        assert!(request.open_age >= PAUSE && parked.open_age >= PAUSE);
        assert_eq!([request.p50, request.max], [request.mean; 2]);
        assert!(summary.to_string().contains("not among the calls: request for "));
        let trace = events(&std::fs::read_to_string("trace.json").unwrap());
        assert_eq!(trace.iter().filter(|event| event["args"]["still open"] == true).count(), 3);
    })
    .run();
}

#[test]
#[cfg(unix)]
fn a_range_that_calls_exit_has_not_ended() {
    let mut scenario = scenario(|| {
        scoped_range!("exiting", payload = 1);
        scoped_range!("ended", {});
        std::process::exit(0);
    });
    let table = traced(&mut scenario).run().stderr;
    assert!(table.contains("not among the calls: exiting for "), "{table}");
    let trace = events(&scenario.read("trace.json"));
    let open: Vec<_> = trace.iter().filter(|event| event["open"] == true).collect();
    assert!(open.len() == 1 && open[0]["args"]["payload"] == 1, "{open:?}");
}

/// Runs `main` with a step on either side of `switch`.
fn assert_unseen_after(switch: impl FnOnce()) {
    let summary = summary_of(|| {
        let window = Capture::start().unwrap();
        scoped_range!("main");
        scoped_range!("step", {});
        drop(window);
        switch();
        scoped_range!("step", { thread::sleep(PAUSE) });
    });
    let [main, step] = ["main", "step"].map(|label| row(&summary, label));
    assert!(main.unseen >= PAUSE && step.calls == 1 && step.unseen.is_zero(), "{summary}");
    assert_eq!(main.self_time + main.unseen + step.total, main.total);
}

#[test]
fn time_after_the_window_is_nobodys_own() {
    scenario(|| assert_unseen_after(|| ())).env("GPU_RANGE_WINDOW", "capture").run();
}

#[test]
fn time_while_recording_is_off_is_nobodys_own() {
    scenario(|| assert_unseen_after(|| set_enabled(false))).run();
}

#[test]
fn more_pauses_than_the_writer_can_follow_leave_later_ranges_whole() {
    scenario(|| {
        let summary = summary_of(|| {
            scoped_range!("switching", {
                (0..200_001).for_each(|turn| set_enabled(turn % 2 == 0))
            });
            scoped_range!("later", {});
        });
        assert!(!row(&summary, "switching").unseen.is_zero());
        assert_eq!(row(&summary, "later").self_time, row(&summary, "later").total);
    })
    .run();
}

#[test]
#[cfg(unix)]
fn a_wait_for_the_disk_is_the_recorders() {
    use std::{
        fs::File,
        io,
        process::Command,
        sync::atomic::{AtomicU32, Ordering::Relaxed},
        time::Instant,
    };
    static LAUNCHED: AtomicU32 = AtomicU32::new(0);
    scenario(|| {
        gpu_range_conformance::run(Command::new("mkfifo").arg("trace.json"));
        let disk = thread::spawn(|| {
            let (pipe, mut launched) = (File::open("trace.json").unwrap(), 0);
            // Until the program stands still, its ring being full.
            while launched == 0 || launched != LAUNCHED.load(Relaxed) {
                launched = LAUNCHED.load(Relaxed);
                thread::sleep(10 * PAUSE);
            }
            io::read_to_string(pipe).unwrap()
        });
        let mut span = Duration::ZERO;
        let summary = summary_of(|| {
            let began = Instant::now();
            scoped_range!("main", {
                (0..100_000)
                    .for_each(|count| scoped_range!("launch", { LAUNCHED.store(count, Relaxed) }));
            });
            span = began.elapsed();
        });
        let trace = events(&disk.join().unwrap());
        let waits = trace.iter().filter(|event| event["name"] == "(waiting for the recorder)");
        let drawn: f64 = waits.map(|wait| (wait["dur"].as_f64().unwrap() * 1e3).round()).sum();
        assert_eq!(drawn as u128, summary.recorder_wait.as_nanos());
        let (main, launch) = (row(&summary, "main"), row(&summary, "launch"));
        assert_eq!(main.self_time + launch.total, main.total);
        assert!(main.total + summary.recorder_wait / 2 <= span, "{summary}");
        assert!(summary.to_string().contains("The recorder made threads wait"));
    })
    .run();
}

#[test]
fn a_range_that_a_new_filter_blinds_claims_no_more_time() {
    scenario(|| {
        let summary = summary_of(|| {
            scoped_range!("outer");
            gpu_range::set_filter("-inner").unwrap();
            scoped_range!("inner", { thread::sleep(PAUSE) });
            scoped_range!("later", {});
        });
        assert!(row(&summary, "outer").unseen >= PAUSE);
        assert_eq!((summary.rows.len(), row(&summary, "later").unseen), (2, Duration::ZERO));
    })
    .run();
}

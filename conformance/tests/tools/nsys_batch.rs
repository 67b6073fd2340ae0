//! Batched ranges under real Nsight Systems.

use crate::report::{Event, Report};
use gpu_range::{Attributes, Capture, gpu_range, mark, scoped_range, start_range};
use gpu_range_conformance::{heap, scenario};
use std::{panic, process, sync::Barrier, thread};

#[gpu_range(batch)]
fn mixture(worker: u32) {
    let node = Attributes::new("registered").category("graph").register();
    for step in 0..700 {
        scoped_range!("step", color = "teal", payload = step);
        scoped_range!("other domain", domain = "d", category = "c", payload = 0.5_f32, {
            scoped_range!("formatted {worker}");
            scoped_range!("fields", fields(worker, even = step % 2 == 0, step));
            mark!("mark");
        });
        start_range!("start").end();
        let _node = node.payload(u64::MAX >> 1).scoped();
        scoped_range!("inner batch", batch, { scoped_range!("leaf", {}) });
    }
}

#[test]
fn live_and_batched_runs_give_the_same_tree() {
    let mut scenario = scenario(|| {
        thread::scope(|scope| (0..3).for_each(|worker| _ = scope.spawn(move || mixture(worker))))
    });
    let line = |event: &Event| {
        let mut fields = event.fields.clone();
        let live =
            event.payload.as_ref().map(|payload| payload.split_once('=').unwrap().1.to_owned());
        let payload = live.or(fields.remove("payload").map(|value| value.to_string()));
        format!(
            "{} {:?} {:?} {:?} {payload:?} {fields:?}",
            event.label, event.color, event.domain, event.category
        )
    };
    let mut run = |name, value| {
        let report = Report::of(scenario.env(name, value), &[]);
        (report.events().iter().filter(|event| event.is_batched).count(), report.trees(line))
    };
    let (batched, tree) = run("GPU_RANGE_BATCH", "1");
    assert_eq!((batched, tree.len(), tree[0].lines().count()), (3 * 700 * 6, 3, 1 + 700 * 9));
    let (batched, live_tree) = run("GPU_RANGE_BATCH", " Off");
    let (tree, live_tree) = (tree.concat(), live_tree.concat());
    let difference = tree.lines().zip(live_tree.lines()).find(|(batched, live)| batched != live);
    assert_eq!((batched, difference, live_tree.len()), (0, None, tree.len()));
}

#[test]
fn the_tools_own_clock_serves_where_the_counter_does_not() {
    let scenario = scenario(|| {
        // SAFETY: no other thread of this process is running.
        unsafe { std::env::remove_var("NSYS_TSC_SUPPORT") };
        scoped_range!("root", batch);
        scoped_range!("batched", { mark!("live {}", 1) });
    });
    let report = Report::of(&scenario, &[]);
    assert_eq!(
        report.trees(|event| format!("{} {}", event.label, event.is_batched)),
        ["root false\n  batched true\n    live 1 false\n"]
    );
}

#[test]
fn five_million_ranges_arrive_in_flat_memory() {
    let scenario = scenario(|| {
        let work = |count| {
            scoped_range!("root", batch);
            (0..count).for_each(|_| scoped_range!("outer", { scoped_range!("inner", {}) }));
        };

        thread::scope(|scope| (0..8).for_each(|_| _ = scope.spawn(|| work(312_500))));
        assert!(heap::peak_bytes() < 1 << 20, "{} bytes", heap::peak_bytes());
    });
    let report = Report::without_fields(&scenario);
    let nested = "
        select value, count(*), sum(is_inside) from (
            select textId, end <= lag(end) over (partition by globalTid order by start, end desc) as is_inside, globalTid
            from NVTX_EVENTS where eventType = 59
        ) join StringIds on id = textId group by value, globalTid order by value";
    assert_eq!(
        report.rows(nested),
        [["inner|312500|312500"; 8], ["outer|312500|1"; 8], ["root|1|"; 8]].concat()
    );
}

#[test]
fn a_panic_and_an_exit_lose_nothing() {
    let scenario = scenario(|| {
        let panicked = panic::catch_unwind(|| {
            scoped_range!("panics", batch);
            scoped_range!("unwound");
            panic::resume_unwind(Box::new(()));
        });
        assert!(panicked.is_err());
        scoped_range!("exits", batch);
        scoped_range!("ended", {});
        scoped_range!("still open");
        process::exit(0);
    });
    let report = Report::of(&scenario, &[]);
    assert_eq!(report.label_trees(), ["panics\n  unwound\nexits\n  ended\n  still open\n"]);
    assert_eq!(report.events().iter().filter(|event| event.is_batched).count(), 3);
}

#[test]
fn a_capture_range_is_live_and_its_batch_is_in_time() {
    let scenario = scenario(|| {
        scoped_range!("root", batch);
        scoped_range!("before", {});
        scoped_range!("window", capture, { scoped_range!("inside", {}) });
        scoped_range!("after", {});
    });
    let report = Report::of(&scenario, &["-c", "nvtx", "-p", "window", "--capture-range-end=stop"]);
    assert_eq!(report.labels(), ["window", "inside"]);
}

#[test]
fn only_a_windows_own_thread_batches_inside_it() {
    let scenario = scenario(|| {
        let (capture, turn) = (Capture::start().unwrap(), Barrier::new(2));
        thread::scope(|scope| {
            scope.spawn(|| {
                scoped_range!("root", batch);
                scoped_range!("other thread", {});
                turn.wait();
                turn.wait();
                scoped_range!("after the window", {});
            });
            turn.wait();
            scoped_range!("root", batch, { scoped_range!("own thread", {}) });
            drop(capture);
            turn.wait();
        });
    });
    let batched = Report::of(&scenario, &[]).events().into_iter().filter(|event| event.is_batched);
    assert_eq!(
        batched.map(|event| event.label).collect::<Vec<_>>(),
        ["own thread", "after the window"]
    );
}

#[test]
fn a_release_that_would_lose_batches_gets_live_ranges() {
    let scenario = scenario(|| {
        scoped_range!("root", batch);
        scoped_range!("outer", {
            scoped_range!("inner", payload = 1, { scoped_range!("live {}", 1, {}) })
        });
    });
    let older =
        std::env::var_os("OLDER_NSYS").expect("OLDER_NSYS must name an nsys of 2025.3 to 2025.5");
    let report = Report::by(&older, &scenario);
    assert_eq!(report.label_trees(), ["root\n  outer\n    inner\n      live 1\n"]);
    assert!(report.ran.stderr.contains("`batch` ranges stay live"), "{}", report.ran.stderr);
}

#[test]
fn an_unchanged_program_is_batched_on_request_and_keeps_its_tree() {
    let mut scenario = scenario(|| {
        for step in 0..50 {
            scoped_range!("step {step}");
            let moved = start_range!("moved");
            scoped_range!("layer", payload = step, {
                scoped_range!("gemm", { mark!("launched") })
            });
            thread::spawn(|| moved.end()).join().unwrap();
        }
    });
    let line = |event: &Event| {
        format!("{} {}", event.label, event.end_thread.is_some_and(|id| id != event.thread))
    };
    let (live, batched) =
        (Report::of(&scenario, &[]), Report::of(scenario.env("GPU_RANGE_BATCH", "all"), &[]));
    assert!(
        live.trees(line)[0]
            .starts_with("step 0 false\n  moved true\n  layer false\n    gemm false\n")
    );
    assert_eq!(batched.trees(line), live.trees(line));
    let count = |report: &Report| report.events().iter().filter(|event| event.is_batched).count();
    assert_eq!((count(&live), count(&batched)), (0, 150));
}

#[test]
fn a_serving_loop_keeps_all_but_its_last_steps_when_the_tool_stops() {
    let scenario = scenario(|| {
        scoped_range!("serve", batch);
        for step in 0..400_u32 {
            scoped_range!("step", fields(step), {});
            // A counter is live, so it shows how far the loop came while the tool was collecting.
            gpu_range::counter!("reached", step);
            thread::sleep(std::time::Duration::from_millis(10));
        }
    });
    let report = Report::of(&scenario, &["--duration=2", "--kill=none", "--wait=all"]);
    let steps = report.events().iter().filter(|event| event.is_batched).count();
    let reached = report.rows("select timestamp from GENERIC_EVENTS").len();
    println!("{steps} of {reached} steps");
    assert!((1..400).contains(&reached) && steps + 2 >= reached, "{steps} of {reached}");
}

//! The findings under the table, and the table's width.

mod made_up;
mod running;

use made_up::Trace;
use running::{command, listed, report};
use serde_json::{Value, json};

const MS: u64 = 1_000_000;

/// A run of one second, in which the GPU is idle for so many milliseconds.
fn with_gap(milliseconds: u64) -> Trace {
    let mut trace = Trace::new(0);
    trace.launch("compute", 500_000 - 500 * milliseconds);
    trace.leaf("host", 1000 * milliseconds);
    trace.launch("compute", 500_000 - 500 * milliseconds);
    trace
}

fn findings(trace: &Trace) -> Vec<String> {
    let folder = tempfile::tempdir().unwrap();
    let path = trace.save(&folder);
    let found = listed(&report("", &path)["findings"], &["text"]);
    let table = command("report", &[&path]).stdout;
    assert!(table.ends_with(&found.iter().map(|line| format!("{line}\n")).collect::<String>()));
    found
}

#[test]
fn a_busy_gpu_gives_none_whatever_its_host_waits_for() {
    let mut trace = with_gap(100);
    trace.usage(
        "host",
        json!({ "idle": 100 * MS, "waiting": 900 * MS, "idle_from_waiting": 90 * MS }),
    );
    assert_eq!(findings(&trace), [""; 0]);
}

#[test]
fn idle_time_is_placed_and_its_cause_is_named() {
    let lines = |figures: Value| {
        let mut trace = with_gap(400);
        trace.usage("host", json!({ "idle": 300 * MS }));
        trace.usage("compute", json!({ "idle": 100 * MS }));
        trace.usage("compute", figures);
        findings(&trace)
    };
    let idle = "The GPU was idle for 40% of the run; 75% of that passed in `host`, in host code.";
    assert_eq!(lines(json!({ "waiting": 500 * MS, "idle_from_waiting": 70 * MS })), [idle]);
    for (figures, cause) in [
        (
            json!({ "waiting": 500 * MS, "waits": 7, "idle_from_waiting": 90 * MS }),
            "Waits left the GPU idle for 90.00ms; `compute` waited 7 times, for 500.00ms.",
        ),
        (
            json!({ "allocating": 95 * MS, "allocator_calls": 1, "idle_from_allocating": 90 * MS }),
            "CUDA's allocators left the GPU idle for 90.00ms; `compute` called them once, for 95.00ms.",
        ),
        (
            json!({ "loading": 95 * MS, "idle_from_loading": 90 * MS }),
            "Loading and compiling kernels left the GPU idle for 90.00ms; `compute` spent 95.00ms on that.",
        ),
        (
            json!({ "short": 1000, "short_time": 2 * MS, "idle_from_short": 90 * MS }),
            "Short kernels left the GPU idle for 90.00ms; `compute` launched 1000 of 2.00µs.",
        ),
    ] {
        assert_eq!(lines(figures), [idle, cause]);
    }
}

#[test]
fn there_are_three_at_most_and_none_on_idle_time_where_records_were_lost() {
    let mut trace = with_gap(400);
    let causes =
        json!({ "idle": 400 * MS, "idle_from_waiting": 100 * MS, "idle_from_loading": 200 * MS });
    trace.usage("host", causes);
    let memory = json!({ "launches": 2, "mib_at_launches": 2000, "allocated": 3_000_000_000_u64, "reached": 4_000_000_000_u64 });
    trace.usage("compute", memory);
    let spike = "Device memory rose to 4.00GB in `compute`; at the average launch it was 1.05GB.";
    let found = findings(&trace);
    assert!(found.len() == 3 && found[1].starts_with("Loading") && found[2] == spike, "{found:?}");
    trace.add("M", "gpu_range_lost", json!({ "args": { "dropped": 1, "unfinished": 0 } }));
    assert_eq!(findings(&trace), [spike]);
}

#[test]
fn one_call_that_is_most_of_a_row_is_named_where_it_is_innermost() {
    let steps = |first: u64, count| {
        let mut trace = Trace::new(0);
        for step in 0..count {
            trace.range("step", json!({}), |trace| {
                trace.leaf("linear", if step == 0 { first } else { 1024 });
                trace.now += 100;
            });
        }
        findings(&trace)
    };
    let line =
        "One call of `linear` took 90.00ms, 90% of the time of all 11; the median is 1.02ms.";
    assert_eq!(steps(90_000, 11), [line]);
    assert_eq!([steps(90_000, 101), steps(90_000, 2), steps(4000, 4)], [[""; 0]; 3]);
}

#[test]
fn the_table_fits_120_columns_and_an_option_shows_the_rest() {
    let folder = tempfile::tempdir().unwrap();
    for length in [1, 20, 45, 60, 500] {
        let (mut trace, label) = (with_gap(400), "x".repeat(length));
        let all = json!({ "idle": 400 * MS, "waiting": 1, "allocating": 1, "loading": 1, "allocated": 999, "peak": 1500 });
        trace.usage(&label, all);
        let path = trace.save(&folder);
        for words in ["report", "report --tree", "report --by rank"] {
            let table = command(words, &[&path]).stdout;
            let mut rows = table.lines().filter(|line| line.starts_with(' '));
            assert!(
                table.contains("GPU idle") && rows.all(|row| row.chars().count() <= 120),
                "{table}"
            );
            let wide = command(&format!("{words} --wide"), &[&path]).stdout;
            assert!(table.contains("--wide") && !wide.contains("--wide"), "{table}{wide}");
            assert!(
                wide.contains("GPU idle   waiting allocating   loading allocated  GPU peak"),
                "{wide}"
            );
            assert!(wide.contains("1.00ns      999B    1.50kB  x"), "{wide}");
        }
    }
}

#[test]
fn what_a_view_leaves_out_is_said() {
    let (folder, mut trace) = (tempfile::tempdir().unwrap(), with_gap(400));
    trace.usage("host", json!({ "idle": 300 * MS }));
    let table = command("report --by thread", &[&trace.save(&folder)]).stdout;
    assert!(
        table.contains("Only `--by rank` splits") && table.contains("still due: 100.00ms."),
        "{table}"
    );
}

#[test]
fn a_slice_says_when_it_cuts_a_sum_though_no_range_crosses_it() {
    let (folder, mut trace) = (tempfile::tempdir().unwrap(), Trace::new(0));
    (0..4).for_each(|_| trace.leaf("wait", 1000));
    let sum =
        json!({ "ts": 0, "dur": 3000, "node": trace.node("wait"), "args": { "waiting": MS } });
    trace.add("M", "gpu_range_usage", sum);
    let path = trace.save(&folder);
    for (slice, is_cut) in
        [("--to 2ms", true), ("--from 1ms", true), ("--to 3ms", false), ("--from 3ms", false)]
    {
        let table = command(&format!("report {slice}"), &[&path]).stdout;
        assert_eq!(table.contains("are too low"), is_cut, "{table}");
        let report = report(slice, &path);
        assert_eq!([&report["crossing"], &report["cuts_usage"]], [&json!(0), &json!(is_cut)]);
    }
}

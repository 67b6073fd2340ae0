//! What the flight recorder writes of programs with made-up times, and what `report` says of it.

mod running;

use gpu_range::{Site, mark, recorder::Summary, testing};
use gpu_range_recorder::script::{Script, Step};
use running::{command, listed, report, stored};
use serde_json::Value;
use std::{
    fs,
    path::PathBuf,
    sync::LazyLock,
    thread,
    time::{Duration, Instant},
};
use tempfile::TempDir;

const MICROSECOND: u64 = 1000;
const MILLISECOND: u64 = 1_000_000;
const SECOND: u64 = 1_000_000_000;

static SITES: LazyLock<Vec<&'static Site>> = LazyLock::new(|| {
    let events =
        testing::record(|| _ = [mark!("main"), mark!("step"), mark!("inner"), mark!("other")]);
    events.iter().map(|event| event.site).collect()
});

fn site(label: &str) -> &'static Site {
    SITES.iter().find(|site| site.label() == label).unwrap()
}

struct Program {
    script: Script,
    now: u64,
    unwritten: u32,
    path: PathBuf,
    _folder: TempDir,
}

impl Program {
    fn new() -> Self {
        let folder = TempDir::new().unwrap();
        let path = folder.path().join("trace.json");
        let script = Script::start(&path, "slow:50ms:step").unwrap();
        Self { script, now: 0, unwritten: 0, path, _folder: folder }
    }

    fn after(&mut self, time: u64, thread: u32, step: Step) {
        (self.now, self.unwritten) = (self.now + time, self.unwritten + 1);
        self.script.record(self.now, thread, step);
        if self.unwritten == 10_000 {
            self.wait(0);
        }
    }

    fn wait(&mut self, time: u64) {
        (self.now, self.unwritten) = (self.now + time, 0);
        self.script.write(self.now);
    }

    fn call(&mut self, thread: u32, label: &str, length: u64) {
        self.after(1, thread, Step::Push(site(label)));
        self.after(length, thread, Step::Pop);
    }

    fn step(&mut self, inside: impl FnOnce(&mut Self)) {
        self.after(1, 1, Step::Push(site("step")));
        inside(self);
        self.after(1, 1, Step::Pop);
    }

    fn steps(&mut self, count: u32, length: u64) {
        (0..count).for_each(|_| self.step(|program| program.call(1, "inner", length)));
    }

    /// The table at exit, and the report.
    fn finish(self) -> (Summary, Value, String) {
        let summary = self.script.finish(self.now + 1).unwrap();
        assert!(fs::metadata(&self.path).unwrap().len() < 10_000_000);
        (summary, report("", &self.path), command("report", &[&self.path]).stdout)
    }
}

fn rows(report: &Value) -> Vec<String> {
    let mut rows = listed(&report["rows"], &["label", "calls", "open"]);
    rows.sort();
    rows
}

fn counts(report: &Value) -> String {
    listed(&report["selections"], &["calls", "picked", "written", "incomplete", "dropped"]).concat()
}

#[test]
fn a_slow_call_comes_with_ordinary_ones_and_what_ran_round_it() {
    let mut program = Program::new();
    program.after(1, 1, Step::Push(site("main")));
    program.call(2, "other", MILLISECOND);
    for _ in 0..100 {
        program.steps(1, MILLISECOND);
        program.wait(SECOND);
    }
    program.call(2, "other", 2 * MILLISECOND);
    program.step(|program| {
        program.call(1, "inner", 60 * MILLISECOND);
        program.call(2, "other", 3 * MILLISECOND);
        program.after(1, 3, Step::Start(site("other"), 7));
    });
    program.wait(SECOND);
    program.after(1, 2, Step::End(7));
    program.steps(100, MILLISECOND);
    program.call(2, "other", MILLISECOND);
    program.after(1, 1, Step::Pop);

    let (summary, report, text) = program.finish();
    assert_eq!(summary.rows.iter().find(|row| row.label == "step").unwrap().calls, 201);
    assert!(summary.to_string().contains("every call: 1 of 201 calls of `step` took over 50ms."));
    assert_eq!(rows(&report), ["inner 5 0", "main 1 0", "other 1 0", "other 2 0", "step 5 0"]);
    assert!(
        text.contains("This trace holds a selection, and the table covers only that: 1 of 201")
    );
    // Nothing that was left out is taken for the time of the range round it.
    let own = summary.rows.iter().find(|row| row.label == "main").unwrap().self_time.as_nanos();
    assert!(listed(&report["rows"], &["label", "self_ns"]).contains(&format!("main {own}")));
}

#[test]
fn a_call_with_too_many_events_keeps_its_longest() {
    let mut program = Program::new();
    program.steps(200_000, MICROSECOND);
    program.step(|program| {
        for count in 0..100_000 {
            program.call(1, "inner", if count == 50_000 { 30 * MILLISECOND } else { MICROSECOND });
        }
    });
    let (_, report, text) = program.finish();
    assert_eq!(counts(&report), "200001 1 1 1 0");
    assert!(listed(&report["rows"], &["label", "max_ns"]).contains(&"inner 30000000".into()));
    assert!(text.contains("lack their shortest or earliest events: 1."), "{text}");
}

#[test]
fn a_busy_thread_does_not_crowd_out_the_one_that_makes_the_calls() {
    let mut program = Program::new();
    program.steps(5, MICROSECOND);
    program.step(|program| {
        program.call(1, "inner", 1);
        (0..400_000).for_each(|_| program.call(2, "other", 200));
    });
    let (_, report, _) = program.finish();
    assert_eq!(rows(&report), ["inner 5 0", "other 8192 0", "step 5 0"]);
}

#[test]
fn a_storm_is_limited_and_counted() {
    let mut program = Program::new();
    program.steps(500, 100 * MILLISECOND);
    assert_eq!(program.script.snapshot(program.now).selections[0].written, 10);
    program.steps(1, 250 * MILLISECOND);
    program.steps(1, 260 * MILLISECOND);
    program.wait(10 * SECOND);
    program.steps(5, 100 * MILLISECOND);
    let (summary, report, _) = program.finish();
    assert_eq!(counts(&report), "507 507 12 0 0");
    assert!(summary.to_string().contains("They came too fast, so the trace has 12 of them."));
}

#[test]
fn a_hang_can_be_read_while_it_lasts() {
    for (begin, end) in
        [(Step::Push(site("step")), Step::Pop), (Step::Start(site("step"), 7), Step::End(7))]
    {
        let mut program = Program::new();
        program.after(1, 2, Step::Push(site("other")));
        program.steps(1000, MILLISECOND);
        program.after(1, 1, begin);
        program.call(1, "inner", MILLISECOND);
        program.after(1, 1, Step::Push(site("inner")));
        (0..30).for_each(|_| program.wait(100 * MILLISECOND));

        let (start, age) = (Instant::now(), "step 3001000002".to_owned());
        let shown = loop {
            let shown = report("", &program.path);
            if listed(&shown["rows"], &["label", "open_ns"]).contains(&age) {
                break shown;
            }
            assert!(start.elapsed() < Duration::from_secs(60), "{shown}");
            thread::sleep(Duration::from_millis(20));
        };
        assert!(rows(&shown).starts_with(&["inner 51 1".into(), "other 0 1".into()]), "{shown}");
        assert_eq!(counts(&shown), "1001 1 1 0 0");

        program.after(1, 1, Step::Pop);
        program.after(1, 1, end);
        let (_, report, _) = program.finish();
        assert_eq!(counts(&report), "1001 1 1 0 0");
        assert_eq!(
            rows(&report).iter().filter(|row| row.ends_with(" 1")).collect::<Vec<_>>(),
            ["other 0 1"]
        );
    }
}

#[test]
fn diff_refuses_a_selection() {
    let mut program = Program::new();
    program.steps(1, SECOND);
    program.script.finish(2 * SECOND).unwrap();
    let ran = command("diff", &[&stored("version-3.json"), &program.path]);
    assert!(ran.code == 2 && ran.stderr.contains("holds only the time round slow calls"));
}

#[test]
fn explain_compares_a_slow_call_with_the_ordinary_ones_however_many_are_slow() {
    let mut program = Program::new();
    program.steps(3, MILLISECOND);
    for length in 60..70 {
        program.steps(1, length * MILLISECOND);
        program.wait(60 * SECOND);
    }
    program.script.finish(program.now + 1).unwrap();
    let report = report("--explain step", &program.path);
    let lines = listed(&report["explain"], &["label", "time_ns", "typical_ns"]);
    assert_eq!(lines, ["inner 69000000 1000000", "step 2 2"]);
    let text = command("report --explain step", &[&program.path]).stdout;
    assert!(text.contains("selection"), "{text}");
}

//! `gpu-range diff`, on traces of made-up programs whose times are seeded.

mod running;

use fastrand::Rng;
use running::{Ran, command, written};
use serde_json::{Value, json};
use std::{fmt::Write, fs, path::PathBuf};
use tempfile::TempDir;

const PAIRS: u64 = 20;

/// Writes a trace of version 2. Times are in microseconds.
struct Program {
    text: String,
    random: Rng,
    /// How often the system takes a time slice away, in a microsecond of work.
    interruptions: f64,
    slowness: f64,
    now: f64,
    /// Each node's parent and label.
    nodes: Vec<(usize, &'static str)>,
    rows: Vec<&'static str>,
    /// Each open range's node, and the time nested in it.
    open: Vec<(usize, f64)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Machine {
    Quiet,
    Busy,
}

impl Program {
    fn new(seed: u64, machine: Machine, mut header: Value) -> Self {
        let mut random = Rng::with_seed(seed);
        let (interruptions, drift) = match machine {
            Machine::Quiet => (5e-6, 0.03),
            Machine::Busy => (3e-4 * random.f64(), 0.06),
        };
        let slowness = 1.0 + drift * random.f64();
        let (text, rows, open) = Default::default();
        let nodes = vec![(0, "")];
        let mut this = Self { text, random, interruptions, slowness, now: 0.0, nodes, rows, open };
        (header["version"], header["host"]) = (json!(2), json!("host"));
        header["origin_ns"] = json!((seed * 1_000_000_000).to_string());
        this.define("gpu_range", header);
        this.define("gpu_range_device", json!({ "id": 0, "name": "GPU 0" }));
        this
    }

    fn define(&mut self, name: &str, args: Value) {
        writeln!(self.text, r#"{{"pid":1,"ph":"M","name":"{name}","args":{args}}},"#).unwrap();
    }

    fn event(&mut self, thread: u64, begin: f64, length: f64, more: String) {
        let times = format!(r#""ts":{begin:.3},"dur":{length:.3}"#);
        writeln!(self.text, r#"{{"pid":1,"tid":{thread},"ph":"X",{times},{more}}},"#).unwrap();
    }

    fn node(&mut self, label: &'static str) -> usize {
        let row = self.rows.iter().position(|row| *row == label).unwrap_or_else(|| {
            let id = self.rows.len();
            self.rows.push(label);
            self.define("gpu_range_row", json!({ "id": id, "label": label, "kind": "push_pop" }));
            id
        });
        let parent = self.open.last().map_or(0, |(node, _)| *node);
        self.nodes.iter().position(|node| *node == (parent, label)).unwrap_or_else(|| {
            let id = self.nodes.len();
            self.nodes.push((parent, label));
            self.define("gpu_range_node", json!({ "id": id, "parent": parent, "row": row }));
            id
        })
    }

    fn range(&mut self, label: &'static str, body: impl FnOnce(&mut Self)) {
        let (node, begin) = (self.node(label), self.now);
        self.open.push((node, 0.0));
        body(self);
        let (nested, length) = (self.open.pop().unwrap().1, self.now - begin);
        self.open.last_mut().into_iter().for_each(|(_, nested)| *nested += length);
        self.event(
            1,
            begin,
            length,
            format!(r#""node":{node},"nested":{nested:.3},"name":"{label}""#),
        );
    }

    fn work(&mut self, length: f64) {
        self.now += length * self.slowness * (1.0 + 0.04 * self.random.f64());
        if self.random.f64() < length * self.interruptions {
            self.now += 8000.0 * self.random.f64() * self.interruptions / 3e-4;
        }
    }

    fn call(&mut self, label: &'static str, length: f64) {
        self.range(label, |this| this.work(length));
    }

    fn calls(&mut self, label: &'static str, calls: usize, length: f64) {
        (0..calls).for_each(|_| self.call(label, length));
    }

    fn launch(&mut self, length: f64) {
        let node = self.open.last().unwrap().0;
        self.event(0x7800_0000, self.now, length, format!(r#""work":[{node},1,0,0],"name":"k""#));
    }

    fn save(self, path: PathBuf) {
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, format!("[\n{}\n]\n", self.text.trim_end_matches(",\n"))).unwrap();
    }
}

/// Its argument is 1 on the new side, and else 0.
type Workload = fn(&mut Program, f64);

fn diff(seed: u64, machine: Machine, runs: u64, program: impl Fn(&mut Program, f64, u64)) -> Ran {
    let folder = TempDir::new().unwrap();
    for (side, name) in [(0, "old"), (1, "new")] {
        for run in 0..runs {
            let seed = seed * 100 + run * 2 + side;
            let mut trace = Program::new(seed, machine, json!({ "run": seed.to_string() }));
            program(&mut trace, side as f64, run);
            trace.save(folder.path().join(format!("{name}/{run}.json")));
        }
    }
    command("diff --fail-above 10%", &[&folder.path().join("old"), &folder.path().join("new")])
}

fn once(runs: u64, program: Workload) -> Ran {
    diff(0, Machine::Quiet, runs, |trace, new, _| program(trace, new))
}

#[track_caller]
fn assert_says(ran: &Ran, code: i32, heading: &str, line: &str) {
    let part = ran.stdout.split("\n\n").find(|part| part.contains(heading)).unwrap_or("");
    let says = part.contains(line) && !ran.stdout.contains("noise");
    assert!(ran.code == code && says, "no `{line}` in\n{}{}", ran.stdout, ran.stderr);
}

#[track_caller]
fn assert_fails(ran: &Ran, line: &str) {
    assert_says(ran, 1, "Worse by more than 10%", line);
}

#[track_caller]
fn assert_is_clean(ran: &Ran) {
    assert!(ran.code == 0 && !ran.stdout.contains("ndecided"), "{}{}", ran.stdout, ran.stderr);
}

/// Each with what `diff` says of it.
const PLANTED: &[(&str, Workload)] = &[
    ("at its median", |p, new| p.calls("step", 200, 100.0 + 30.0 * new)),
    ("slower at p9", |p, new| {
        (0..400).for_each(|i| p.call("step", 200.0 + if i % 20 == 7 { 60.0 * new } else { 0.0 }));
    }),
    ("260 calls for 200", |p, new| p.calls("gemm", 200 + 60 * new as usize, 100.0)),
    ("400 calls for 300", |p, new| {
        for _ in 0..100 {
            p.calls("poll", 2 + new as usize, 30.0);
            p.call("poll", 35.0);
        }
    }),
    ("copy is new", |p, new| {
        p.range("main", |p| {
            p.calls("gemm", 100, 200.0);
            p.calls("copy", 100 * new as usize, 60.0);
        });
    }),
    ("Engine::step (was step) is", |p, new| {
        p.calls(["step", "Engine::step"][new as usize], 200, 100.0 + 30.0 * new);
    }),
    ("on the GPU", |p, new| {
        (0..50).for_each(|_| p.range("gemm", |p| p.launch(100.0 + 30.0 * new)))
    }),
    ("gemm has lost its GPU time", |p, new| {
        p.range("gemm", |p| (0..1 - new as usize).for_each(|_| p.launch(5000.0)));
    }),
    ("forward is", |p, new| {
        p.range("forward", |p| {
            ["a", "b", "c"].into_iter().for_each(|c| p.call(c, 4e3 + 4e3 * new))
        });
    }),
];

#[test]
fn every_kind_of_regression_fails_in_one_run_a_side() {
    for (line, program) in PLANTED {
        for seed in 0..PAIRS {
            assert_fails(&diff(seed, Machine::Quiet, 1, |trace, new, _| program(trace, new)), line);
        }
    }
}

#[test]
fn every_kind_of_regression_fails_in_five_runs_a_side_though_one_is_disturbed() {
    for (line, program) in PLANTED {
        for seed in 0..PAIRS / 4 {
            let ran = diff(seed, Machine::Quiet, 5, |trace, new, run| {
                trace.slowness *= if run == seed { 1.5 } else { 1.0 };
                program(trace, new);
            });
            assert_fails(&ran, line);
        }
    }
}

#[test]
fn unchanged_programs_pass() {
    for (machine, runs) in [(Machine::Quiet, 1), (Machine::Busy, 5)] {
        for seed in 0..PAIRS {
            let all = |trace: &mut Program, _, _| {
                trace.call("load", 3000.0);
                trace.range("main", |p| {
                    PLANTED[1..].iter().for_each(|(_, program)| program(p, 0.0))
                });
            };
            let ran = diff(seed, machine, runs, all);
            assert_eq!(ran.code, 0, "{}{}", ran.stdout, ran.stderr);
        }
    }
}

#[test]
fn what_one_run_cannot_decide_five_do() {
    let cases: [(&str, Workload); 3] = [
        ("Record more calls", |p, new| p.call("step", 5000.0 + 7000.0 * new)),
        ("Record a folder of 5 runs", |p, new| {
            p.calls("step", 80, 900.0);
            p.calls("step", 120, 900.0 + 300.0 * new);
        }),
        ("Record a folder of 5 runs", |p, new| {
            (0..300).for_each(|i| p.call("step", if i == 9 { 100.0 + 2e4 * new } else { 100.0 }));
        }),
    ];
    for (remedy, program) in cases {
        assert_says(&once(1, program), 0, remedy, "\nstep is ");
        assert_fails(&once(5, program), "\nstep is ");
    }
}

#[test]
fn runs_that_differ_too_much_are_undecided() {
    for shift in [0.0, 0.2] {
        let ran = diff(0, Machine::Quiet, 5, |p, new, run| {
            p.calls("step", 100, 100.0 * (1.0 + 0.3 * run as f64 + 2.0 * shift * new));
        });
        assert_says(&ran, 0, "Runs differ too much", "\nstep ");
    }
    let tiny = once(1, |p, new| p.calls("tiny", 1000, 0.04 + 0.04 * new));
    assert_says(&tiny, 0, "Too small to judge", "\ntiny is ");
}

#[test]
fn a_time_slice_that_lands_in_one_row_of_each_new_run_is_undecided() {
    let ran = diff(0, Machine::Quiet, 5, |p, new, run| {
        (0..300).for_each(|i| p.call("short", if i == 9 { 20.0 + 12e3 * new } else { 20.0 }));
        p.call("long", 50e3 + 12e3 * run as f64);
    });
    assert_says(&ran, 0, "Runs differ too much", "\nshort is ");
}

#[test]
fn a_long_call_that_doubled_fails_alone() {
    assert_fails(&once(1, |p, new| p.call("load", 1e6 + 1e6 * new)), "\nload is ");
}

#[test]
fn a_run_that_hangs_fails_though_its_total_is_smaller() {
    let ran = once(1, |p, new| {
        p.calls("allreduce", 200 - 190 * new as usize, 5e4);
        if new == 1.0 {
            p.event(1, p.now, 3e6, r#""node":1,"open":true,"name":"allreduce""#.to_owned());
        }
    });
    assert_fails(&ran, "allreduce had not ended after 3.00s");
}

#[test]
fn a_sample_stands_for_very_many_calls() {
    let ran = once(1, |p, new| {
        (0..20_000)
            .for_each(|i| p.call("step", if i % 16 == 1 { 50.0 + 50.0 * new } else { 50.0 }));
    });
    assert_fails(&ran, "slower at p95");
}

#[test]
fn changes_that_cost_nothing_pass() {
    let cases: [Workload; 5] = [
        |p, new| p.calls("faster", 200, 100.0 - 50.0 * new),
        |p, new| p.calls("split", 200 << new as usize, 100.0 / (1.0 + new)),
        |p, new| p.calls(["step", "Engine::step"][new as usize], 200, 100.0),
        |p, new| {
            let body =
                |p: &mut Program| if new == 0.0 { p.work(99.0) } else { p.call("part", 99.0) };
            (0..200).for_each(|_| p.range("annotated", body));
        },
        |p, new| {
            let body =
                |p: &mut Program| if new == 0.0 { p.work(99.0) } else { p.call("deep", 99.0) };
            (0..200).for_each(|_| p.range("deep", body));
        },
    ];
    cases.into_iter().for_each(|program| assert_is_clean(&once(1, program)));
}

#[test]
fn new_rows_are_weighed_against_gone_ones() {
    let split = once(1, |p, new| {
        p.calls("init", 10, 10.0);
        if new == 0.0 {
            return p.calls("step", 200, 100.0);
        }
        p.calls("prefill", 20, 500.0);
        p.calls("decode", 180, 100.0);
    });
    assert_fails(&split, "decode is new and, with other new rows, takes 2");
    let added = once(1, |p, new| {
        p.calls("step", 200, 100.0);
        p.calls("log", 100 * new as usize, 100.0);
    });
    assert_says(&added, 0, "only be newly annotated", "\nlog is new");
    let swapped = once(1, |p, new| {
        for _ in 0..200 {
            p.range("step", |p| {
                p.call(["short", "long"][new as usize], 50.0 + 100.0 * new);
                p.work(150.0 - 100.0 * new);
            });
        }
    });
    assert_says(&swapped, 0, "only be newly annotated", "\nlong (was short) is ");
}

#[test]
fn lost_launches_fail() {
    let ran = once(1, |p, new| {
        (0..100 - 40 * new as usize).for_each(|_| p.range("gemm", |p| p.launch(100.0)));
        p.define("gpu_range_lost", json!({ "dropped": 40 * new as u64, "unfinished": 0 }));
    });
    assert_fails(&ran, "no time for 40.0% of its GPU launches");
    let stopped = once(1, |p, new| {
        (0..100 - 5 * new as usize).for_each(|_| p.range("gemm", |p| p.launch(100.0)));
        let cause = (new == 1.0).then_some("CUPTI failed");
        p.define("gpu_range_lost", json!({ "dropped": 0, "unfinished": 0, "cause": cause }));
    });
    assert_fails(&stopped, "lacks GPU work: CUPTI failed");
}

#[test]
fn a_run_may_be_several_processes_or_a_folder() {
    let folder = TempDir::new().unwrap();
    for (run, rank) in (0..3).flat_map(|run| [(run, 0), (run, 1)]) {
        let seed = run * 2 + rank;
        for (path, header) in [
            (format!("children/{seed}.json"), json!({ "run": run.to_string() })),
            (format!("ranks/{seed}.json"), json!({ "launcher": "shell", "rank": rank })),
            (format!("folders/{run}/{rank}.json"), json!({ "run": seed.to_string() })),
        ] {
            let mut trace = Program::new(seed, Machine::Quiet, header);
            trace.calls("step", 50, 100.0);
            trace.save(folder.path().join(path));
        }
    }
    written(&folder, "ranks/empty.json", "");
    for side in ["ranks", "folders"] {
        let ran = command("diff", &[&folder.path().join("children"), &folder.path().join(side)]);
        let calls: Vec<_> = ran.stdout.lines().nth(1).unwrap().split_whitespace().take(2).collect();
        assert!(ran.stdout.contains("3 old and 3 new runs"), "{}", ran.stdout);
        assert_eq!(calls, ["100", "100"]);
        assert!(ran.stdout.contains("is it the same recording?"));
    }
}

#[test]
fn the_limit_decides_the_exit_status() {
    let folder = TempDir::new().unwrap();
    let [old, new] = [(1, 100.0), (2, 120.0)].map(|(seed, length)| {
        let (mut trace, path) =
            (Program::new(seed, Machine::Quiet, json!({})), folder.path().join(format!("{seed}")));
        trace.calls("step", 200, length);
        trace.save(path.clone());
        path
    });
    let code = |words| command(words, &[&old, &new]).code;
    assert_eq!(["diff --fail-above 10", "diff --fail-above 30%", "diff"].map(code), [1, 0, 0]);
    assert!(command("diff --fail-above lots", &[&old, &new]).stderr.contains("such as 10%"));
    let empty = written(&folder, "empty.json", "[]\n");
    assert_eq!(command("diff --fail-above 10%", &[&old, &empty]).code, 2);
    assert!(command("diff", &[&old, &empty]).stdout.contains("gone  step"));
}

//! Random programs with known times. The table at exit, `report` and a naive model must agree.

mod running;

use gpu_range::{Site, mark, recorder::Summary, testing};
use gpu_range_recorder::script::{Script, Step};
use proptest::{prelude::*, sample::Index, test_runner::RngSeed};
use running::{command, report, written};
use std::{collections::BTreeMap, fs, ops::Range, sync::LazyLock};
use tempfile::TempDir;

/// The model counts time in these.
const TICK: u64 = 10_000_000;
/// A killed trace has the push/pop ranges that had been open for longer.
const LINGERING_TICKS: u64 = 20;
const THREADS: u32 = 3;

static SITES: LazyLock<Vec<&'static Site>> = LazyLock::new(|| {
    let events = testing::record(|| _ = [mark!("a"), mark!("b"), mark!("c"), mark!("d")]);
    events.iter().map(|event| event.site).collect()
});

#[derive(Clone, Copy, Debug)]
enum Action {
    Call(usize),
    Return,
    /// A future's life is a start/end range, and each poll a push/pop range, on any thread.
    Spawn(usize),
    Poll(Index),
    Complete(Index),
    WaitForRecorder,
    EndThread,
    SwitchWindow,
    Write,
}

/// How many ticks pass, and what which thread does then.
type Program = Vec<(u64, u32, Action)>;

fn programs() -> impl Strategy<Value = Program> {
    let action = prop_oneof![
        14 => (0..4_usize).prop_map(Action::Call),
        14 => Just(Action::Return),
        2 => (0..4_usize).prop_map(Action::Spawn),
        2 => any::<Index>().prop_map(Action::Poll),
        2 => any::<Index>().prop_map(Action::Complete),
        2 => Just(Action::WaitForRecorder),
        1 => prop_oneof![Just(Action::EndThread), Just(Action::SwitchWindow)],
        5 => Just(Action::Write),
    ];
    let threads = prop_oneof![3 => Just(0), 1 => 0..THREADS];
    prop::collection::vec((2..7_u64, threads, action), 0..120)
}

#[derive(Clone)]
struct TrueRange {
    site: usize,
    /// `None` for a start/end range.
    thread: Option<u32>,
    parent: Option<usize>,
    begin: u64,
    end: Option<u64>,
    is_abandoned: bool,
}

/// What happened.
#[derive(Default)]
struct Truth {
    /// Those that began inside the window.
    ranges: Vec<TrueRange>,
    waits: Vec<(u32, Range<u64>)>,
    paused: Vec<u64>,
    now: u64,
}

fn run(program: &Program, script: &mut Script) -> Truth {
    let (mut truth, mut is_paused, mut futures) = (Truth::default(), false, Vec::new());
    // By thread. A range that began outside the window has no number.
    let mut stacks = BTreeMap::<u32, Vec<Option<usize>>>::new();
    for &(ticks, thread, action) in program {
        let (before, now) = (truth.now, truth.now + ticks);
        truth.paused.extend((before..now).filter(|_| is_paused));
        truth.now = now;
        let (stack, ranges) = (stacks.entry(thread).or_default(), &mut truth.ranges);
        let mut record = |step| script.record(now * TICK, thread + 1, step);
        let range = |site, thread, parent| TrueRange {
            site,
            thread,
            parent,
            begin: now,
            end: None,
            is_abandoned: false,
        };
        let action = match action {
            Action::Poll(future) if !futures.is_empty() => {
                Action::Call(ranges[*future.get::<usize>(&futures)].site)
            }
            action => action,
        };
        match action {
            Action::Call(_) if is_paused => stack.push(None),
            Action::Call(site) => {
                record(Step::Push(SITES[site]));
                ranges.push(range(site, Some(thread), stack.iter().rev().find_map(|outer| *outer)));
                stack.push(Some(ranges.len() - 1));
            }
            Action::Return => {
                if let Some(Some(number)) = stack.pop() {
                    record(Step::Pop);
                    ranges[number].end = Some(now);
                }
            }
            Action::Spawn(site) if !is_paused => {
                record(Step::Start(SITES[site], ranges.len() as u64));
                futures.push(ranges.len());
                ranges.push(range(site, None, None));
            }
            Action::Complete(future) if !futures.is_empty() => {
                let number = futures.remove(future.index(futures.len()));
                record(Step::End(number as u64));
                ranges[number].end = Some(now);
            }
            Action::WaitForRecorder if !is_paused => {
                record(Step::WaitedSince((before + 1) * TICK));
                truth.waits.push((thread, before + 1..now));
            }
            Action::EndThread => {
                record(Step::Abandon);
                for number in stack.drain(..).flatten() {
                    (ranges[number].end, ranges[number].is_abandoned) = (Some(now), true);
                }
            }
            Action::SwitchWindow => {
                is_paused = !is_paused;
                script.set_paused(now * TICK, is_paused);
            }
            Action::Write => script.write(now * TICK),
            Action::Spawn(_) | Action::Poll(_) | Action::Complete(_) | Action::WaitForRecorder => {}
        }
    }
    truth.paused.extend((truth.now..truth.now + 10).filter(|_| is_paused));
    truth.now += 10;
    truth
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Figures {
    calls: u64,
    total: u64,
    own: u64,
    unseen: u64,
    mean: u64,
    max: u64,
    open: u64,
    oldest: u64,
}

/// By label and kind.
type Rows = BTreeMap<(String, String), Figures>;

impl Truth {
    fn is_young(&self, range: &TrueRange) -> bool {
        range.thread.is_some() && range.end.is_none() && range.begin + LINGERING_TICKS >= self.now
    }

    /// The ticks of a range in which its thread was not waiting.
    fn ticks(&self, range: &TrueRange) -> Vec<u64> {
        let is_waiting = |tick: &u64| {
            self.waits
                .iter()
                .any(|(thread, wait)| range.thread == Some(*thread) && wait.contains(tick))
        };
        (range.begin..range.end.unwrap_or(self.now)).filter(|tick| !is_waiting(tick)).collect()
    }

    /// The table, found by looking at each tick of each range that `is_counted`.
    fn rows(&self, is_counted: impl Fn(&TrueRange) -> bool) -> Rows {
        let (mut rows, mut moments) = (Rows::new(), std::collections::HashSet::new());
        for (number, range) in self.ranges.iter().enumerate().filter(|(_, range)| is_counted(range))
        {
            let kind = if range.thread.is_some() { "push_pop" } else { "start_end" };
            let row = rows.entry((SITES[range.site].label().into(), kind.into())).or_default();
            let children = self.ranges.iter().filter(|child| child.parent == Some(number));
            let nested: Vec<_> =
                children.map(|child| (self.ticks(child), is_counted(child))).collect();
            let (ticks, mut is_blind) = (self.ticks(range), false);
            for tick in &ticks {
                let is_new =
                    range.thread.is_none() || moments.insert((range.site, range.thread, *tick));
                row.total += TICK * u64::from(is_new);
                match nested.iter().find(|(ticks, _)| ticks.contains(tick)) {
                    Some((_, true)) => {}
                    Some((_, false)) => row.unseen += TICK,
                    None => {
                        is_blind |= range.thread.is_some() && self.paused.contains(tick);
                        *(if is_blind { &mut row.unseen } else { &mut row.own }) += TICK;
                    }
                }
            }
            let length = ticks.len() as u64 * TICK;
            if range.end.is_none() || range.is_abandoned {
                (row.open, row.oldest) = (row.open + 1, row.oldest.max(length));
            } else {
                (row.calls, row.mean, row.max) =
                    (row.calls + 1, row.mean + length, row.max.max(length));
            }
        }
        rows.values_mut().for_each(|row| row.mean /= row.calls.max(1));
        rows
    }

    fn waited(&self) -> u64 {
        self.waits.iter().map(|(_, wait)| (wait.end - wait.start) * TICK).sum()
    }
}

fn rows_at_exit(summary: &Summary) -> Rows {
    let row = |row: &gpu_range::recorder::Row| {
        let [total, own, unseen, mean, max, oldest] =
            [row.total, row.self_time, row.unseen, row.mean, row.max, row.open_age]
                .map(|time| time.as_nanos() as u64);
        let figures =
            Figures { calls: row.calls, total, own, unseen, mean, max, open: row.open, oldest };
        ((row.label.clone(), row.kind.name().to_owned()), figures)
    };
    summary.rows.iter().map(row).collect()
}

fn rows_reported(report: &serde_json::Value) -> Rows {
    let row = |row: &serde_json::Value| {
        let [calls, total, own, unseen, mean, max, open, oldest] =
            ["calls", "total_ns", "self_ns", "unseen_ns", "mean_ns", "max_ns", "open", "open_ns"]
                .map(|name| row[name].as_u64().unwrap());
        let [label, kind] = ["label", "kind"].map(|name| row[name].as_str().unwrap().to_owned());
        ((label, kind), Figures { calls, total, own, unseen, mean, max, open, oldest })
    };
    report["rows"].as_array().unwrap().iter().map(row).collect()
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(21), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn a_program_that_exits_has_its_true_figures(program in programs()) {
        let folder = TempDir::new()?;
        let path = folder.path().join("trace.json");
        let mut script = Script::start(&path, "")?;
        let truth = run(&program, &mut script);
        prop_assert_eq!(rows_at_exit(&script.snapshot(truth.now * TICK)), truth.rows(|_| true));
        let summary = script.finish(truth.now * TICK)?;
        prop_assert_eq!(rows_at_exit(&summary), truth.rows(|_| true));
        prop_assert_eq!(summary.recorder_wait.as_nanos() as u64, truth.waited());
        prop_assert_eq!(rows_reported(&report("", &path)), rows_at_exit(&summary));
        let at_exit = summary.to_string();
        prop_assert_eq!(command("report", &[&path]).stdout, at_exit.split("The trace").next().unwrap());
    }

    #[test]
    fn a_program_that_is_killed_has_its_true_figures(program in programs(), cut in any::<Index>()) {
        let folder = TempDir::new()?;
        let path = folder.path().join("trace.json");
        let mut script = Script::start(&path, "")?;
        let truth = run(&program, &mut script);
        script.write(truth.now * TICK);
        let report_of_all = report("", &path);
        prop_assert_eq!(&report_of_all["recorder_wait_ns"], truth.waited());
        let (mut reported, expected) = (rows_reported(&report_of_all), truth.rows(|range| !truth.is_young(range)));
        // The trace does not say on which thread a young range is, so any open range may hold one.
        let young = truth.ranges.iter().filter(|range| truth.is_young(range));
        let doubtful = young.map(|range| (truth.now - range.begin) * TICK).max().unwrap_or(0);
        for (row, expected) in reported.values_mut().zip(expected.values()) {
            let given_up = expected.own.saturating_sub(row.own);
            prop_assert!(given_up <= doubtful * row.open, "{:?} is not {:?}", row, expected);
            (row.own, row.unseen) = (row.own + given_up, row.unseen.wrapping_sub(given_up));
        }
        prop_assert_eq!(reported, expected);

        // A kill in the middle of a write may leave any part. A range whose end it loses is taken
        // for open, but no push/pop range gains time of its own.
        let (text, whole) = (fs::read(&path)?, truth.rows(|_| true));
        let torn = written(&folder, "torn.json", &text[..=cut.index(text.len())]);
        for (key, row) in rows_reported(&report("", &torn)) {
            let all = whole[&key];
            let is_within = row.calls <= all.calls && row.max <= all.max && row.own <= all.own;
            prop_assert!(is_within || key.1 == "start_end", "{:?} exceeds {:?}", row, all);
        }
    }
}

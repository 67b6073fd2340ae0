//! `gpu-range diff`. It compares medians, which a few interrupted calls do not move.

use crate::{analysis::Analysis, slowest::Slowest};
use anyhow::{Result, ensure};
use gpu_range_trace::{
    Key, Row,
    layout::{Column, time, titles, write_table},
};
use std::{
    collections::{BTreeMap, HashMap},
    fmt::Write,
    path::{Path, PathBuf},
    time::Duration,
};

/// Two runs of one program differ by this much in a call, and in a row's calls together.
const NOISE_IN_A_CALL: Duration = Duration::from_nanos(100);
const NOISE_IN_A_ROW: Duration = Duration::from_micros(500);
/// Enough for the bounds of a median to mean something.
const MANY_CALLS: u64 = 10;

#[derive(clap::Args)]
pub struct Options {
    old: PathBuf,
    new: PathBuf,
    /// Exit with 1 if a row's median or GPU time grew by more than this, such as 10%, and by more than noise
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    fail_above: Option<f64>,
}

fn percent(text: &str) -> Result<f64, &'static str> {
    let number = text.trim().trim_end_matches('%').trim_end().parse().ok();
    number.filter(|n: &f64| n.is_finite() && *n >= 0.0).ok_or("write a percentage, such as 10%")
}

#[derive(Default)]
struct Pair {
    old: Option<Row>,
    new: Option<Row>,
}

impl Pair {
    fn both(&self) -> Option<(&Row, &Row)> {
        self.old.as_ref().zip(self.new.as_ref())
    }

    /// The same as `change`, for the mean GPU time of the calls that have any.
    fn gpu_change(&self) -> Option<(f64, bool)> {
        let (old, new) = self.both().and_then(|(old, new)| old.work.zip(new.work))?;
        let [before, after] = [old, new].map(|work| work.total.div_f64(work.runs.max(1) as f64));
        let in_all = after.abs_diff(before).as_nanos() * u128::from(old.runs.min(new.runs));
        let is_real =
            after.abs_diff(before) >= NOISE_IN_A_CALL && in_all >= NOISE_IN_A_ROW.as_nanos();
        let ratio = after.div_duration_f64(before.max(Duration::from_nanos(1)));
        Some(((ratio - 1.0) * 100.0, is_real))
    }

    fn changes(&self) -> impl Iterator<Item = ((f64, bool), &'static str)> {
        [self.change().zip(Some("")), self.gpu_change().zip(Some(" on the GPU"))]
            .into_iter()
            .flatten()
    }

    /// In percent, and whether that is more than noise.
    fn change(&self) -> Option<(f64, bool)> {
        let (old, new) = self.both().filter(|(old, new)| old.calls != 0 && new.calls != 0)?;
        let difference = new.p50.abs_diff(old.p50);
        let are_apart = new.p50_bounds.0 > old.p50_bounds.1 || old.p50_bounds.0 > new.p50_bounds.1;
        let in_all = difference.as_nanos() * u128::from(old.calls.min(new.calls));
        // Of a few long calls, the rows nested in them are the better witnesses.
        let own = |row: &Row| row.self_time.div_f64(row.calls as f64);
        let is_witnessed =
            old.calls.min(new.calls) >= MANY_CALLS || own(new).abs_diff(own(old)) >= difference / 2;
        let growth = |of: fn(&Row) -> Duration| {
            of(new).div_duration_f64(of(old).max(Duration::from_nanos(1))) - 1.0
        };
        // A busy neighbour slows a stretch of the calls, and slower code the quick ones too.
        let change = growth(|row| row.p50);
        let is_throughout = growth(|row| row.p25) / change >= 0.5;
        let is_large = difference >= NOISE_IN_A_CALL && in_all >= NOISE_IN_A_ROW.as_nanos();
        Some((change * 100.0, are_apart && is_witnessed && is_throughout && is_large))
    }

    fn total(&self) -> Option<(Option<Duration>, Duration)> {
        self.old
            .iter()
            .chain(&self.new)
            .map(|row| (row.work.map(|work| work.total), row.total))
            .max()
    }
}

const COLUMNS: &[Column<Pair>] = &[
    ("old calls", |pair| Some(pair.old.as_ref()?.calls.to_string())),
    ("new calls", |pair| Some(pair.new.as_ref()?.calls.to_string())),
    ("old total", |pair| time(pair.old.as_ref()?.total)),
    ("new total", |pair| time(pair.new.as_ref()?.total)),
    ("old GPU", |pair| time(pair.old.as_ref()?.gpu?)),
    ("new GPU", |pair| time(pair.new.as_ref()?.gpu?)),
    ("old p50", |pair| time(pair.old.as_ref()?.p50)),
    ("new p50", |pair| time(pair.new.as_ref()?.p50)),
    ("change", |pair| match pair.both() {
        Some(_) => pair.change().map(shown),
        None => Some(if pair.old.is_some() { "gone" } else { "new" }.to_owned()),
    }),
    ("old GPU total", |pair| time(pair.old.as_ref()?.work?.total)),
    ("new GPU total", |pair| time(pair.new.as_ref()?.work?.total)),
    ("GPU change", |pair| pair.gpu_change().map(shown)),
];

fn shown((change, is_real): (f64, bool)) -> String {
    format!("{}{change:+.1}%", if is_real { "" } else { "~" })
}

fn rows(path: &Path) -> Result<Vec<Row>> {
    Ok(Analysis::of(&[path], Slowest::default())?.0.summary(PathBuf::new()).rows)
}

/// A function's path counts only where its label is not enough, so that it may move.
fn pair_up(old: Vec<Row>, new: Vec<Row>) -> (Vec<Key>, Vec<Pair>) {
    let loose = |row: &Row| Key { function: None, ..row.key() };
    let mut counts = HashMap::<Key, [usize; 2]>::new();
    let sided = || [&old, &new].into_iter().enumerate();
    for (side, rows) in sided() {
        rows.iter().for_each(|row| counts.entry(loose(row)).or_default()[side] += 1);
    }
    let mut pairs = BTreeMap::<Key, Pair>::new();
    for (side, row) in sided().flat_map(|(side, rows)| rows.iter().map(move |row| (side, row))) {
        let is_alone = counts[&loose(row)].iter().all(|count| *count <= 1);
        let pair = pairs.entry(if is_alone { loose(row) } else { row.key() }).or_default();
        *(if side == 0 { &mut pair.old } else { &mut pair.new }) = Some(row.clone());
    }
    let mut pairs: Vec<_> = pairs.into_iter().collect();
    pairs.sort_by_key(|(_, pair)| std::cmp::Reverse(pair.total()));
    pairs.into_iter().unzip()
}

/// Gives the text, and whether the new trace passed.
pub fn run(options: &Options) -> Result<(String, bool)> {
    let (keys, pairs) = pair_up(rows(&options.old)?, rows(&options.new)?);
    let (titles, mut text, mut has_passed) = (titles(&keys), String::new(), true);
    write_table(&mut text, COLUMNS, &pairs, titles.iter().cloned())?;
    if pairs.iter().flat_map(Pair::changes).any(|((_, is_real), _)| !is_real) {
        writeln!(text, "~ marks a change that is within the noise.")?;
    }
    let Some(limit) = options.fail_above else { return Ok((text, true)) };
    let (old, new) = (options.old.display(), options.new.display());
    ensure!(
        pairs.iter().any(|pair| pair.both().is_some()),
        "{old} and {new} share no row, so there is nothing to compare"
    );
    for (pair, title) in pairs.iter().zip(titles) {
        for ((change, _), place) in
            pair.changes().filter(|((by, is_real), _)| *is_real && *by > limit)
        {
            writeln!(text, "{title} is {change:.1}% slower{place}, which is above {limit}%.")?;
            has_passed = false;
        }
    }
    Ok((text, has_passed))
}

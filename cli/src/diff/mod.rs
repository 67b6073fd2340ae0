//! `gpu-range diff`.

mod evidence;
mod figures;
mod findings;
mod pairs;
mod side;

use anyhow::{Result, ensure};
use figures::Measure;
use findings::{Finding, findings, shown};
use gpu_range_trace::layout::{Column, shortened, write_table};
use pairs::{Pair, pairs};
use side::Side;
use std::{fmt::Write, path::PathBuf};

/// In percent: what is named when nothing is to fail.
const DEFAULT_LIMIT: f64 = 10.0;

#[derive(clap::Args)]
pub struct Options {
    /// A trace, or a folder of repeated runs
    old: PathBuf,
    /// A trace, or a folder of repeated runs
    new: PathBuf,
    /// Exit with 1 if a row is certain to be slower, by more than this, such as 10%
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    fail_above: Option<f64>,
}

fn percent(text: &str) -> Result<f64, &'static str> {
    let number = text.trim().trim_end_matches('%').trim_end().parse().ok();
    number.filter(|n: &f64| n.is_finite() && *n >= 0.0).ok_or("write a percentage, such as 10%")
}

struct Line<'a> {
    pair: &'a Pair<'a>,
    verdict: Option<&'static str>,
}

impl Line<'_> {
    fn old(&self, measure: Measure) -> Option<String> {
        self.pair.old?.value(measure).map(shown)
    }

    fn now(&self, measure: Measure) -> Option<String> {
        self.pair.new?.value(measure).map(shown)
    }

    fn change(&self, measure: Measure) -> Option<String> {
        Some(format!("{:+.1}%", 100.0 * self.pair.compare(measure)?.growth()))
    }
}

fn columns<'a>() -> [Column<Line<'a>>; 15] {
    [
        ("old calls", |line| Some(format!("{:.0}", line.pair.old?.calls()))),
        ("new calls", |line| Some(format!("{:.0}", line.pair.new?.calls()))),
        ("old total", |line| line.old(Measure::Total)),
        ("new total", |line| line.now(Measure::Total)),
        ("change", |line| line.change(Measure::Total)),
        ("old p50", |line| line.old(Measure::Median)),
        ("new p50", |line| line.now(Measure::Median)),
        ("p50 change", |line| line.change(Measure::Median)),
        ("p99 change", |line| line.change(Measure::Percentile(99))),
        ("old GPU", |line| line.old(Measure::StreamTotal)),
        ("new GPU", |line| line.now(Measure::StreamTotal)),
        ("old GPU total", |line| line.old(Measure::GpuTotal)),
        ("new GPU total", |line| line.now(Measure::GpuTotal)),
        ("GPU change", |line| line.change(Measure::GpuTotal)),
        ("verdict", |line| line.verdict.map(str::to_owned)),
    ]
}

fn write_rows(text: &mut String, pairs: &[Pair], findings: &[Finding]) -> std::fmt::Result {
    let unmatched = |pair: &Pair| if pair.old.is_some() { "gone" } else { "new" };
    let line = |pair| Line { pair, verdict: Some(unmatched(pair)).filter(|_| !pair.is_shared()) };
    let mut lines: Vec<_> = pairs.iter().map(line).collect();
    // The certain ones come first, and have the last word.
    for Finding { rows, doubt, .. } in findings.iter().rev() {
        let verdict = if doubt.is_some() { "undecided" } else { "worse" };
        rows.iter().for_each(|row| lines[*row].verdict = Some(verdict));
    }
    write_table(text, &columns(), &lines, pairs.iter().map(|pair| pair.title.clone()))
}

/// Gives the text, and whether the new side passed.
pub fn run(options: &Options) -> Result<(String, bool)> {
    let (old, new) = (Side::read(&options.old)?, Side::read(&options.new)?);
    let samplings: Vec<_> =
        old.samplings.union(&new.samplings).map(|text| shortened(text)).collect();
    ensure!(
        samplings.len() < 2,
        "these runs are sampled differently: {}",
        samplings.join(", and ")
    );
    let (pairs, limit) = (pairs([&old, &new]), options.fail_above.unwrap_or(DEFAULT_LIMIT));
    let mut findings = findings([&old, &new], &pairs, limit / 100.0);
    findings.sort_by_key(|finding| finding.doubt);
    let has_passed = options.fail_above.is_none() || findings.iter().all(|f| f.doubt.is_some());
    ensure!(
        options.fail_above.is_none() || !has_passed || pairs.iter().any(Pair::is_shared),
        "{} and {} share no row, so there is nothing to compare",
        options.old.display(),
        options.new.display()
    );

    let mut text = String::new();
    write_rows(&mut text, &pairs, &findings)?;
    match (old.runs.len(), new.runs.len()) {
        (1, 1) => writeln!(text, "One run a side cannot show how much runs differ.")?,
        (old, new) => writeln!(text, "These are the medians of {old} old and {new} new runs.")?,
    }
    let is_same = |pair: &Pair| pair.compare(Measure::Total).is_some_and(|c| c.growth() == 0.0);
    if !pairs.is_empty() && pairs.iter().all(is_same) {
        writeln!(text, "Every total is equal to the nanosecond: is it the same recording?")?;
    }
    for group in findings.chunk_by(|a, b| a.doubt == b.doubt) {
        match group[0].doubt {
            None => writeln!(text, "\nWorse by more than {limit}%:")?,
            Some(doubt) => writeln!(text, "\nUndecided. {}:", doubt.remedy())?,
        }
        group.iter().try_for_each(|finding| writeln!(text, "{}", finding.text))?;
    }
    Ok((text, has_passed))
}

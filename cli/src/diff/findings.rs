//! What got worse by more than the limit, and what may have.

use super::{
    evidence::{Comparison, median},
    figures::{Measure, STRETCHES},
    pairs::Pair,
    side::{Series, Side},
};
use gpu_range_core::sys::terminal::Printable;
use std::{collections::BTreeMap, time::Duration};

// In nanoseconds. Less than these may come from the recorder or the code's layout, and a single
// interrupt adds as much to a slow call.
const LEAST_IN_A_CALL: f64 = 100.0;
const LEAST_IN_A_ROW: f64 = 500e3;
const LEAST_IN_A_TAIL: f64 = 20e3;

/// Twice, less what two runs differ by.
const DOUBLED: f64 = 1.8;
// A doubled total needs no other evidence if it grew by this much. With nothing nested in it, one
// call may be a single wait for the system.
const DOUBLED_PARENT: f64 = 5e6;
const DOUBLED_LEAF: f64 = 200e6;

pub struct Finding {
    /// The pairs that it is about.
    pub rows: Vec<usize>,
    pub text: String,
    /// None if it is certain.
    pub doubt: Option<Doubt>,
}

/// Why the data cannot decide.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Doubt {
    FewCalls,
    FewRuns,
    RunsDiffer,
    TooSmall,
    NewlyAnnotated,
    LostLaunches,
}

impl Doubt {
    /// What to record to decide it.
    pub fn remedy(self) -> &'static str {
        match self {
            Self::FewCalls => "Record more calls, or a folder of 5 runs a side",
            Self::FewRuns => "Record a folder of 5 runs a side, old and new in turn",
            Self::RunsDiffer => {
                "Runs differ too much: record more in turn, or on a quieter machine"
            }
            Self::TooSmall => "Too small to judge: record more calls, or one range round many",
            Self::NewlyAnnotated => "It may only be newly annotated: record both sides with it",
            Self::LostLaunches => "Record again, and let the GPU finish before the program ends",
        }
    }
}

pub fn shown(nanoseconds: f64) -> String {
    format!("{:.2?}", Duration::from_nanos(nanoseconds as u64))
}

/// `limit` is a share, not a percentage.
pub fn findings(sides: [&Side; 2], pairs: &[Pair], limit: f64) -> Vec<Finding> {
    let mut found = Vec::from_iter(lost_launches(sides, limit));
    for (index, pair) in pairs.iter().enumerate() {
        let finding = |(text, doubt)| Finding { rows: vec![index], text, doubt };
        found.extend(of_a_row(pair, pairs, limit).into_iter().map(finding));
    }
    let mut families = BTreeMap::<_, Vec<_>>::new();
    for (index, pair) in pairs.iter().enumerate().filter(|(_, pair)| !pair.is_shared()) {
        families.entry(pair.parent).or_default().push(index);
    }
    found.extend(families.values().filter_map(|rows| of_new_rows(rows, pairs, limit)));
    found
}

fn lost_launches([old, new]: [&Side; 2], limit: f64) -> Option<Finding> {
    let launches = |side: &Side| side.runs.iter().map(|run| run.launches).max();
    let [old_stop, new_stop] =
        [old, new].map(|side| side.runs.iter().find_map(|run| run.stop_cause.as_deref()));
    let why = match new_stop.filter(|_| old_stop.is_none()) {
        None if launches(new)? == 0 => Some("there is none, as without the feature `cupti`"),
        cause => cause,
    };
    if let Some(why) = why.filter(|_| launches(old) > Some(0)) {
        let text = format!("The new side lacks GPU work: {}.", Printable(why));
        return Some(Finding { rows: Vec::new(), text, doubt: None });
    }
    let share = |side: &Side| {
        median(
            side.runs
                .iter()
                .map(|run| run.lost as f64 / run.lost.saturating_add(run.launches).max(1) as f64),
        )
    };
    let (old, new) = (share(old)?, share(new)?);
    let text = format!("The new side has no time for {:.1}% of its GPU launches.", 100.0 * new);
    let doubt = (new - old <= limit).then_some(Doubt::LostLaunches);
    (new > old).then_some(Finding { rows: Vec::new(), text, doubt })
}

/// At most one finding for each of the host, the GPU's work and the stream.
fn of_a_row(pair: &Pair, pairs: &[Pair], limit: f64) -> Vec<(String, Option<Doubt>)> {
    let Some((old, new)) = pair.old.zip(pair.new) else { return Vec::new() };
    let mut best = BTreeMap::<_, (String, Option<Doubt>)>::new();
    // A run that hangs, and is killed, has fewer calls and may have a smaller total.
    if has_doubled(old.longest, new.open_age, DOUBLED_LEAF) {
        let (title, age, longest) = (&pair.title, shown(new.open_age), shown(old.longest));
        let text = format!("{title} had not ended after {age}, and took at most {longest} before.");
        best.insert(Measure::Total, (text, None));
    }
    for measure in old.measures() {
        let clock = match measure {
            Measure::GpuCall | Measure::GpuTotal => Measure::GpuTotal,
            Measure::StreamTotal => measure,
            _ => Measure::Total,
        };
        let found = if clock != Measure::Total && new.coverage(clock) < old.coverage(clock) / 2.0 {
            let time = shown(old.value(clock).unwrap_or(0.0));
            Some((format!("has lost its GPU time, which was {time}"), None))
        } else {
            let has_children = old.place.has_children || new.place.has_children;
            pair.compare(measure).and_then(|figure| of_a_figure(&figure, has_children, limit))
        };
        let Some((text, mut doubt)) = found else { continue };
        // A gone row and a new one may be different code, of which the parent knew all along.
        if pair.is_renamed && clock == Measure::Total && !shows_in_parent(pair, pairs, growth(pair))
        {
            doubt = doubt.or(Some(Doubt::NewlyAnnotated));
        }
        if best.get(&clock).is_none_or(|(_, earlier)| earlier.is_some() && doubt.is_none()) {
            best.insert(clock, (format!("{} {text}.", pair.title), doubt));
        }
    }
    best.into_values().collect()
}

fn of_a_figure(
    figure: &Comparison,
    is_parent: bool,
    limit: f64,
) -> Option<(String, Option<Doubt>)> {
    let ([old, new], [old_calls, calls]) = (figure.values(), figure.calls());
    let (measure, growth, calls_or_one) = (figure.measure, figure.growth(), calls.max(1.0));
    let (in_a_call, least) = match measure {
        Measure::Median | Measure::GpuCall => (new - old, LEAST_IN_A_CALL),
        Measure::Percentile(_) => (new - old, LEAST_IN_A_TAIL),
        // More calls cost more, however short each is.
        _ => ((new - old) / calls_or_one, if calls > old_calls { 0.0 } else { LEAST_IN_A_CALL }),
    };
    let is_large = in_a_call >= least && in_a_call * calls_or_one >= LEAST_IN_A_ROW;
    if growth <= limit {
        let greatest = figure.greatest_growth().filter(|greatest| *greatest > limit)?;
        let text = format!("may be up to {:.1}% slower in all", 100.0 * greatest);
        let matters = measure == Measure::UsualTotal && greatest * old >= LEAST_IN_A_ROW;
        return matters.then_some((text, Some(Doubt::RunsDiffer)));
    }
    let least = if is_parent { DOUBLED_PARENT } else { DOUBLED_LEAF };
    let is_doubled = measure == Measure::Total
        && figure.always(|old, new| has_doubled(old.value, new.value, least));
    let doubt = match measure {
        Measure::Percentile(_) if !is_large => return None,
        _ if !is_large => Some(Doubt::TooSmall),
        _ if is_doubled || figure.is_certain(limit) => None,
        _ if figure.is_repeated() => Some(Doubt::RunsDiffer),
        _ if figure.has_few_calls() => Some(Doubt::FewCalls),
        _ => Some(Doubt::FewRuns),
    };
    let place = match measure {
        Measure::Median if calls.max(old_calls) == 1.0 => "in its one call".to_owned(),
        Measure::Median => "at its median".to_owned(),
        Measure::Percentile(percent) => format!("at p{percent}"),
        Measure::UsualTotal => "in all, outliers aside".to_owned(),
        Measure::Total => "in all".to_owned(),
        Measure::GpuCall => "on the GPU, in a call".to_owned(),
        Measure::GpuTotal => "on the GPU, in all".to_owned(),
        Measure::StreamTotal => "on its stream".to_owned(),
    };
    let (percent, old, new) = (100.0 * growth, shown(old), shown(new));
    let mut text = format!("is {percent:.1}% slower {place}: {new}, from {old}");
    if calls != old_calls {
        text += &format!(", with {calls:.0} calls for {old_calls:.0}");
    }
    Some((text, doubt))
}

fn has_doubled(old: f64, new: f64, by_at_least: f64) -> bool {
    new >= (old * DOUBLED).max(old + by_at_least)
}

/// How many nanoseconds a row grew by.
fn growth(pair: &Pair) -> f64 {
    let grown = |measure| pair.compare(measure).map(|c| c.values()).map(|[old, new]| new - old);
    grown(Measure::UsualTotal).unwrap_or(0.0).max(grown(Measure::Total).unwrap_or(0.0))
}

fn shows_in_parent(pair: &Pair, pairs: &[Pair], cost: f64) -> bool {
    pair.parent.is_none_or(|parent| growth(&pairs[parent]) >= cost / 2.0)
}

/// Weighs the new rows under one parent against those that are gone from it.
fn of_new_rows(family: &[usize], pairs: &[Pair], limit: f64) -> Option<Finding> {
    let members = || family.iter().map(|index| &pairs[*index]);
    let gone: f64 = members().filter_map(|pair| pair.old).map(Series::own_time).sum();
    let added: f64 = members().filter_map(|pair| pair.new).map(Series::own_time).sum();
    let (largest, row) = members()
        .filter_map(|pair| Some((pair, pair.new?)))
        .max_by(|(_, a), (_, b)| a.own_time().total_cmp(&b.own_time()))?;
    let parent = largest.parent.map(|parent| &pairs[parent]);
    let before = match parent.and_then(|parent| parent.old) {
        _ if gone > 0.0 => gone,
        Some(parent) => parent.value(Measure::UsualTotal).or(parent.value(Measure::Total))?,
        None => pairs.iter().filter_map(|pair| pair.old).map(Series::own_time).sum(),
    };
    let cost = added - gone;
    if cost < LEAST_IN_A_ROW || cost <= before * limit || !shows_in_parent(largest, pairs, cost) {
        return None;
    }
    let rows: Vec<_> = family.iter().copied().filter(|row| pairs[*row].new.is_some()).collect();
    let others = if rows.len() > 1 { ", with other new rows," } else { "" };
    let (percent, title, time) = (100.0 * cost / before.max(1.0), &largest.title, shown(added));
    let (against, doubt) = match parent {
        _ if gone > 0.0 => {
            let has_few_calls = row.calls() < STRETCHES as f64 && added < gone * DOUBLED;
            (
                "more than the rows that are gone".to_owned(),
                has_few_calls.then_some(Doubt::FewCalls),
            )
        }
        Some(parent) => (format!("on top of {}", parent.title), None),
        None => ("on top of the old rows".to_owned(), Some(Doubt::NewlyAnnotated)),
    };
    let text = format!("{title} is new and{others} takes {time}: {percent:.1}% {against}.");
    Some(Finding { rows, text, doubt })
}

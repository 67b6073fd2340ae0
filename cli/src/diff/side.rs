//! The runs on one side of a comparison.

use super::{
    evidence::median,
    figures::{Figure, Figures, Measure, figures, nanoseconds},
};
use crate::{
    analysis::{Analysis, Views},
    calls::Calls,
    input,
};
use anyhow::{Result, bail, ensure};
use gpu_range_trace::{Gpus, Key, Kind, Rule, Selection, Table};
use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    path::{Path, PathBuf},
};

#[derive(Default)]
pub struct Side {
    /// Which calls its runs recorded.
    pub samplings: BTreeSet<String>,
    pub rows: BTreeMap<Key, Series>,
    pub runs: Vec<Run>,
}

pub struct Run {
    pub launches: u64,
    /// Launches that have no time in the trace.
    pub lost: u64,
    /// Why GPU work stopped being recorded. Nothing counts what was lost after that.
    pub stop_cause: Option<String>,
}

/// A row, in each run that has it. The programs of a script have different rows.
#[derive(Default)]
pub struct Series {
    runs: Vec<Figures>,
    /// The usual total, less the share of nested ranges.
    own_times: Vec<f64>,
    /// The time in all rows of those runs.
    pub run_times: Vec<f64>,
    /// In any run: the age of the oldest open range, and the longest range, open or not.
    pub open_age: f64,
    pub longest: f64,
    pub place: Place,
    first_call: u64,
}

/// Where most of a row's time is in the tree.
#[derive(Clone, Default)]
pub struct Place {
    pub parent: Option<Key>,
    pub depth: usize,
    pub has_children: bool,
}

impl Series {
    pub fn figures(&self, measure: Measure) -> Vec<Figure> {
        self.runs.iter().filter_map(|run| run.get(&measure).copied()).collect()
    }

    pub fn measures(&self) -> BTreeSet<Measure> {
        self.runs.iter().flat_map(Figures::keys).copied().collect()
    }

    /// The share of its runs that have this figure.
    pub fn coverage(&self, measure: Measure) -> f64 {
        self.figures(measure).len() as f64 / self.runs.len() as f64
    }

    pub fn value(&self, measure: Measure) -> Option<f64> {
        median(self.figures(measure).iter().map(|figure| figure.value))
    }

    pub fn calls(&self) -> f64 {
        median(self.figures(Measure::Median).iter().map(|run| run.calls as f64)).unwrap_or(0.0)
    }

    pub fn own_time(&self) -> f64 {
        median(self.own_times.iter().copied()).unwrap_or(0.0)
    }

    /// Outer rows first, and then in the order of the program.
    pub fn order(&self) -> (usize, u64) {
        (self.place.depth, self.first_call)
    }
}

impl Side {
    pub fn read(path: &Path) -> Result<Self> {
        let mut side = Self::default();
        input::runs_in(path)?.iter().try_for_each(|files| side.add(files))?;
        Ok(side)
    }

    fn add(&mut self, files: &[PathBuf]) -> Result<()> {
        let (table, views) =
            Analysis::of(files, Views { calls: Some(Calls::default()), ..Views::default() })?;
        let mut calls = views.calls.unwrap_or_default();
        let (summary, mut places) = (table.summary(), places(&table));
        for Selection { rule, filter, dropped, .. } in &summary.selections {
            let file = files[0].display();
            let Rule::Every(every) = rule else {
                bail!("{file} holds only the time round slow calls: record all, or a sample")
            };
            ensure!(*dropped == 0, "{file} lacks {dropped} events, since the disk was slow");
            self.samplings.insert(format!("every:{every}:{filter}"));
        }
        self.samplings.extend(summary.selections.is_empty().then(|| "all calls".to_owned()));
        let pushed = summary.rows.iter().filter(|row| row.kind == Kind::PushPop);
        let run_time = nanoseconds(pushed.map(|row| row.self_time).sum());
        for row in &summary.rows {
            let key = row.key();
            let sample = table.find(&key).map(|id| calls.take(id)).unwrap_or_default();
            let figures = figures(row, &sample);
            let usual =
                figures.get(&Measure::UsualTotal).map_or(nanoseconds(row.total), |f| f.value);
            let place = places.remove(&key).unwrap_or_default();
            let series = self.rows.entry(key).or_default();
            let own_share = nanoseconds(row.self_time) / nanoseconds(row.total).max(1.0);
            series.own_times.push(usual * own_share);
            series.runs.push(figures);
            series.run_times.push(run_time);
            series.open_age = series.open_age.max(nanoseconds(row.open_age));
            series.longest = series.longest.max(nanoseconds(row.max.max(row.open_age)));
            series.first_call = sample.calls.first().map_or(0, |(begin, _)| *begin);
            series.place = place;
        }
        let outermost = table.tree().branches.into_iter().filter(|branch| branch.depth == 0);
        let launches = outermost.filter_map(|branch| Some(branch.work?.launches)).sum();
        let Gpus { dropped, unfinished, untimed, missing, mut stop_causes, .. } = summary.gpus;
        let lost = [dropped, unfinished, untimed, missing].into_iter().fold(0, u64::saturating_add);
        self.runs.push(Run { launches, lost, stop_cause: stop_causes.pop() });
        Ok(())
    }
}

fn places(table: &Table) -> HashMap<Key, Place> {
    let (tree, mut path) = (table.tree(), Vec::new());
    let (mut best, mut are_parents) = (HashMap::new(), vec![false; tree.keys.len()]);
    for branch in &tree.branches {
        path.truncate(branch.depth);
        let parent = path.last().copied();
        parent.into_iter().for_each(|parent: usize| are_parents[parent] = true);
        // An outer call outlasts those nested in it, so recursion leaves a row its true parent.
        let place = best.entry(branch.row).or_insert((branch.total, parent, branch.depth));
        if branch.total > place.0 {
            *place = (branch.total, parent, branch.depth);
        }
        path.push(branch.row);
    }
    let place = |(row, (_, parent, depth)): (usize, (_, Option<usize>, _))| {
        let parent = parent.map(|parent| tree.keys[parent].clone());
        (tree.keys[row].clone(), Place { parent, depth, has_children: are_parents[row] })
    };
    best.into_iter().map(place).collect()
}

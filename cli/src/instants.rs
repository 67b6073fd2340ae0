//! Counters and marks, by name.

use crate::event::Event;
use gpu_range_trace::layout::{Column, LABEL_COLUMNS, cut_apart, write_table};
use serde_json::{Value, json};
use std::{cmp::Reverse, collections::HashMap, fmt};

/// A formatted label may make a name for each event.
const NAME_LIMIT: usize = 1024;
const OTHER_NAMES: &str = "(other labels)";
const MARKS_SHOWN: usize = 10;

#[derive(Clone, Copy, Default)]
struct Tally {
    count: u64,
    min: f64,
    max: f64,
    sum: f64,
    /// With its time on the wall clock.
    last: (u64, f64),
}

#[derive(Default)]
struct Tallies {
    /// Each with its category.
    by_name: HashMap<String, Vec<(String, Tally)>>,
    names: usize,
}

#[derive(Default)]
pub struct Instants {
    counters: Tallies,
    marks: Tallies,
}

impl Tallies {
    fn add(&mut self, (mut name, mut category): (&str, &str), time: u64, value: f64) {
        if let Some(tally) = self.find(name, category) {
            return tally.add(time, value);
        }
        if self.names >= NAME_LIMIT {
            (name, category) = (OTHER_NAMES, "");
        }
        if self.find(name, category).is_none() {
            self.by_name.entry(name.into()).or_default().push((category.into(), Tally::default()));
            self.names += 1;
        }
        self.find(name, category).into_iter().for_each(|tally| tally.add(time, value));
    }

    fn find(&mut self, name: &str, category: &str) -> Option<&mut Tally> {
        self.by_name
            .get_mut(name)?
            .iter_mut()
            .find(|(known, _)| known == category)
            .map(|(_, tally)| tally)
    }

    /// The most frequent first.
    fn list(&self) -> Vec<(&str, &str, Tally)> {
        let each = self.by_name.iter().flat_map(|(name, all)| {
            all.iter().map(move |(category, tally)| (&**name, &**category, *tally))
        });
        let mut list: Vec<_> = each.collect();
        list.sort_by_key(|(name, category, tally)| (Reverse(tally.count), *name, *category));
        list
    }

    fn write(&self, out: &mut String, columns: &[Column<Tally>], most: usize) -> fmt::Result {
        let list = self.list();
        if list.is_empty() {
            return Ok(());
        }
        let (shown, tallies): (Vec<_>, Vec<_>) = list
            .iter()
            .take(most)
            .map(|(name, category, tally)| {
                let is_shared = self.by_name[*name].len() > 1 && !category.is_empty();
                (if is_shared { format!("{name} ({category})") } else { name.to_string() }, *tally)
            })
            .unzip();
        out.push('\n');
        write_table(
            out,
            columns,
            &tallies,
            cut_apart(LABEL_COLUMNS, shown.iter().map(String::as_str)),
        )?;
        out.extend(
            (list.len() > most)
                .then(|| format!("… and {} more, which `--json` lists.\n", list.len() - most)),
        );
        Ok(())
    }
}

impl Tally {
    fn add(&mut self, time: u64, value: f64) {
        let (min, max) = if self.count == 0 {
            (value, value)
        } else {
            (self.min.min(value), self.max.max(value))
        };
        let last = if time >= self.last.0 { (time, value) } else { self.last };
        *self = Self { count: self.count + 1, min, max, sum: self.sum + value, last };
    }

    fn mean(&self) -> f64 {
        self.sum / self.count as f64
    }
}

/// A whole number stays whole, and any other has four digits.
fn number(value: f64) -> Option<String> {
    let rounded: f64 =
        if value.fract() == 0.0 { value } else { format!("{value:.3e}").parse().ok()? };
    Some(if (1e-4..1e15).contains(&rounded.abs()) || rounded == 0.0 {
        rounded.to_string()
    } else {
        format!("{rounded:.3e}")
    })
}

impl Instants {
    pub fn add(&mut self, event: &Event, origin: u64) {
        let (names, time) = ((&*event.name, &*event.cat), origin.saturating_add(event.ts.0));
        if event.ph != 'C' {
            self.marks.add(names, time, 0.0);
        } else if let Some(value) = event.fields().get("value").and_then(|value| value.parse().ok())
        {
            self.counters.add(names, time, value);
        }
    }

    pub fn write(&self, out: &mut String) -> fmt::Result {
        const COUNTERS: &[Column<Tally>] = &[
            ("samples", |tally| Some(tally.count.to_string())),
            ("min", |tally| number(tally.min)),
            ("mean", |tally| number(tally.mean())),
            ("max", |tally| number(tally.max)),
            ("last", |tally| number(tally.last.1)),
        ];
        self.counters.write(out, COUNTERS, usize::MAX)?;
        self.marks.write(out, &[("marks", |tally| Some(tally.count.to_string()))], MARKS_SHOWN)
    }

    pub fn add_to(&self, report: &mut Value) {
        let counter = |(label, category, tally): (&str, &str, Tally)| {
            let Tally { count, min, max, last: (_, last), .. } = tally;
            json!({ "label": label, "cat": category, "samples": count, "min": min, "mean": tally.mean(), "max": max, "last": last })
        };
        let mark = |(label, category, tally): (&str, &str, Tally)| json!({ "label": label, "cat": category, "count": tally.count });
        report["counters"] = self.counters.list().into_iter().map(counter).collect();
        report["marks"] = self.marks.list().into_iter().map(mark).collect();
    }
}

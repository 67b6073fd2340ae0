//! The arguments of the recorder's metadata events.

use anyhow::{Context, Result};
use gpu_range_trace::{Figure, GpuUsage, Rule, Selection};
use serde::Deserialize;
use std::{collections::BTreeMap, time::Duration};

#[derive(Deserialize)]
pub struct RowDefinition {
    pub id: usize,
    pub label: String,
    pub kind: String,
    pub domain: Option<String>,
    pub function: Option<String>,
}

#[derive(Deserialize)]
pub struct NodeDefinition {
    pub id: usize,
    pub parent: usize,
    pub row: usize,
}

#[derive(Deserialize)]
pub struct NumberedName {
    pub id: usize,
    pub name: String,
}

#[derive(Deserialize)]
pub struct Amounts {
    pub node: usize,
    pub flops: f64,
    pub bytes: f64,
}

#[derive(Deserialize)]
#[serde(from = "BTreeMap<String, u64>")]
pub struct Usage(pub GpuUsage);

impl From<BTreeMap<String, u64>> for Usage {
    fn from(numbers: BTreeMap<String, u64>) -> Self {
        let mut usage = GpuUsage::default();
        for (figure, name) in Figure::ALL {
            usage[*figure] = numbers.get(*name).copied().unwrap_or(0);
        }
        Self(usage)
    }
}

#[derive(Deserialize)]
pub struct Lost {
    pub dropped: u64,
    pub unfinished: u64,
    #[serde(default)]
    pub untimed: u64,
    #[serde(default)]
    pub missing: i64,
    pub cause: Option<String>,
}

#[derive(Deserialize)]
pub struct Picked {
    pub filter: String,
    pub every: Option<u64>,
    pub slow_ns: Option<u64>,
    pub calls: u64,
    pub picked: u64,
    pub written: u64,
    pub incomplete: u64,
    pub dropped: u64,
}

impl Picked {
    pub fn into_selection(self) -> Result<Selection> {
        let rule =
            self.every.map(Rule::Every).or(self.slow_ns.map(Duration::from_nanos).map(Rule::Slow));
        let mut selection = Selection::new(rule.context("the selection has no rule")?, self.filter);
        (selection.calls, selection.picked, selection.written) =
            (self.calls, self.picked, self.written);
        (selection.incomplete, selection.dropped, selection.is_of_trace) =
            (self.incomplete, self.dropped, true);
        Ok(selection)
    }
}

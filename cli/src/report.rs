//! `gpu-range report`.

use crate::{
    analysis::Analysis,
    slowest::{self, Single, Slowest},
};
use anyhow::Result;
use gpu_range_trace::{Branch, Key, Row, Table};
use serde_json::{Value, json};
use std::{fmt::Write, path::PathBuf, time::Duration};

#[derive(clap::Args)]
pub struct Options {
    #[arg(required = true, value_name = "TRACE")]
    traces: Vec<PathBuf>,
    /// Show each range under those that it was nested in
    #[arg(long)]
    tree: bool,
    /// Show the N longest ranges, with their correlation ids
    #[arg(long, value_name = "N")]
    slowest: Option<std::num::NonZeroUsize>,
    /// Pick the slowest from the rows with this label alone
    #[arg(long, requires = "slowest")]
    label: Option<String>,
    /// Print JSON, with times in nanoseconds
    #[arg(long)]
    json: bool,
}

pub fn run(options: &Options) -> Result<String> {
    let wanted = Slowest::new(options.slowest.map_or(0, Into::into), options.label.as_deref());
    let (table, slowest) = Analysis::of(&options.traces, wanted)?;
    if options.json {
        return Ok(format!("{:#}\n", to_json(options, &table, &slowest)));
    }
    let mut text = String::new();
    if options.tree {
        write!(text, "{}{}", table.tree(), if options.slowest.is_some() { "\n" } else { "" })?;
    }
    match (options.slowest, &options.label) {
        (Some(_), Some(label)) if slowest.is_empty() => {
            anyhow::bail!("no row has the label `{label}`; `gpu-range report` lists them")
        }
        (Some(_), _) => slowest::write(&mut text, &slowest)?,
        (None, _) if options.tree => {}
        (None, _) => write!(text, "{}", table.summary(PathBuf::new()))?,
    }
    Ok(text)
}

fn nanoseconds(time: Duration) -> u64 {
    time.as_nanos() as u64
}

fn with_key(key: &Key, mut object: Value) -> Value {
    (object["label"], object["domain"]) = (json!(key.label), json!(key.domain));
    (object["kind"], object["function"]) = (json!(key.kind.name()), json!(key.function));
    object
}

fn to_json(options: &Options, table: &Table, slowest: &[Single]) -> Value {
    let row = |row: &Row| {
        let numbers = json!({
            "calls": row.calls,
            "total_ns": nanoseconds(row.total),
            "self_ns": nanoseconds(row.self_time),
            "mean_ns": nanoseconds(row.mean),
            "p50_ns": nanoseconds(row.p50),
            "p99_ns": nanoseconds(row.p99),
            "max_ns": nanoseconds(row.max),
            "gpu_ns": row.gpu.map(nanoseconds),
        });
        with_key(&row.key(), numbers)
    };
    let branch = |branch: &Branch| {
        let numbers = json!({
            "depth": branch.depth,
            "calls": branch.calls,
            "total_ns": nanoseconds(branch.total),
            "self_ns": nanoseconds(branch.self_time),
        });
        with_key(table.key(branch.row), numbers)
    };
    let single = |range: &Single| {
        let numbers = json!({
            "name": range.name,
            "time_ns": range.length,
            "start_ns": range.begin,
            "pid": range.process,
            "tid": range.thread,
            "correlation": range.correlation,
        });
        with_key(table.key(range.row), numbers)
    };
    let mut report = json!({});
    report["rows"] = table.summary(PathBuf::new()).rows.iter().map(row).collect();
    if options.tree {
        report["tree"] = table.tree().branches.iter().map(branch).collect();
    }
    if options.slowest.is_some() {
        report["slowest"] = slowest.iter().map(single).collect();
    }
    report
}

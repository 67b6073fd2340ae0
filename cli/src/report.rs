//! `gpu-range report`.

use crate::{
    analysis::Analysis,
    kernels::{self, Kernels, Line},
    slowest::{self, Single, Slowest},
};
use anyhow::Result;
use gpu_range_core::sys::terminal::notice;
use gpu_range_trace::{Branch, Device, GpuWork, Key, Row, Rule, Selection, Table};
use serde_json::{Value, json};
use std::{fmt::Write, path::PathBuf, time::Duration};

/// How many ranges of one id are listed.
const LISTED: usize = 10_000;

#[derive(clap::Args)]
pub struct Options {
    /// Files, folders, or - for standard input
    #[arg(required = true, value_name = "TRACE")]
    traces: Vec<PathBuf>,
    /// Show each range under those that it was nested in
    #[arg(long)]
    tree: bool,
    /// Show the GPU's kernels, copies and sets, under the ranges that launched them
    #[arg(long)]
    kernels: bool,
    /// Show the N longest ranges, with their correlation ids
    #[arg(long, value_name = "N")]
    slowest: Option<std::num::NonZeroUsize>,
    /// Pick the slowest from the rows with this label alone
    #[arg(long, requires = "slowest")]
    label: Option<String>,
    /// Show the ranges with this correlation id in order, or with --slowest the longest of them
    #[arg(long, value_name = "ID")]
    correlation: Option<u64>,
    /// Print JSON, with times in nanoseconds
    #[arg(long)]
    json: bool,
}

pub fn run(options: &Options) -> Result<String> {
    let count = options.slowest.map(usize::from).or(options.correlation.and(Some(LISTED)));
    let wanted = Slowest::new(count.unwrap_or(0), options.label.as_deref(), options.correlation);
    let (table, mut slowest, kernels) = Analysis::of(&options.traces, wanted)?;
    if options.slowest.is_none() {
        slowest.sort_by_key(|range| (range.process, range.begin));
        if slowest.len() == LISTED {
            notice(format_args!(
                "only the {LISTED} longest ranges are listed; --slowest N sets the number"
            ));
        }
    }
    if options.json {
        return Ok(format!("{:#}\n", to_json(options, &table, &slowest, &kernels)));
    }
    let (mut text, summary) = (String::new(), table.summary());
    let gap = |text: &mut String| text.extend((!text.is_empty()).then_some('\n'));
    if options.tree {
        write!(text, "{}", table.tree())?;
        summary.write_notes(&mut text)?;
    }
    if options.kernels {
        gap(&mut text);
        kernels::write(&mut text, &kernels.lines(&table))?;
    }
    count.into_iter().for_each(|_| gap(&mut text));
    if let Some(id) = options.correlation.filter(|_| slowest.is_empty()) {
        anyhow::bail!("no such range has the correlation id {id}; `--slowest N` shows ids")
    }
    match (count, &options.label) {
        (Some(_), Some(label)) if slowest.is_empty() => {
            anyhow::bail!("no row has the label `{label}`; `gpu-range report` lists them")
        }
        (Some(_), _) => {
            slowest::write(&mut text, &slowest)?;
            summary.write_wait(&mut text)?;
        }
        (None, _) if options.tree || options.kernels => {}
        (None, _) => write!(text, "{summary}")?,
    }
    if !options.tree && (options.kernels || count.is_some()) {
        summary.write_selections(&mut text)?;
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

fn with_work(work: Option<GpuWork>, mut object: Value) -> Value {
    if let Some(work) = work {
        object["gpu_total_ns"] = json!(nanoseconds(work.total));
        object["gpu_self_ns"] = json!(nanoseconds(work.self_time));
        object["launches"] = json!(work.launches);
        object["tflops_per_s"] = json!(work.teraflops_per_second());
        object["gb_per_s"] = json!(work.gigabytes_per_second());
    }
    object
}

fn kernel_to_json(Line { name, path, sums }: &Line) -> Value {
    json!({
        "name": name,
        "path": path,
        "launches": sums.launches,
        "gpu_total_ns": sums.total,
        "max_ns": sums.max,
        "bytes": sums.bytes,
    })
}

fn device_to_json(device: &Device) -> Value {
    json!({
        "name": device.name,
        "busy_ns": nanoseconds(device.busy),
        "span_ns": nanoseconds(device.span),
        "busy_share": device.busy_share(),
    })
}

fn selection_to_json(selection: &Selection) -> Value {
    let Selection { rule, filter, calls, picked, written, incomplete, dropped, .. } = selection;
    let mut object = json!({
        "filter": filter,
        "calls": calls,
        "picked": picked,
        "written": written,
        "incomplete": incomplete,
        "dropped": dropped,
    });
    match *rule {
        Rule::Every(every) => object["every"] = json!(every),
        Rule::Slow(limit) => object["slow_ns"] = json!(nanoseconds(limit)),
    }
    object
}

fn to_json(options: &Options, table: &Table, slowest: &[Single], kernels: &Kernels) -> Value {
    let row = |row: &Row| {
        let numbers = json!({
            "calls": row.calls,
            "total_ns": nanoseconds(row.total),
            "self_ns": nanoseconds(row.self_time),
            "unseen_ns": nanoseconds(row.unseen),
            "open": row.open,
            "open_ns": nanoseconds(row.open_age),
            "mean_ns": nanoseconds(row.mean),
            "p50_ns": nanoseconds(row.p50),
            "p99_ns": nanoseconds(row.p99),
            "max_ns": nanoseconds(row.max),
            "gpu_ns": row.gpu.map(nanoseconds),
        });
        with_key(&row.key(), with_work(row.work, numbers))
    };
    let branch = |branch: &Branch| {
        let numbers = json!({
            "depth": branch.depth,
            "calls": branch.calls,
            "total_ns": nanoseconds(branch.total),
            "self_ns": nanoseconds(branch.self_time),
            "unseen_ns": nanoseconds(branch.unseen),
            "open": branch.open,
            "open_ns": nanoseconds(branch.open_age),
        });
        with_key(table.key(branch.row), with_work(branch.work, numbers))
    };
    let single = |range: &Single| {
        let numbers = json!({
            "name": range.name,
            "time_ns": range.length,
            "start_ns": range.begin,
            "pid": range.process,
            "tid": range.thread,
            "correlation": range.correlation,
            "open": range.is_open,
        });
        with_key(table.key(range.row), numbers)
    };
    let summary = table.summary();
    let mut report = json!({ "recorder_wait_ns": nanoseconds(summary.recorder_wait) });
    report["rows"] = summary.rows.iter().map(row).collect();
    report["selections"] = summary.selections.iter().map(selection_to_json).collect();
    let gpus = table.work.gpus();
    report["devices"] = gpus.devices.iter().map(device_to_json).collect();
    (report["gpu_dropped"], report["gpu_unfinished"]) =
        (json!(gpus.dropped), json!(gpus.unfinished));
    (report["gpu_untimed"], report["gpu_missing"]) = (json!(gpus.untimed), json!(gpus.missing));
    report["gpu_stop_causes"] = json!(gpus.stop_causes);
    if options.kernels {
        report["kernels"] = kernels.lines(table).iter().map(kernel_to_json).collect();
    }
    if options.tree {
        report["tree"] = table.tree().branches.iter().map(branch).collect();
    }
    if options.slowest.is_some() || options.correlation.is_some() {
        report["slowest"] = slowest.iter().map(single).collect();
    }
    report
}

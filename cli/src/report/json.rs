//! `--json`.

use super::answers::Answers;
use crate::{
    explain::{self, Call, Explanation},
    fields::Fields,
    kernels::Line,
    slowest::Single,
};
use gpu_range_trace::{Branch, Device, Finding, GpuUsage, GpuWork, Key, Row, Rule, Selection};
use serde_json::{Value, json};
use std::time::Duration;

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

fn with_usage(usage: Option<&GpuUsage>, mut object: Value) -> Value {
    if let Some(usage) = usage {
        object["gpu_idle_ns"] = json!(nanoseconds(usage.gpu_idle()));
        object["waiting_ns"] = json!(nanoseconds(usage.waiting()));
        object["allocating_ns"] = json!(nanoseconds(usage.allocating()));
        object["loading_ns"] = json!(nanoseconds(usage.loading()));
        object["gpu_allocated_bytes"] = json!(usage.allocated_bytes());
        object["gpu_peak_bytes"] = json!(usage.peak_bytes());
    }
    object
}

fn finding_to_json(finding: &Finding) -> Value {
    with_key(&finding.row.key(), json!({ "cause": finding.cause, "text": finding.to_string() }))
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

pub fn to_json(answers: &Answers, with_tree: bool) -> Value {
    let Answers { table, summary, .. } = answers;
    // Where usage was not recorded, a zero would be a wrong figure.
    let is_recorded = |row: &Row| row.usage != GpuUsage::default();
    let has_usage = match &answers.parts {
        Some((_, parts)) => parts.iter().any(|(row, _)| is_recorded(row)),
        None => summary.rows.iter().any(is_recorded),
    };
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
        with_key(
            &row.key(),
            with_usage(has_usage.then_some(&row.usage), with_work(row.work, numbers)),
        )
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
        with_key(
            table.key(branch.row),
            with_usage(has_usage.then_some(&branch.usage), with_work(branch.work, numbers)),
        )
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
            "rank": range.rank,
            "fields": Fields(&range.fields).to_json(),
        });
        with_key(table.key(range.row), numbers)
    };
    let mut report = json!({ "recorder_wait_ns": nanoseconds(summary.recorder_wait) });
    let part = |(part, by): &(Row, Option<String>)| {
        let mut part = row(part);
        part["by"] = json!(by);
        part
    };
    report["rows"] = match &answers.parts {
        Some((_, parts)) => parts.iter().map(part).collect(),
        None => summary.rows.iter().map(row).collect(),
    };
    answers.straggler.iter().for_each(|straggler| report["straggler"] = straggler.to_json());
    report["findings"] = summary.findings().iter().map(finding_to_json).collect();
    answers.instants.add_to(&mut report);
    report["crossing"] = json!(answers.slice.crossing);
    report["cuts_usage"] = json!(answers.slice.cuts_usage);
    report["selections"] = summary.selections.iter().map(selection_to_json).collect();
    let gpus = table.work.gpus();
    report["devices"] = gpus.devices.iter().map(device_to_json).collect();
    (report["gpu_dropped"], report["gpu_unfinished"]) =
        (json!(gpus.dropped), json!(gpus.unfinished));
    (report["gpu_untimed"], report["gpu_missing"]) = (json!(gpus.untimed), json!(gpus.missing));
    report["gpu_stop_causes"] = json!(gpus.stop_causes);
    if let Some(kernels) = &answers.kernels {
        report["kernels"] = kernels.lines(table).iter().map(kernel_to_json).collect();
    }
    if with_tree {
        report["tree"] = table.tree().branches.iter().map(branch).collect();
    }
    if let Some(slowest) = &answers.slowest {
        report["slowest"] = slowest.iter().map(single).collect();
    }
    if let Some(Explanation { slowest, typical, lines }) = &answers.explanation {
        let line = |explain::Line { row, slowest, typical }: &explain::Line| {
            let numbers = json!({ "time_ns": slowest.time, "typical_ns": typical.time, "calls": slowest.calls, "typical_calls": typical.calls });
            with_key(table.key(*row), numbers)
        };
        let call = |call: &Call| json!({ "time_ns": call.length, "start_ns": call.begin, "open": call.is_open, "rank": call.rank, "fields": Fields(&call.fields).to_json() });
        report["explain"] = lines.iter().map(line).collect();
        (report["slowest_call"], report["typical_call"]) =
            (call(slowest), json!(typical.as_ref().map(call)));
    }
    report
}

//! The columns that the feature `cupti` adds, and which of a table's fit a terminal then.

use crate::{
    layout::{self, Column, rate, size, time, width_of},
    usage::GpuUsage,
    work::GpuWork,
};
use std::{fmt, time::Duration};

const LINE_COLUMNS: usize = 120;
/// The first few are shown however long a label is.
const ALWAYS_SHOWN: usize = 4;
const BY_IMPORTANCE: [&str; 22] = [
    "calls",
    "total",
    "GPU total",
    "GPU idle",
    "self",
    "waiting",
    "open",
    "open for",
    "unseen",
    "GPU",
    "TFLOP/s",
    "GB/s",
    "launches",
    "max",
    "p50",
    "GPU peak",
    "allocating",
    "loading",
    "GPU self",
    "p99",
    "mean",
    "allocated",
];

/// What has a line in a table, and may have used a GPU.
pub(crate) trait UsesGpu {
    fn work(&self) -> Option<GpuWork>;
    fn usage(&self) -> &GpuUsage;
}

fn any_time(value: Duration) -> Option<String> {
    time(value).filter(|_| !value.is_zero())
}

fn any_size(bytes: u64) -> Option<String> {
    (bytes != 0).then(|| size(bytes))
}

fn columns<T: UsesGpu>() -> [Column<T>; 11] {
    [
        ("GPU total", |item| time(item.work()?.total)),
        ("GPU self", |item| time(item.work()?.self_time)),
        ("launches", |item| Some(item.work()?.launches.to_string())),
        ("TFLOP/s", |item| item.work()?.teraflops_per_second().map(rate)),
        ("GB/s", |item| item.work()?.gigabytes_per_second().map(rate)),
        ("GPU idle", |item| any_time(item.usage().gpu_idle())),
        ("waiting", |item| any_time(item.usage().waiting())),
        ("allocating", |item| any_time(item.usage().allocating())),
        ("loading", |item| any_time(item.usage().loading())),
        ("allocated", |item| any_size(item.usage().allocated_bytes())),
        ("GPU peak", |item| any_size(item.usage().peak_bytes())),
    ]
}

/// Writes the host's columns and the GPU's: all if it `is_wide`, and else those that fit.
pub(crate) fn write_table<T: UsesGpu>(
    out: &mut dyn fmt::Write,
    host_columns: &[Column<T>],
    items: &[T],
    titles: impl IntoIterator<Item = String>,
    is_wide: bool,
) -> fmt::Result {
    let (mut shown, titles) = ([host_columns, &columns()].concat(), Vec::from_iter(titles));
    if is_wide || columns().iter().all(|column| width_of(column, items).is_none()) {
        return layout::write_table(out, &shown, items, titles);
    }
    let mut used = 1 + titles.iter().map(|title| title.chars().count()).fold(0, usize::max);
    let mut hidden = 0;
    for (rank, heading) in BY_IMPORTANCE.into_iter().enumerate() {
        let column = shown.iter().find(|column| column.0 == heading);
        let Some(width) = column.and_then(|column| width_of(column, items)) else { continue };
        used += 1 + width;
        if rank >= ALWAYS_SHOWN && used > LINE_COLUMNS {
            shown.retain(|column| column.0 != heading);
            hidden += 1;
        }
    }
    layout::write_table(out, &shown, items, titles)?;
    match hidden {
        0 => Ok(()),
        1 => writeln!(out, "`gpu-range report --wide` prints one more column."),
        _ => writeln!(out, "`gpu-range report --wide` prints {hidden} more columns."),
    }
}

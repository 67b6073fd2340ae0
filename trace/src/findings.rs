//! What a table says of why the program is slow, in words.

use crate::{
    format,
    layout::size,
    row::Row,
    selection::Rule,
    summary::Summary,
    usage::{Figure, GpuUsage},
};
use std::{cmp::Reverse, fmt, time::Duration};

const MOST_FINDINGS: usize = 3;
/// Less time than this is never worth a line.
const NOTABLE_TIME: Duration = Duration::from_millis(5);
/// The share of its span from which a GPU counts as idle.
const IDLE_SHARE: f64 = 0.15;
/// The share of the idle time from which a cause is named.
const CAUSE_SHARE: f64 = 0.2;
/// A spike is this many times what is live at the mean launch, and this much more.
const SPIKE_RATIO: f64 = 1.5;
const SPIKE_BYTES: u64 = 64 << 20;
/// Among fewer calls, one is easily most of the time.
const FEWEST_CALLS: u64 = 4;
/// A call matters from this share of the largest total on.
const CALL_SHARE: f64 = 0.1;

/// A line under the table, which says why the program is slow. It displays as that line.
///
/// ```
/// let recorder = gpu_range::recorder::Recorder::in_memory()?;
/// let summary = recorder.snapshot();
/// for finding in summary.findings() {
///     println!("{}: {finding}", finding.row.label);
/// }
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Finding<'a> {
    /// `idle`, `waiting`, `allocating`, `loading`, `short_kernels`, `memory` or `one_call`.
    pub cause: &'static str,
    /// The row that it names.
    pub row: &'a Row,
    text: String,
}

impl fmt::Display for Finding<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

struct Evidence<'a> {
    summary: &'a Summary,
    titles: Vec<String>,
    /// Of all rows together.
    all: GpuUsage,
}

impl Summary {
    /// Up to three reasons why the program is slow, as they stand under the table.
    pub fn findings(&self) -> Vec<Finding<'_>> {
        let mut all = GpuUsage::default();
        self.rows.iter().for_each(|row| all.add(&row.usage));
        let evidence = Evidence { summary: self, titles: self.titles(), all };
        let mut findings = evidence.idleness();
        let lesser_causes = findings.split_off(findings.len().min(2));
        findings.extend(evidence.memory_spike().into_iter().chain(evidence.one_call()));
        findings.into_iter().chain(lesser_causes).take(MOST_FINDINGS).collect()
    }
}

impl<'a> Evidence<'a> {
    /// The row that scores highest, and its title.
    fn top<K: Ord>(&self, score: impl Fn(&Row) -> Option<K>) -> Option<(&'a Row, &str)> {
        let scored = self.summary.rows.iter().zip(&self.titles);
        let scored = scored.filter_map(|(row, title)| Some((score(row)?, row, title)));
        scored.max_by(|a, b| a.0.cmp(&b.0)).map(|(_, row, title)| (row, &**title))
    }

    fn top_in(&self, figure: Figure) -> Option<(&'a Row, &str)> {
        self.top(|row| Some(row.usage[figure]).filter(|value| *value != 0))
    }

    /// Where the idle time passed, and then its causes.
    fn idleness(&self) -> Vec<Finding<'a>> {
        let gpus = &self.summary.gpus;
        let (idle, span) = (gpus.idle(), gpus.devices.iter().map(|device| device.span).sum());
        // Work that has no record looks like a gap.
        let is_known = gpus.dropped + gpus.untimed == 0;
        let is_idle = is_known && idle > NOTABLE_TIME && idle.div_duration_f64(span) > IDLE_SHARE;
        let Some((row, title)) = self.top_in(Figure::Idle).filter(|_| is_idle) else {
            return Vec::new();
        };
        let (usage, half) = (&row.usage, row.usage.gpu_idle() / 2);
        let is_between_kernels = usage.time(Figure::IdleFromShortKernels) > half;
        let manner = if is_between_kernels {
            format!(", between short kernels ({})", short_kernels(usage))
        } else if usage.waiting() + usage.allocating() + usage.loading() < half
            && row.label != format::WAIT
        {
            ", in host code".into()
        } else {
            String::new()
        };
        let text = format!(
            "{} idle for {:.0}% of the run; {:.0}% of that passed in `{title}`{manner}.",
            if gpus.devices.len() == 1 { "The GPU was" } else { "The GPUs were" },
            100.0 * idle.div_duration_f64(span),
            100.0 * usage.gpu_idle().min(idle).div_duration_f64(idle),
        );
        use Figure::{IdleFromAllocating, IdleFromLoading, IdleFromShortKernels, IdleFromWaiting};
        let mut causes = vec![IdleFromWaiting, IdleFromAllocating, IdleFromLoading];
        causes.extend((!is_between_kernels).then_some(IdleFromShortKernels));
        causes.retain(|cause| self.all.time(*cause) > idle.mul_f64(CAUSE_SHARE));
        causes.sort_by_key(|cause| Reverse(self.all[*cause]));
        let causes = causes.into_iter().filter_map(|cause| self.cause_of_idleness(cause));
        [Finding { cause: "idle", row, text }].into_iter().chain(causes).collect()
    }

    fn cause_of_idleness(&self, figure: Figure) -> Option<Finding<'a>> {
        let (row @ Row { usage, .. }, title) = self.top_in(figure)?;
        let calls = |count: Figure, time: Duration| match usage[count] {
            1 => format!("once, for {time:.2?}"),
            count => format!("{count} times, for {time:.2?}"),
        };
        let (cause, subject, part) = match figure {
            Figure::IdleFromWaiting => {
                ("waiting", "Waits", format!("waited {}", calls(Figure::Waits, usage.waiting())))
            }
            Figure::IdleFromAllocating => (
                "allocating",
                "CUDA's allocators",
                format!("called them {}", calls(Figure::AllocatorCalls, usage.allocating())),
            ),
            Figure::IdleFromLoading => (
                "loading",
                "Loading and compiling kernels",
                format!("spent {:.2?} on that", usage.loading()),
            ),
            _ => ("short_kernels", "Short kernels", format!("launched {}", short_kernels(usage))),
        };
        let idle = self.all.time(figure);
        let text = format!("{subject} left the GPU idle for {idle:.2?}; `{title}` {part}.");
        Some(Finding { cause, row, text })
    }

    fn memory_spike(&self) -> Option<Finding<'a>> {
        let mean = self.all[Figure::MebibytesAtLaunches].checked_div(self.all[Figure::Launches])?;
        let (usual, peak) = (mean.saturating_mul(1 << 20), self.all[Figure::ReachedBytes]);
        if peak.saturating_sub(usual) < SPIKE_BYTES || (peak as f64) < SPIKE_RATIO * usual as f64 {
            return None;
        }
        // A small allocation on top of a large one has reached the peak too.
        let (row, title) = self.top(|Row { usage, .. }| {
            let excess = usage[Figure::ReachedBytes].saturating_sub(usual);
            Some(excess.min(usage.allocated_bytes()))
        })?;
        let text = format!(
            "Device memory rose to {} in `{title}`; at the average launch it was {}.",
            size(row.usage[Figure::ReachedBytes]),
            size(usual),
        );
        Some(Finding { cause: "memory", row, text })
    }

    fn one_call(&self) -> Option<Finding<'a>> {
        let Summary { rows, selections, gpus, .. } = self.summary;
        if selections
            .iter()
            .any(|picked| picked.is_of_trace && matches!(picked.rule, Rule::Slow(_)))
        {
            return None;
        }
        let spans = gpus.devices.iter().map(|device| device.span);
        let run = rows.iter().map(|row| row.total).chain(spans).max()?;
        let share = |row: &Row| row.max.as_nanos() as f64 / row.lengths.sum as f64;
        // A call that waits for a queue to empty takes as long as the work before it.
        let stands_out = |row: &Row| {
            row.calls >= FEWEST_CALLS
                && share(row) > 0.5
                && row.max > NOTABLE_TIME.max(run.mul_f64(CALL_SHARE))
                && row.usage.waiting() < row.max / 2
        };
        // The ranges round a slow call are slow too, so this looks for the innermost.
        let longest = rows.iter().filter(|row| stands_out(row)).map(|row| row.max).max()?;
        let (row, title) =
            self.top(|row| (stands_out(row) && row.max > longest / 2).then_some(Reverse(row.max)))?;
        let text = format!(
            "One call of `{title}` took {:.2?}, {:.0}% of the time of all {}; the median is {:.2?}.",
            row.max,
            100.0 * share(row).min(1.0),
            row.calls,
            row.p50,
        );
        Some(Finding { cause: "one_call", row, text })
    }
}

fn short_kernels(usage: &GpuUsage) -> String {
    let count = usage[Figure::ShortKernels];
    format!(
        "{count} of {:.2?}",
        Duration::from_nanos(usage[Figure::ShortKernelTime] / count.max(1))
    )
}

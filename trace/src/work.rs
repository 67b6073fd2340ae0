//! What the GPUs did for each range, and in all.

use crate::{
    busy::Busy,
    layout::shortened,
    usage::{Figure, GpuUsage},
};
use gpu_range_core::sys::terminal::Printable;
use std::{fmt, time::Duration};

/// Many processes rarely have more different causes.
const STOP_CAUSE_LIMIT: usize = 8;

/// The kernels, copies and sets that belong to some ranges. It needs the feature `cupti`.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # let recorder = gpu_range::recorder::Recorder::start(folder.path().join("trace.json"))?;
/// for row in recorder.finish()?.rows {
///     if let Some(work) = row.work {
///         println!("{}: {:?} in {} launches", row.label, work.total, work.launches);
///     }
/// }
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct GpuWork {
    /// Their times added up, whether or not they overlap.
    pub total: Duration,
    /// The total, less what belongs to nested ranges too.
    pub self_time: Duration,
    /// How many there were. Each node of a graph counts at each replay.
    pub launches: u64,
    /// How many calls had any. A captured call counts at each replay.
    pub runs: u64,
    /// The sum of the field `flops` over the runs.
    pub flops: f64,
    /// The sum of the field `bytes` over the runs.
    pub bytes: f64,
}

impl GpuWork {
    /// In TFLOP/s, if the ranges have a field `flops`.
    pub fn teraflops_per_second(&self) -> Option<f64> {
        Some(self.per_second(self.flops)? / 1e12)
    }

    /// In GB/s, if the ranges have a field `bytes`.
    pub fn gigabytes_per_second(&self) -> Option<f64> {
        Some(self.per_second(self.bytes)? / 1e9)
    }

    fn per_second(&self, amount: f64) -> Option<f64> {
        Some(amount / self.total.as_secs_f64()).filter(|rate| rate.is_normal())
    }

    pub(crate) fn if_any(self) -> Option<Self> {
        (self.launches != 0).then_some(self)
    }

    pub(crate) fn since(self, earlier: Self) -> Self {
        Self {
            total: self.total.saturating_sub(earlier.total),
            self_time: self.self_time.saturating_sub(earlier.self_time),
            launches: self.launches.saturating_sub(earlier.launches),
            runs: self.runs.saturating_sub(earlier.runs),
            flops: self.flops - earlier.flops,
            bytes: self.bytes - earlier.bytes,
        }
    }

    fn add_launches(&mut self, other: &Self) {
        self.total = self.total.saturating_add(other.total);
        self.launches += other.launches;
    }
}

/// What the GPUs did in all. It displays as a line for each, and one for any loss.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # let recorder = gpu_range::recorder::Recorder::start(folder.path().join("trace.json"))?;
/// assert_eq!(recorder.finish()?.gpus.dropped, 0);
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Gpus {
    /// Those that did any work.
    pub devices: Vec<Device>,
    /// How many records of work CUPTI dropped.
    pub dropped: u64,
    /// How much work has no time, since it had failed or was still running at the end.
    pub unfinished: u64,
    /// How much work CUPTI could not time, as when its buffers on the device are full.
    pub untimed: u64,
    /// How many launches of kernels and graphs have had no record, besides those dropped.
    pub missing: u64,
    /// Why a process's GPU work was not recorded, or stopped being so. More than `missing` may be lost.
    pub stop_causes: Vec<String>,
}

/// One GPU, as one process used it.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # let recorder = gpu_range::recorder::Recorder::start(folder.path().join("trace.json"))?;
/// for device in recorder.finish()?.gpus.devices {
///     println!("{}: {:.0}%", device.name, 100.0 * device.busy_share());
/// }
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Device {
    /// Its ordinal and name.
    pub name: String,
    /// How long any work was running.
    pub busy: Duration,
    /// From its first work to its last, less the time between windows.
    pub span: Duration,
}

impl Device {
    /// From 0 to 1.
    pub fn busy_share(&self) -> f64 {
        self.busy.div_duration_f64(self.span.max(Duration::from_nanos(1)))
    }
}

impl Gpus {
    /// How long the devices had no work, all together.
    pub fn idle(&self) -> Duration {
        self.devices.iter().map(|device| device.span - device.busy).sum()
    }

    pub(crate) fn since(&self, earlier: &Self) -> Self {
        let added = |Device { name, busy, span }: &Device| {
            let old = earlier.devices.iter().find(|old| old.name == *name);
            let (old_busy, old_span) = old.map(|old| (old.busy, old.span)).unwrap_or_default();
            let (busy, span) = (busy.saturating_sub(old_busy), span.saturating_sub(old_span));
            (!span.is_zero()).then(|| Device { name: name.clone(), busy: busy.min(span), span })
        };
        Self {
            devices: self.devices.iter().filter_map(added).collect(),
            dropped: self.dropped.saturating_sub(earlier.dropped),
            unfinished: self.unfinished.saturating_sub(earlier.unfinished),
            untimed: self.untimed.saturating_sub(earlier.untimed),
            // Their records may yet come, so this is no sum.
            missing: self.missing,
            stop_causes: self.stop_causes.clone(),
        }
    }
}

impl fmt::Display for Gpus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for device @ Device { name, busy, span } in &self.devices {
            let (name, percent) = (shortened(name), 100.0 * device.busy_share());
            writeln!(
                f,
                "{name} was {percent:.1}% busy: {busy:.2?} of the {span:.2?} from its first work to its last."
            )?;
        }
        let has_stopped = !self.stop_causes.is_empty();
        let losses = [
            (self.dropped, "that CUPTI dropped"),
            (self.unfinished, "that had failed or were still running"),
            (self.untimed, "that CUPTI could not time, as when its buffers on the GPU are full"),
            (if has_stopped { 0 } else { self.missing }, "that CUPTI had given no record of"),
        ];
        for (count, why) in losses.iter().filter(|(count, _)| *count != 0) {
            writeln!(f, "GPU launches left out: {count} {why}.")?;
        }
        let causes = self.stop_causes.join("; ");
        match self.missing {
            _ if !has_stopped => Ok(()),
            0 => writeln!(f, "GPU work is left out: {}.", Printable(&causes)),
            count => writeln!(f, "GPU launches left out: {count} or more: {}.", Printable(&causes)),
        }
    }
}

/// What has been lost since the last of these. The members are those of [`Gpus`].
#[derive(Default, PartialEq)]
#[allow(missing_docs)]
pub struct Losses {
    pub dropped: u64,
    pub unfinished: u64,
    pub untimed: u64,
    /// It is negative when records have caught up with their launches.
    pub missing: i64,
    pub cause: Option<String>,
}

impl Losses {
    /// Adds what was lost after these.
    pub fn add(&mut self, later: &Self) {
        self.dropped += later.dropped;
        self.unfinished += later.unfinished;
        self.untimed += later.untimed;
        self.missing += later.missing;
        self.cause = later.cause.clone().or(self.cause.take());
    }
}

/// One kernel, copy or set.
#[derive(Clone, Copy)]
pub struct Piece {
    /// The node of its innermost range.
    pub node: usize,
    /// Of how many of its ranges, from the innermost outwards, it is the first work.
    pub first_of: usize,
    /// As [`WorkTally::device`] numbered it.
    pub device: usize,
    /// Rises across any time in which work was not recorded. `None` if the work round it may
    /// have been left out, so that it says nothing of how busy the device was.
    pub window: Option<u64>,
    /// In nanoseconds.
    pub begin: u64,
    /// In nanoseconds.
    pub length: u64,
}

/// The sums of a recording's GPU work.
#[derive(Default)]
pub struct WorkTally {
    /// By node, without what belongs to nested ranges.
    own: Vec<GpuWork>,
    /// The same.
    usage: Vec<GpuUsage>,
    devices: Vec<(String, Busy)>,
    /// Without its devices.
    lost: Gpus,
}

impl WorkTally {
    /// Names the device that has this number, or else adds one. Gives its number.
    pub fn device(&mut self, known: Option<usize>, name: String) -> usize {
        let number = known.unwrap_or_else(|| {
            self.devices.push(Default::default());
            self.devices.len() - 1
        });
        self.devices[number].0 = name;
        number
    }

    /// Counts the fields of one run of a node's range.
    pub fn add_amounts(&mut self, node: usize, [flops, bytes]: [f64; 2]) {
        let own = self.own(node);
        (own.flops, own.bytes) = (own.flops + flops, own.bytes + bytes);
    }

    /// Counts what passed while a node's range was the innermost.
    pub fn add_usage(&mut self, node: usize, usage: &GpuUsage) {
        self.usage.resize(self.usage.len().max(node + 1), GpuUsage::default());
        self.usage[node].add(usage);
    }

    /// Counts work that has no record, or no time.
    pub fn add_losses(&mut self, losses: Losses) {
        let Gpus { dropped, unfinished, untimed, missing, stop_causes, .. } = &mut self.lost;
        *dropped = dropped.saturating_add(losses.dropped);
        *unfinished = unfinished.saturating_add(losses.unfinished);
        *untimed = untimed.saturating_add(losses.untimed);
        *missing = missing.saturating_add_signed(losses.missing);
        stop_causes.extend(losses.cause.filter(|cause| !stop_causes.contains(cause)));
        stop_causes.truncate(STOP_CAUSE_LIMIT);
    }

    /// `path` starts with the piece's node, and goes outwards.
    pub(crate) fn add(&mut self, piece: Piece, path: impl Iterator<Item = usize>) {
        let (own, length) = (self.own(piece.node), Duration::from_nanos(piece.length));
        own.add_launches(&GpuWork { total: length, launches: 1, ..GpuWork::default() });
        own.self_time = own.total;
        path.take(piece.first_of).for_each(|node| self.own(node).runs += 1);
        let end = piece.begin.saturating_add(piece.length);
        piece
            .window
            .into_iter()
            .for_each(|window| self.devices[piece.device].1.add(window, piece.begin, end));
    }

    fn own(&mut self, node: usize) -> &mut GpuWork {
        if node >= self.own.len() {
            self.own.resize(node + 1, GpuWork::default());
        }
        &mut self.own[node]
    }

    /// For the first nodes, up to the last that has work. `place` gives a node's parent and row.
    pub(crate) fn by_node(&self, place: impl Fn(usize) -> (usize, usize)) -> Vec<GpuWork> {
        let mut nodes = self.own.clone();
        for node in (1..nodes.len()).rev() {
            let nested = nodes[node];
            nodes[place(node).0].add_launches(&nested);
        }
        nodes
    }

    /// The same for their usage, in which a node has the peaks of those under it too.
    pub(crate) fn usage_by_node(&self, place: impl Fn(usize) -> (usize, usize)) -> Vec<GpuUsage> {
        let mut nodes = self.usage.clone();
        for node in (1..nodes.len()).rev() {
            let peak = nodes[node].peak_bytes();
            nodes[place(node).0].count(Figure::PeakBytes, peak);
        }
        nodes
    }

    /// Work counts once in a row, however often that row's ranges are nested in each other.
    pub(crate) fn by_row(
        &self,
        rows: usize,
        place: impl Fn(usize) -> (usize, usize),
    ) -> Vec<GpuWork> {
        let nodes = self.by_node(&place);
        let mut children = vec![Vec::new(); nodes.len().max(1)];
        (1..nodes.len()).for_each(|node| children[place(node).0].push((node, true)));
        let (mut sums, mut open) = (vec![GpuWork::default(); rows], vec![0; rows]);
        let mut steps = std::mem::take(&mut children[0]);
        while let Some((node, is_entering)) = steps.pop() {
            let (row, work) = (place(node).1, &nodes[node]);
            if !is_entering {
                open[row] -= 1;
                continue;
            }
            let sum = &mut sums[row];
            sum.self_time = sum.self_time.saturating_add(work.self_time);
            if open[row] == 0 {
                sum.add_launches(work);
                sum.runs += work.runs;
                (sum.flops, sum.bytes) = (sum.flops + work.flops, sum.bytes + work.bytes);
            }
            open[row] += 1;
            steps.push((node, false));
            steps.append(&mut children[node]);
        }
        sums
    }

    /// The devices, and the losses.
    pub fn gpus(&self) -> Gpus {
        let devices = self.devices.iter().map(|(name, busy)| {
            let ((busy, span), time) = (busy.times(), Duration::from_nanos);
            Device { name: name.clone(), busy: time(busy), span: time(span) }
        });
        let devices = devices.filter(|device| !device.span.is_zero()).collect();
        Gpus { devices, ..self.lost.clone() }
    }
}

//! What is measured of a row in one run.

use crate::calls::Sample;
use gpu_range_trace::Row;
use std::{array, collections::BTreeMap, time::Duration};

/// A run is looked at in this many stretches. With fewer calls, a row shows nothing of its spread.
pub const STRETCHES: usize = 5;
const TAILS: [u8; 5] = [75, 90, 95, 98, 99];

/// In the order in which they explain a change.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Measure {
    Median,
    /// The total, had the slowest tenth of the calls been like the others. It sees more calls, and
    /// not the few that the system interrupted.
    UsualTotal,
    Percentile(u8),
    Total,
    GpuCall,
    GpuTotal,
    StreamTotal,
}

/// In nanoseconds.
#[derive(Clone, Copy)]
pub struct Figure {
    pub value: f64,
    /// How many calls it is of.
    pub calls: u64,
    pub spread: Option<Spread>,
}

/// What the calls of one run say about a figure's worth.
#[derive(Clone, Copy)]
pub struct Spread {
    /// The figure at one standard error below and above, and at two.
    pub bounds: [(f64, f64); 2],
    /// The figure, had the whole run been like each stretch of it.
    pub stretches: [f64; STRETCHES],
}

pub type Figures = BTreeMap<Measure, Figure>;

pub fn nanoseconds(time: Duration) -> f64 {
    time.as_nanos() as f64
}

pub fn figures(row: &Row, sample: &Sample) -> Figures {
    let mut figures = Figures::new();
    let exact = |time, calls| Figure { value: nanoseconds(time), calls, spread: None };
    if let Some(work) = row.work {
        let runs = work.runs.max(1);
        figures.insert(Measure::GpuCall, exact(work.total.div_f64(runs as f64), runs));
        figures.insert(Measure::GpuTotal, exact(work.total, runs));
    }
    figures.extend(row.gpu.map(|time| (Measure::StreamTotal, exact(time, row.calls))));
    if !row.total.is_zero() {
        figures.insert(Measure::Total, exact(row.total, row.calls));
    }
    if sample.calls.is_empty() {
        return figures;
    }
    let lengths = Lengths::new(sample, row.calls);
    figures.insert(Measure::Median, lengths.percentile(50));
    for percent in TAILS {
        if sample.calls.len() * usize::from(100 - percent) >= 200 {
            figures.insert(Measure::Percentile(percent), lengths.percentile(percent));
        }
    }
    // Calls that nest in each other count once.
    let calls = row.calls as f64 * (nanoseconds(row.total) / sample.sum).min(1.0);
    figures.insert(Measure::UsualTotal, lengths.total(calls, 0.9));
    let spread = lengths.total(calls, 1.0).spread;
    figures.entry(Measure::Total).and_modify(|total| total.spread = spread);
    figures
}

struct Lengths {
    sorted: Vec<f64>,
    /// Each of them sorted.
    stretches: Option<[Vec<f64>; STRETCHES]>,
    calls: u64,
}

/// This share of them, and at least one.
fn shortest(sorted: &[f64], share: f64) -> &[f64] {
    let count = (share * sorted.len() as f64 - 1e-9).ceil() as usize;
    &sorted[..count.clamp(1, sorted.len())]
}

fn at(sorted: &[f64], share: f64) -> f64 {
    shortest(sorted, share).last().copied().unwrap_or(0.0)
}

fn mean(lengths: &[f64]) -> f64 {
    lengths.iter().sum::<f64>() / lengths.len() as f64
}

impl Lengths {
    fn new(Sample { calls: sample, .. }: &Sample, calls: u64) -> Self {
        let sorted = |calls: &[(u64, u64)]| {
            let mut lengths: Vec<_> = calls.iter().map(|(_, length)| *length as f64).collect();
            lengths.sort_by(f64::total_cmp);
            lengths
        };
        let start = |stretch| stretch * sample.len() / STRETCHES;
        let stretch = |index| sorted(&sample[start(index)..start(index + 1)]);
        let stretches = (sample.len() >= STRETCHES).then(|| array::from_fn(stretch));
        Self { sorted: sorted(sample), stretches, calls }
    }

    fn figure(&self, of: impl Fn(&[f64]) -> f64, bounds: impl Fn(f64) -> (f64, f64)) -> Figure {
        let spread = self.stretches.as_ref().map(|stretches| Spread {
            bounds: [1.0, 2.0].map(bounds),
            stretches: stretches.each_ref().map(|stretch| of(stretch)),
        });
        Figure { value: of(&self.sorted), calls: self.calls, spread }
    }

    fn percentile(&self, percent: u8) -> Figure {
        let (share, count) = (f64::from(percent) / 100.0, self.sorted.len() as f64);
        // How many calls fall below a percentile is binomial.
        let error = (share * (1.0 - share) / count).sqrt();
        let away = |errors: f64| at(&self.sorted, share + errors * error - 0.5 / count);
        self.figure(|sorted| at(sorted, share), |errors| (away(-errors), away(errors)))
    }

    /// Of this many calls that are like the shortest `share` of these.
    fn total(&self, calls: f64, share: f64) -> Figure {
        let total = |sorted: &[f64]| calls * mean(shortest(sorted, share));
        // A trimmed mean's error is that of the lengths when they are capped and not dropped.
        let cap = at(&self.sorted, share);
        let capped: Vec<_> = self.sorted.iter().map(|length| length.min(cap)).collect();
        let (middle, count) = (mean(&capped), capped.len() as f64);
        let squares: f64 = capped.iter().map(|length| (length - middle).powi(2)).sum();
        let error = calls / share * (squares / (count - 1.0) / count).sqrt();
        let value = total(&self.sorted);
        self.figure(total, |errors| (value - errors * error, value + errors * error))
    }
}

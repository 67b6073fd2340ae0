//! Whether a figure grew for certain. docs/regressions.md gives the method.

use super::figures::{Figure, Measure, STRETCHES};
use std::iter::zip;

/// With this many runs on each side, they are judged by how they differ from each other.
pub const REPEATED: usize = 3;
/// With this many calls, a median is not moved by the system's interrupting a few.
const MANY_CALLS: u64 = 20;
/// The nanoseconds that they may add to the tail of one run and not of another.
const FEW_INTERRUPTS: f64 = 200e3;

/// One figure in each run of each side.
pub struct Comparison<'a> {
    pub measure: Measure,
    pub old: Vec<Figure>,
    pub new: Vec<Figure>,
    /// How long each run of each side took in all.
    pub run_times: [&'a [f64]; 2],
}

pub fn median(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let mut values: Vec<_> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    Some(values.get(values.len() / 2)?.midpoint(values[(values.len() - 1) / 2]))
}

/// In order. What disturbs a run only ever slows it.
fn without_slowest_fifth(values: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f64::total_cmp);
    values.truncate(values.len() - values.len() / 5);
    values
}

impl Comparison<'_> {
    fn medians(&self, of: impl Fn(&Figure) -> f64) -> [f64; 2] {
        [&self.old, &self.new].map(|runs| median(runs.iter().map(&of)).unwrap_or(0.0))
    }

    pub fn values(&self) -> [f64; 2] {
        self.medians(|figure| figure.value)
    }

    pub fn calls(&self) -> [f64; 2] {
        self.medians(|figure| figure.calls as f64)
    }

    /// The new value over the old, less 1.
    pub fn growth(&self) -> f64 {
        let [old, new] = self.values();
        new.max(1.0) / old.max(1.0) - 1.0
    }

    pub fn is_repeated(&self) -> bool {
        self.old.len().min(self.new.len()) >= REPEATED
    }

    pub fn has_few_calls(&self) -> bool {
        self.old.iter().chain(&self.new).any(|figure| figure.calls < STRETCHES as u64)
    }

    /// Whether this holds between each old run and each new one.
    pub fn always(&self, holds: impl Fn(&Figure, &Figure) -> bool) -> bool {
        self.old.iter().all(|old| self.new.iter().all(|new| holds(old, new)))
    }

    pub fn is_certain(&self, limit: f64) -> bool {
        if !self.is_repeated() {
            return self.always(|old, new| self.calls_agree(old, new, limit));
        }
        let bounds = |f: &Figure| f.spread.map_or((f.value, f.value), |spread| spread.bounds[0]);
        let are_apart = self.medians(|f| bounds(f).0)[1] > self.medians(|f| bounds(f).1)[0];
        let has_many_calls = self.calls()[0] >= MANY_CALLS as f64;
        // A busy machine moves some by far more than any limit, and each row has several of them.
        let (is_plausible, deviations) = match self.measure {
            Measure::GpuCall | Measure::GpuTotal => (true, 3.0),
            Measure::UsualTotal if has_many_calls => (true, 3.0),
            // One that lies between two kinds of call leaps from one to the other by chance.
            Measure::Median if has_many_calls => (are_apart, 3.0),
            Measure::Percentile(_) => (are_apart, 4.0),
            _ => (!self.may_be_stalls(are_apart, limit), 4.0),
        };
        is_plausible && Difference::between(self).deviations() > deviations
    }

    /// The time by which whole runs differ may land in any row, and since time slices are all
    /// alike, by the same amount in several runs. That is to be feared on a busy machine, and where
    /// the growth rests on a call or two.
    fn may_be_stalls(&self, are_apart: bool, limit: f64) -> bool {
        let [old, new] = self.values();
        self.run_times.iter().any(|times| {
            let times = without_slowest_fifth(times.iter().copied());
            let spread = times[times.len() - 1] - times[0];
            new - old < spread && (spread > times[0] * limit || !are_apart)
        })
    }

    /// The most that it may have grown, as far as repeated runs tell.
    pub fn greatest_growth(&self) -> Option<f64> {
        let Difference { size, error, .. } =
            self.is_repeated().then(|| Difference::between(self))?;
        Some((size + 2.0 * error).exp_m1())
    }

    fn calls_agree(&self, old: &Figure, new: &Figure, limit: f64) -> bool {
        let margin = 1.0 + limit / 2.0;
        let Some((old_spread, new_spread)) = old.spread.zip(new.spread) else {
            // The GPU times its own work, but a stream's time holds the host's delays.
            let is_steady = matches!(self.measure, Measure::GpuCall | Measure::GpuTotal)
                || self.measure == Measure::StreamTotal && !self.has_few_calls();
            return is_steady && new.value > old.value * margin;
        };
        if let Measure::Percentile(percent) = self.measure
            && (new.value - old.value) * new.calls as f64 * f64::from(100 - percent) / 100.0
                < FEW_INTERRUPTS
        {
            return false;
        }
        // Interrupts add to the slowest calls of every stretch, but seldom as much in each.
        let (apart, throughout) = match self.measure {
            Measure::Median | Measure::UsualTotal => (1.0, margin),
            _ => (margin, margin.max((new.value / old.value).sqrt())),
        };
        // A neighbour slows a stretch of the run, and slower code all of it.
        let is_slower = |(old, new): &(f64, f64)| *new > old * throughout;
        let slower = zip(old_spread.stretches, new_spread.stretches).filter(is_slower).count();
        new_spread.bounds[1].0 > old_spread.bounds[1].1 * apart && slower >= STRETCHES - 1
    }
}

/// Student's t-test, on logarithms.
struct Difference {
    size: f64,
    error: f64,
    freedom: f64,
}

impl Difference {
    fn between(Comparison { old, new, .. }: &Comparison) -> Self {
        let [old, new] = [old, new].map(|runs| {
            let logs = without_slowest_fifth(runs.iter().map(|figure| figure.value.ln_1p()));
            let mean = logs.iter().sum::<f64>() / logs.len() as f64;
            (logs.len() as f64, mean, logs.iter().map(|log| (log - mean).powi(2)).sum::<f64>())
        });
        let ((old_runs, old_mean, old_squares), (new_runs, new_mean, new_squares)) = (old, new);
        let freedom = old_runs + new_runs - 2.0;
        let variance = (old_squares + new_squares) / freedom;
        let error = (variance / old_runs + variance / new_runs).sqrt();
        Self { size: new_mean - old_mean, error, freedom }
    }

    /// The number of a normal variable's standard deviations that is as unlikely, by Wallace's
    /// approximation.
    fn deviations(&self) -> f64 {
        let (t, n) = (self.size / self.error.max(1e-9), self.freedom);
        (n * (t * t / n).ln_1p()).sqrt().copysign(t) * (8.0 * n + 1.0) / (8.0 * n + 3.0)
    }
}

#[cfg(test)]
mod tests {
    use super::Difference;

    #[test]
    fn deviations_agree_with_the_tables_of_t() {
        // One-sided levels of 0.001 and 0.025.
        for (t, freedom, normal) in [(7.173, 4.0, 3.09), (5.208, 6.0, 3.09), (2.145, 14.0, 1.96)] {
            let deviations = Difference { size: t, error: 1.0, freedom }.deviations();
            assert!((deviations - normal).abs() < 0.04, "{deviations}");
        }
    }
}

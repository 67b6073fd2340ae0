//! A sample of each row's calls, in memory that does not grow with their number.

use fastrand::Rng;
use gpu_range_trace::RowId;

const SAMPLE_LIMIT: usize = 8192;

pub struct Calls {
    rows: Vec<Sample>,
    /// Taking every nth call would miss whatever happens every mth.
    random: Rng,
}

#[derive(Default)]
pub struct Sample {
    /// When each call began, and its length. All calls are equally likely to be here.
    pub calls: Vec<(u64, u64)>,
    /// The lengths of all calls together.
    pub sum: f64,
    halvings: u32,
}

impl Default for Calls {
    fn default() -> Self {
        Self { rows: Vec::new(), random: Rng::with_seed(0) }
    }
}

impl Calls {
    pub fn add(&mut self, row: RowId, begin: u64, length: u64) {
        if row >= self.rows.len() {
            self.rows.resize_with(row + 1, Sample::default);
        }
        let sample = &mut self.rows[row];
        sample.sum += length as f64;
        if self.random.u64(..).leading_zeros() >= sample.halvings {
            sample.calls.push((begin, length));
        }
        if sample.calls.len() == SAMPLE_LIMIT {
            sample.calls.retain(|_| self.random.bool());
            sample.halvings += 1;
        }
    }

    /// The earliest call first.
    pub fn take(&mut self, row: RowId) -> Sample {
        let mut sample = self.rows.get_mut(row).map(std::mem::take).unwrap_or_default();
        sample.calls.sort_by_key(|(begin, _)| *begin);
        sample
    }
}

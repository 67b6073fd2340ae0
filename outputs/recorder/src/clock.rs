//! Threads stamp events in ticks, which are cheap to read. The writer turns them into time.

use gpu_range_support::clock::Tsc;
use std::time::Instant;

#[derive(Clone, Copy)]
pub(crate) struct Clock {
    tsc: Option<(Tsc, u64)>,
    pub(crate) origin: Instant,
}

impl Clock {
    pub(crate) fn start() -> Self {
        let mut clock = Self { tsc: Tsc::invariant().map(|tsc| (tsc, 0)), origin: Instant::now() };
        let (ticks, origin) = clock.reading();
        clock.tsc.iter_mut().for_each(|(_, zero)| *zero = ticks);
        Self { origin, ..clock }
    }

    /// Ticks since the start. Without an invariant counter, they are nanoseconds.
    #[inline(always)]
    pub(crate) fn ticks(&self) -> u64 {
        match self.tsc {
            Some((tsc, zero)) => tsc.read().saturating_sub(zero),
            None => self.origin.elapsed().as_nanos() as u64,
        }
    }

    /// One moment on both clocks. The tightest of a few tries was not interrupted.
    fn reading(&self) -> (u64, Instant) {
        let attempt = |_| {
            let (before, now, after) = (self.ticks(), Instant::now(), self.ticks());
            (after.abs_diff(before), before.midpoint(after), now)
        };
        let [first, second, third] = std::array::from_fn(attempt);
        let (_, ticks, now) = first.min(second).min(third);
        (ticks, now)
    }

    /// A scale that is exact now, so that a long trace does not drift from the system's clock.
    pub(crate) fn scale(&self) -> Scale {
        let (ticks, now) = self.reading();
        let nanoseconds = (now - self.origin).as_nanos() as u64;
        Scale { ticks, nanoseconds, per_tick: nanoseconds as f64 / ticks.max(1) as f64 }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Scale {
    ticks: u64,
    /// When the scale was made.
    pub(crate) nanoseconds: u64,
    per_tick: f64,
}

impl Scale {
    #[inline]
    pub(crate) fn time(&self, ticks: u64) -> u64 {
        let distance = ticks.wrapping_sub(self.ticks) as i64 as f64 * self.per_tick;
        self.nanoseconds.saturating_add_signed(distance as i64)
    }
}

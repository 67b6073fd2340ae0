//! Threads stamp events in ticks, which are cheap to read. The writer turns them into time.

use gpu_range_core::sys::{Once, clock::Tsc};
use std::time::{Duration, Instant, SystemTime};

/// The low bits of a stamp, which are free for other use.
pub(crate) const SPARE_BITS: u32 = 5;
const RATE_BITS: u32 = 60;
/// The most that a scale is stretched past its reading: some milliseconds.
const SCALE_LIFE: i64 = 1 << 24 << SPARE_BITS;

#[inline(always)]
pub(crate) const fn stamp_of(ticks: u64) -> u64 {
    ticks << SPARE_BITS
}

/// The source of stamps. Without an invariant counter, its ticks are nanoseconds.
#[derive(Clone, Copy)]
pub(crate) enum Ticker {
    Counter(Tsc),
    System(&'static Instant),
}

impl Ticker {
    pub(crate) fn get() -> Self {
        // Asking the processor takes microseconds in a virtual machine.
        static FOUND: Once<(Option<Tsc>, Instant)> = Once::new();
        let find = || FOUND.try_set(Box::new((Tsc::invariant(), Instant::now()))).0;
        let (counter, zero) = FOUND.get().unwrap_or_else(find);
        counter.map_or(Self::System(zero), Self::Counter)
    }

    /// Stamps wrap, so only their differences mean anything.
    #[inline(always)]
    pub(crate) fn stamp(self) -> u64 {
        #[cold]
        fn nanoseconds(zero: &Instant) -> u64 {
            zero.elapsed().as_nanos() as u64
        }
        stamp_of(match self {
            Self::Counter(counter) => counter.read(),
            Self::System(zero) => nanoseconds(zero),
        })
    }

    /// One moment as a stamp and by `read`. The tightest of a few tries was not interrupted.
    fn beside<T: Ord>(self, read: impl Fn() -> T) -> (u64, T) {
        let attempt = |_| {
            let (before, moment, after) = (self.stamp(), read(), self.stamp());
            let gap = after.wrapping_sub(before);
            (gap, before.wrapping_add(gap / 2), moment)
        };
        let [first, second, third] = std::array::from_fn(attempt);
        let (_, stamp, moment) = first.min(second).min(third);
        (stamp, moment)
    }
}

/// Nanoseconds since a recording began. It follows the system's clock, so a long trace does not drift.
pub(crate) struct Clock {
    ticker: Ticker,
    zero: (u64, Instant),
    /// The wall clock at zero, since 1970.
    pub(crate) origin: Duration,
    /// The latest reading, and the rate up to it.
    stamp: u64,
    nanoseconds: u64,
    /// Nanoseconds a stamp, shifted by `RATE_BITS`.
    rate: i64,
    life: i64,
    /// It keeps the time that it is set to.
    is_stopped: bool,
}

impl Clock {
    pub(crate) fn start() -> Self {
        let ticker = Ticker::get();
        let (stamp, (zero, wall)) = ticker.beside(|| (Instant::now(), SystemTime::now()));
        let origin = wall.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
        Self {
            ticker,
            zero: (stamp, zero),
            origin,
            stamp,
            nanoseconds: 0,
            rate: 0,
            life: 0,
            is_stopped: false,
        }
    }

    pub(crate) fn zero(&self) -> Instant {
        self.zero.1
    }

    /// Stops it at this time, and has it take ticks for nanoseconds.
    #[cfg(feature = "script")]
    pub(crate) fn stop_at(&mut self, time: u64) {
        (self.stamp, self.nanoseconds, self.is_stopped) = (stamp_of(time), time, true);
        (self.rate, self.life) = (1 << (RATE_BITS - SPARE_BITS), i64::MAX);
    }

    #[cold]
    pub(crate) fn now(&mut self) -> u64 {
        if self.is_stopped {
            return self.nanoseconds;
        }
        let (stamp, now) = self.ticker.beside(Instant::now);
        let age = stamp.wrapping_sub(self.zero.0).max(1);
        (self.stamp, self.nanoseconds) = (stamp, (now - self.zero.1).as_nanos() as u64);
        let rate = (u128::from(self.nanoseconds) << RATE_BITS) / u128::from(age);
        (self.rate, self.life) =
            (rate.min(i64::MAX as u128) as i64, age.min(SCALE_LIFE as u64) as i64);
        self.nanoseconds
    }

    #[inline]
    pub(crate) fn time(&mut self, stamp: u64) -> u64 {
        if stamp.wrapping_sub(self.stamp) as i64 > self.life {
            self.now();
        }
        let distance = i128::from(stamp.wrapping_sub(self.stamp) as i64) * i128::from(self.rate);
        (self.nanoseconds as i64 + (distance >> RATE_BITS) as i64).max(0) as u64
    }
}

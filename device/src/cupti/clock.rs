//! The clock of CUPTI's records. Its own is the time of day, which can jump.

use super::{abi, library::Cupti};
use std::{
    sync::LazyLock,
    time::{Duration, Instant, SystemTime},
};

/// Starting from the time of day keeps what CUPTI measured before, and what its other clients
/// expect, in step with this clock.
static ZERO: LazyLock<(Instant, u64)> = LazyLock::new(|| {
    let time_of_day = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    // 0 stands for no time.
    (Instant::now(), (time_of_day.as_nanos() as u64).max(1))
});
/// Clocks that are this many nanoseconds apart still count as one.
const TOLERANCE: u64 = 10_000_000;

pub(super) extern "C" fn timestamp() -> u64 {
    let (zero, at_zero) = *ZERO;
    at_zero + zero.elapsed().as_nanos() as u64
}

/// `None` for a record that has no time.
pub(super) fn instant(timestamp: u64) -> Option<Instant> {
    let (zero, at_zero) = *ZERO;
    zero.checked_add(Duration::from_nanos(timestamp.checked_sub(at_zero)?))
}

pub(super) fn register(cupti: &Cupti) -> Result<(), String> {
    LazyLock::force(&ZERO);
    // SAFETY: the function has the type that CUPTI expects.
    let status = unsafe { (cupti.register_clock)(timestamp) };
    cupti.check("cuptiActivityRegisterTimestampCallback", status)
}

/// Whether another client has given CUPTI a clock of its own, as torch.profiler does.
pub(super) fn is_replaced(cupti: &Cupti) -> bool {
    let (before, mut theirs) = (timestamp(), 0);
    // SAFETY: the call has no preconditions.
    let status = unsafe { (cupti.timestamp)(&mut theirs) };
    let expected = before.saturating_sub(TOLERANCE)..timestamp() + TOLERANCE;
    status == abi::SUCCESS && !expected.contains(&theirs)
}

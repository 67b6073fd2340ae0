//! A launch into a full queue holds a lock of the driver's while it waits, and the next one takes
//! that again at once. The collector needs it too, and would never get its turn.

use super::clock;
use gpu_range_core::thread::unrecorded;
use std::{
    sync::atomic::{AtomicU64, Ordering::Relaxed},
    thread,
    time::Duration,
};

/// Nanoseconds. A call of the collector's that nothing holds up takes far less.
const PATIENCE: u64 = 10_000_000;
/// Enough for a waiting thread to wake.
const PAUSE: Duration = Duration::from_micros(100);

/// When the collector's present call began, or 0.
static CLAIMED_AT: AtomicU64 = AtomicU64::new(0);

/// Runs a call of the collector's that may need the lock.
pub(super) fn claim<R>(call: impl FnOnce() -> R) -> R {
    CLAIMED_AT.store(clock::timestamp(), Relaxed);
    let result = call();
    CLAIMED_AT.store(0, Relaxed);
    result
}

/// Call this before a launch. With its queue full, the GPU does not notice the pause.
#[inline]
pub(super) fn give() {
    let since = CLAIMED_AT.load(Relaxed);
    if since != 0 && clock::timestamp() > since + PATIENCE {
        unrecorded(|| thread::sleep(PAUSE));
    }
}

//! Exclusion for rare work, which cannot deadlock: it knows its holder's process and thread.

use super::{errno::keeping_errno, thread_id};
use std::{
    sync::atomic::{
        AtomicU64,
        Ordering::{Acquire, Relaxed, Release},
    },
    thread,
    time::Duration,
};

const NAP: Duration = Duration::from_micros(200);
/// After about 5 s, a thread concludes that the holder is waiting for it.
const PATIENCE_IN_NAPS: u32 = 20_000;
/// Set by the first waiter to run out of patience, so that the next need not wait.
const STUCK: u64 = 1 << 63;

/// Lets threads take turns at rare work.
#[derive(Default)]
pub struct RawLock(AtomicU64);

/// A turn, which ends when this is dropped.
pub struct RawGuard<'a> {
    lock: &'a RawLock,
    /// It was taken from a thread that a fork left behind.
    pub is_inherited: bool,
}

impl Drop for RawGuard<'_> {
    fn drop(&mut self) {
        self.lock.0.store(0, Release);
    }
}

impl RawLock {
    /// With no holder.
    pub const fn new() -> Self {
        Self(AtomicU64::new(0))
    }

    /// Gives `None` if this thread is the holder already, or the holder is stuck.
    #[cold]
    pub fn acquire(&self) -> Option<RawGuard<'_>> {
        // Elsewhere there is no process id to ask for, and nothing to record.
        let process = if cfg!(any(unix, windows)) { std::process::id() } else { return None };
        let me = (u64::from(process) << 32 | thread_id::number() & 0xffff_ffff) & !STUCK;
        let (mut awaited, mut naps) = (0, 0);
        loop {
            let other = self.0.load(Relaxed);
            if other == 0 || (other & !STUCK) >> 32 != me >> 32 {
                if self.0.compare_exchange(other, me, Acquire, Relaxed).is_ok() {
                    return Some(RawGuard { lock: self, is_inherited: other != 0 });
                }
                continue;
            }
            if other == me || other & STUCK != 0 {
                return None;
            }
            (awaited, naps) = (other, if other == awaited { naps + 1 } else { 0 });
            if naps > PATIENCE_IN_NAPS {
                _ = self.0.compare_exchange(other, other | STUCK, Relaxed, Relaxed);
            }
            keeping_errno(|| thread::sleep(NAP));
        }
    }
}

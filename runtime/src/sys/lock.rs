//! The lock for work that happens once: attaching, and registering names.

use super::{keeping_errno, thread_id};
use std::{
    cell::UnsafeCell,
    sync::atomic::{
        AtomicU64,
        Ordering::{Acquire, Relaxed, Release},
    },
    time::{Duration, Instant},
};

/// How long a thread waits before it concludes that the holder is waiting for it.
const PATIENCE: Duration = Duration::from_secs(5);
/// Set by the first waiter to run out of patience, so that the next need not wait.
const STUCK: u64 = 1 << 63;

/// A lock that cannot deadlock. Sites are hit from allocators, loaders and forked children, where
/// a `Mutex` would: this one knows its holder's process and thread.
pub(crate) struct ColdLock<T> {
    holder: AtomicU64,
    value: UnsafeCell<Option<T>>,
}

// SAFETY: only the holder touches the value.
unsafe impl<T: Send> Sync for ColdLock<T> {}

enum Acquired {
    Free,
    /// From a thread that a fork left behind.
    Inherited,
}

struct Held<'a>(&'a AtomicU64);

impl Drop for Held<'_> {
    fn drop(&mut self) {
        self.0.store(0, Release);
    }
}

impl<T: Default> ColdLock<T> {
    pub(crate) const fn new() -> Self {
        Self { holder: AtomicU64::new(0), value: UnsafeCell::new(None) }
    }

    /// Gives `None` if this thread holds the lock already, or the holder is stuck.
    #[cold]
    pub(crate) fn with<R>(&self, work: impl FnOnce(&mut T) -> R) -> Option<R> {
        keeping_errno(|| {
            let acquired = acquire(&self.holder)?;
            let _held = Held(&self.holder);
            // SAFETY: this thread is the holder. An inherited value may be half written, so it is
            // replaced without being read or dropped.
            let value = unsafe {
                if let Acquired::Inherited = acquired {
                    self.value.get().write(None);
                }
                &mut *self.value.get()
            };
            Some(work(value.get_or_insert_default()))
        })
    }
}

fn acquire(holder: &AtomicU64) -> Option<Acquired> {
    // Elsewhere there is no process id to ask for, and nothing to record.
    if !cfg!(any(unix, windows)) {
        return None;
    }
    let me = (u64::from(std::process::id()) << 32 | thread_id::number() & 0xffff_ffff) & !STUCK;
    let mut waiting_for = None;
    loop {
        let Err(other) = holder.compare_exchange(0, me, Acquire, Relaxed) else {
            return Some(Acquired::Free);
        };
        if (other & !STUCK) >> 32 != me >> 32 {
            if holder.compare_exchange(other, me, Acquire, Relaxed).is_ok() {
                return Some(Acquired::Inherited);
            }
            continue;
        }
        if other == me || other & STUCK != 0 {
            return None;
        }
        match waiting_for {
            Some((same, deadline)) if same == other => {
                if Instant::now() > deadline {
                    _ = holder.compare_exchange(other, other | STUCK, Relaxed, Relaxed);
                }
            }
            _ => waiting_for = Some((other, Instant::now() + PATIENCE)),
        }
        std::thread::sleep(Duration::from_micros(50));
    }
}

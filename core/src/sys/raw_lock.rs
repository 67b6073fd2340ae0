//! Exclusion for rare work, which cannot deadlock: it knows its holder's process and thread.

use super::{errno::keeping_errno, thread_id};
use std::{
    marker::PhantomData,
    ptr,
    sync::atomic::{
        AtomicPtr, AtomicU64,
        Ordering::{AcqRel, Acquire, Relaxed, Release},
    },
};

const NAP_IN_MICROSECONDS: u32 = 200;
/// After about 5 s, a thread concludes that the holder is waiting for it.
const PATIENCE_IN_NAPS: u32 = 20_000;
/// Set by the first waiter to run out of patience, so that the next need not wait.
const STUCK: u64 = 1 << 63;

/// Lets threads take turns at rare work.
#[derive(Default)]
pub struct RawLock(AtomicU64);

/// A turn, which ends when this is dropped.
pub struct RawGuard<'a> {
    holder: &'a RawLock,
    /// It was taken from a thread that a fork left behind.
    pub is_inherited: bool,
}

impl Drop for RawGuard<'_> {
    fn drop(&mut self) {
        self.holder.0.store(0, Release);
    }
}

impl RawLock {
    /// With no holder.
    pub const fn new() -> Self {
        Self(AtomicU64::new(0))
    }

    /// Gives `None` if this thread is the holder already, or the holder is stuck.
    #[cold]
    #[inline(never)]
    pub fn acquire(&self) -> Option<RawGuard<'_>> {
        // Elsewhere there is no process id to ask for, and nothing to record.
        let process = if cfg!(any(unix, windows)) { std::process::id() } else { return None };
        let me = (u64::from(process) << 32 | thread_id::number() & 0xffff_ffff) & !STUCK;
        let (mut awaited, mut naps) = (0, 0);
        loop {
            let other = self.0.load(Relaxed);
            if other == 0 || (other & !STUCK) >> 32 != me >> 32 {
                if self.0.compare_exchange(other, me, Acquire, Relaxed).is_ok() {
                    return Some(RawGuard { holder: self, is_inherited: other != 0 });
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
            // SAFETY: the call has no preconditions. std's would add 300 bytes to every program.
            #[cfg(unix)]
            keeping_errno(|| unsafe { libc::usleep(NAP_IN_MICROSECONDS) });
            #[cfg(not(unix))]
            keeping_errno(|| {
                std::thread::sleep(std::time::Duration::from_micros(NAP_IN_MICROSECONDS.into()))
            });
        }
    }
}

/// A value that is set once, kept for the rest of the run, and read without a lock.
pub struct Once<T: 'static> {
    value: AtomicPtr<T>,
    maker: RawLock,
    _shared: PhantomData<&'static T>,
}

impl<T> Default for Once<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T> Once<T> {
    /// With no value.
    pub const fn new() -> Self {
        Self { value: AtomicPtr::new(ptr::null_mut()), maker: RawLock::new(), _shared: PhantomData }
    }

    /// The value, if it has been set.
    #[inline]
    pub fn get(&self) -> Option<&'static T> {
        // SAFETY: the pointer is null, or to a value that is never freed.
        unsafe { self.value.load(Acquire).as_ref() }
    }

    /// Sets the value without allocating.
    pub fn set_static(&self, value: &'static T) {
        self.value.store(ptr::from_ref(value).cast_mut(), Release);
    }

    /// Never waits. If another thread came first, gives that one's value, and this one back.
    pub fn try_set(&self, value: Box<T>) -> (&'static T, Option<Box<T>>) {
        let new = Box::into_raw(value);
        // SAFETY: what is published is never freed, and what is not is still ours alone.
        unsafe {
            match self.value.compare_exchange(ptr::null_mut(), new, AcqRel, Acquire) {
                Ok(_) => (&*new, None),
                Err(first) => (&*first, Some(Box::from_raw(new))),
            }
        }
    }

    /// Runs `make` on one thread, while the others that want this very value wait. Gives `None`
    /// where waiting would deadlock, and remembers nothing of that.
    #[inline]
    pub fn get_or_make(&self, make: impl FnOnce() -> T) -> Option<&'static T> {
        self.get().or_else(|| self.make(make))
    }

    #[cold]
    fn make(&self, make: impl FnOnce() -> T) -> Option<&'static T> {
        let held = self.maker.acquire();
        if held.is_some() && self.get().is_none() {
            self.set_static(Box::leak(Box::new(make())));
        }
        self.get()
    }

    /// Makes it empty again. Those who have the old value keep it.
    pub fn forget(&self) {
        self.value.store(ptr::null_mut(), Release);
    }
}

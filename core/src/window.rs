//! The capture window: the part of a run that a profiler keeps. It is open while anyone holds it.

use crate::{
    plug,
    sys::{RawLock, thread_id},
    thread,
};
use std::{
    cell::Cell,
    sync::atomic::{
        AtomicU64,
        Ordering::{Relaxed, SeqCst},
    },
};

static HOLDS: AtomicU64 = AtomicU64::new(0);
/// Odd while the outputs have been told that it is open, and different for each opening.
static OPENING: AtomicU64 = AtomicU64::new(0);
thread_local! {
    /// An opening, and how many holds on it this thread took and means to release.
    static OWN: Cell<(u64, u64)> = const { Cell::new((0, 0)) };
}

/// Holds the window open until it is released.
#[derive(Debug)]
pub struct KeepOpen {
    /// The thread that will release it, if that is known.
    thread: Option<u64>,
}

impl KeepOpen {
    /// `switch` is called before the outputs hear of an opening, and after they hear of a closing.
    #[inline]
    pub fn take(stays_on_thread: bool, switch: &mut dyn FnMut(bool)) -> Self {
        HOLDS.fetch_add(1, SeqCst);
        settle(switch);
        if stays_on_thread {
            OWN.set((OPENING.load(Relaxed), own_holds() + 1));
        }
        Self { thread: stays_on_thread.then(thread_id::number) }
    }

    /// Closes the window, if this is the last hold.
    #[inline]
    pub fn release(self, switch: &mut dyn FnMut(bool)) {
        if self.thread == Some(thread_id::number()) {
            OWN.set((OPENING.load(Relaxed), own_holds().saturating_sub(1)));
        }
        HOLDS.fetch_sub(1, SeqCst);
        settle(switch);
    }
}

#[inline]
fn own_holds() -> u64 {
    let (opening, holds) = OWN.get();
    if opening == OPENING.load(Relaxed) { holds } else { 0 }
}

/// Whether the outputs have last been told that it is open.
pub fn is_open() -> bool {
    OPENING.load(SeqCst) % 2 == 1
}

/// Whether the window is open, and another thread may close it with no `flush` on this one.
#[inline]
pub fn may_close_elsewhere() -> bool {
    HOLDS.load(Relaxed) != 0 && own_holds() == 0
}

/// Brings the outputs up to date. Others wait for that, so that their ranges fall inside; but
/// where a tool calls back or forks, nobody is stuck, and the thread that is at it sees the change.
#[inline]
fn settle(switch: &mut dyn FnMut(bool)) {
    static TELLING: RawLock = RawLock::new();
    let entered = thread::enter();
    plug::attached().filter(|_| entered.is_some()).for_each(|plug| (plug.flush)());
    let Some(_turn) = TELLING.acquire() else { return };
    while is_open() != (HOLDS.load(SeqCst) != 0) {
        OPENING.fetch_add(1, SeqCst);
        let is_open = is_open();
        if is_open {
            switch(true);
        }
        plug::attached().for_each(|plug| (plug.window)(is_open));
        if !is_open {
            switch(false);
        }
    }
}

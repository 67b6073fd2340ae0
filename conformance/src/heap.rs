//! An allocator that counts. A profiler's own memory does not pass through it.

use std::{
    alloc::{GlobalAlloc, Layout, System},
    cell::Cell,
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
};

thread_local!(static ALLOCATIONS: Cell<u64> = const { Cell::new(0) });
static HELD: AtomicUsize = AtomicUsize::new(0);
static PEAK: AtomicUsize = AtomicUsize::new(0);

pub struct Counting;

// SAFETY: it passes every call on to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        PEAK.fetch_max(HELD.fetch_add(layout.size(), Relaxed) + layout.size(), Relaxed);
        // SAFETY: the caller's promises are the ones that this needs.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        HELD.fetch_sub(layout.size(), Relaxed);
        // SAFETY: as for `alloc`.
        unsafe { System.dealloc(block, layout) }
    }
}

/// How many the calling thread has made.
pub fn allocations() -> u64 {
    ALLOCATIONS.get()
}

pub fn held_bytes() -> usize {
    let held = HELD.load(Relaxed);
    assert_ne!(held, 0, "`Counting` is not the global allocator");
    held
}

pub fn peak_bytes() -> usize {
    PEAK.load(Relaxed).max(held_bytes())
}

//! The quickest way into a ring, for bare pushes, pops and calls of the driver: a stretch that is known to be free.

use crate::{
    clock::stamp_of,
    hub,
    record::{self, Tag},
    ring::Ring,
};
use gpu_range_core::sys::clock::Tsc;
use std::{
    cell::Cell,
    mem::MaybeUninit,
    ptr,
    sync::atomic::{
        AtomicU64, AtomicUsize,
        Ordering::{Relaxed, Release},
    },
};

/// The most words in a record that is written this way.
const RECORD: usize = 2;

#[derive(Clone, Copy)]
struct Lease {
    epoch: u64,
    counter: MaybeUninit<Tsc>,
    written: *const AtomicUsize,
    /// The stretch's first word and position, and how far into it a record may start.
    words: *const AtomicU64,
    start: usize,
    length: usize,
}

/// No epoch is this high, so its pointers are never used.
const NONE: Lease = Lease {
    epoch: u64::MAX,
    counter: MaybeUninit::uninit(),
    written: ptr::null(),
    words: ptr::null(),
    start: 0,
    length: 0,
};

thread_local!(static LEASE: Cell<Lease> = const { Cell::new(NONE) });

/// Lets the calling thread write up to `room` more words to its ring, while `epoch` lasts.
///
/// # Safety
/// The thread must call [`revoke`] before it lets go of the ring.
pub(crate) unsafe fn grant(ring: &Ring, room: usize, epoch: u64, counter: Tsc) {
    let (start, words) = ring.until_wrap();
    let length = room.min(words.len()).saturating_sub(RECORD - 1);
    let (counter, written, words) = (MaybeUninit::new(counter), ring.written(), words.as_ptr());
    LEASE.set(Lease { epoch, counter, written, words, start, length });
}

pub(crate) fn revoke() {
    LEASE.set(NONE);
}

/// Appends a record, unless the calling thread's lease has run out.
#[inline(always)]
pub(crate) fn write<const N: usize>(tag: Tag, body: [u64; N]) -> Option<()> {
    const { assert!(N < RECORD) };
    let lease = LEASE.get();
    if lease.epoch != hub::epoch() {
        return None;
    }
    // SAFETY: a lease with a real epoch has a counter, and its ring is alive until it is revoked.
    // The record starts within `length`, so it ends within the stretch.
    unsafe {
        let position = (*lease.written).load(Relaxed);
        let offset = Some(position.wrapping_sub(lease.start)).filter(|at| *at < lease.length)?;
        let head = lease.words.add(offset);
        (1..).zip(body).for_each(|(index, word)| (*head.add(index)).store(word, Relaxed));
        let ticks = lease.counter.assume_init().read();
        (*head).store(record::head(tag, stamp_of(ticks)), Relaxed);
        (*lease.written).store(position.wrapping_add(1 + N), Release);
    }
    Some(())
}

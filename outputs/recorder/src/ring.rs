//! A queue of words from one thread to the writer. The writer can read it at any time, so
//! nothing is lost when that thread is parked, or still running at exit.

use std::{
    alloc::{Layout, alloc_zeroed},
    sync::atomic::{
        AtomicBool, AtomicU64, AtomicUsize,
        Ordering::{Acquire, Relaxed, Release},
    },
};

/// 512 KiB, which is several times the largest record.
pub(crate) const WORDS: usize = 1 << 16;

/// Keeps the two ends' positions off each other's cache lines.
#[derive(Default)]
#[repr(align(128))]
struct Position(AtomicUsize);

pub(crate) struct Ring {
    words: Box<[AtomicU64; WORDS]>,
    written: Position,
    read: Position,
    pub(crate) thread: u32,
    /// The producer takes read words to be in the file.
    pub(crate) is_synchronous: bool,
    /// Either end has left.
    is_closed: AtomicBool,
}

impl Ring {
    pub(crate) fn new(thread: u32, is_synchronous: bool) -> Option<Self> {
        // Zeroed by the allocator, so that a thread touches only the pages that it fills.
        // SAFETY: the layout is not empty.
        let words = unsafe { alloc_zeroed(Layout::new::<[AtomicU64; WORDS]>()) };
        // SAFETY: the block has this type's layout, and zero is a valid `AtomicU64`.
        let words = (!words.is_null()).then(|| unsafe { Box::from_raw(words.cast()) })?;
        Some(Self {
            words,
            written: Position::default(),
            read: Position::default(),
            thread,
            is_synchronous,
            is_closed: false.into(),
        })
    }

    #[inline(always)]
    pub(crate) fn put(&self, position: usize, word: u64) {
        self.words[position % WORDS].store(word, Relaxed);
    }

    #[inline(always)]
    pub(crate) fn publish(&self, position: usize) {
        self.written.0.store(position, Release);
    }

    /// The words that the producer, at `position`, may write now.
    pub(crate) fn room(&self, position: usize) -> usize {
        WORDS - position.wrapping_sub(self.read.0.load(Acquire))
    }

    /// What has been published so far.
    pub(crate) fn unread(&self) -> Unread<'_> {
        Unread {
            ring: self,
            position: self.read.0.load(Relaxed),
            end: self.written.0.load(Acquire),
        }
    }

    pub(crate) fn close(&self) {
        self.is_closed.store(true, Release);
    }

    pub(crate) fn is_closed(&self) -> bool {
        self.is_closed.load(Acquire)
    }
}

/// Gives the words that it yielded back to the producer when it is dropped.
pub(crate) struct Unread<'a> {
    ring: &'a Ring,
    position: usize,
    end: usize,
}

impl Iterator for Unread<'_> {
    type Item = u64;

    #[inline(always)]
    fn next(&mut self) -> Option<u64> {
        (self.position != self.end).then(|| {
            let word = self.ring.words[self.position % WORDS].load(Relaxed);
            self.position = self.position.wrapping_add(1);
            word
        })
    }
}

impl Drop for Unread<'_> {
    fn drop(&mut self) {
        self.ring.read.0.store(self.position, Release);
    }
}

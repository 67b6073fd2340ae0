//! A queue of words from one thread to the writer. The writer can read it at any time, so
//! nothing is lost when that thread is parked, or still running at exit.

use std::{
    alloc::{Layout, alloc_zeroed},
    ptr,
    sync::{
        Arc, OnceLock,
        atomic::{
            AtomicU64, AtomicUsize,
            Ordering::{Acquire, Relaxed, Release},
        },
    },
};

/// A thread starts with 4 KiB, so that thousands of quiet ones cost little.
pub(crate) const FIRST_WORDS: usize = 1 << 9;
/// 512 KiB, which is several times the largest record.
pub(crate) const MOST_WORDS: usize = 1 << 16;

/// Keeps the two ends' positions off each other's cache lines.
#[derive(Default)]
#[repr(align(128))]
struct Position(AtomicUsize);

pub(crate) struct Ring {
    /// A power of two of them.
    words: Box<[AtomicU64]>,
    written: Position,
    read: Position,
    /// Set when the thread leaves it: for a larger one, or for good.
    successor: OnceLock<Option<Arc<Ring>>>,
}

impl Ring {
    /// With room for at least `size` words, unless memory has run out.
    pub(crate) fn new(size: usize) -> Option<Arc<Self>> {
        let size = size.next_power_of_two();
        // SAFETY: the layout is not empty.
        let block = unsafe { alloc_zeroed(Layout::array::<AtomicU64>(size).ok()?) };
        let words = ptr::slice_from_raw_parts_mut(block.cast(), size);
        // SAFETY: the block has this slice's layout, and zero is a valid `AtomicU64`.
        let words = (!block.is_null()).then(|| unsafe { Box::from_raw(words) })?;
        let (written, read, successor) = Default::default();
        Some(Arc::new(Self { words, written, read, successor }))
    }

    pub(crate) fn size(&self) -> usize {
        self.words.len()
    }

    #[inline(always)]
    fn cursor(&self, position: usize) -> Cursor<'_> {
        Cursor { words: &self.words, position }
    }

    /// The position after the last record. Storing a later one publishes the words up to it.
    #[inline(always)]
    pub(crate) fn written(&self) -> &AtomicUsize {
        &self.written.0
    }

    /// For the producer: where its next record goes.
    #[inline(always)]
    pub(crate) fn end(&self) -> Cursor<'_> {
        self.cursor(self.written().load(Relaxed))
    }

    /// For the producer: its position, and the words from there to the end of the block.
    pub(crate) fn until_wrap(&self) -> (usize, &[AtomicU64]) {
        let position = self.end().position;
        (position, &self.words[position % self.size()..])
    }

    /// For the producer: the words that it may write now.
    pub(crate) fn room(&self) -> usize {
        self.size() - self.end().position.wrapping_sub(self.read.0.load(Acquire))
    }

    /// What has been published so far.
    #[inline]
    pub(crate) fn unread(&self) -> Unread<'_> {
        let (cursor, end) = (self.cursor(self.read.0.load(Relaxed)), self.written.0.load(Acquire));
        Unread { cursor, end, read: &self.read }
    }

    pub(crate) fn leave_for(&self, successor: Option<Arc<Self>>) {
        _ = self.successor.set(successor);
    }

    /// `Some` once nothing more will be published.
    pub(crate) fn successor(&self) -> Option<Option<Arc<Self>>> {
        self.successor.get().cloned()
    }
}

pub(crate) struct Cursor<'a> {
    words: &'a [AtomicU64],
    pub(crate) position: usize,
}

impl<'a> Cursor<'a> {
    #[inline(always)]
    pub(crate) fn advance(&mut self) -> &'a AtomicU64 {
        // SAFETY: a ring is never empty, so the masked position is within it.
        let word = unsafe { self.words.get_unchecked(self.position & (self.words.len() - 1)) };
        self.position = self.position.wrapping_add(1);
        word
    }

    #[inline(always)]
    pub(crate) fn put(&mut self, word: u64) {
        self.advance().store(word, Relaxed);
    }
}

/// Gives the words that it yielded back to the producer when it is dropped.
pub(crate) struct Unread<'a> {
    cursor: Cursor<'a>,
    end: usize,
    read: &'a Position,
}

impl Iterator for Unread<'_> {
    type Item = u64;

    #[inline(always)]
    fn next(&mut self) -> Option<u64> {
        (self.cursor.position != self.end).then(|| self.cursor.advance().load(Relaxed))
    }
}

impl Drop for Unread<'_> {
    #[inline]
    fn drop(&mut self) {
        self.read.0.store(self.cursor.position, Release);
    }
}

//! A thread's end of its ring.

use crate::{
    clock::{Ticker, stamp_of},
    hub::{self, Hub, Recording, SelfFlush},
    lease,
    record::{self, Path, Tag},
    ring::{Cursor, FIRST_WORDS, MOST_WORDS, Ring},
};
use gpu_range_core::{Hit, Value};
use std::{
    collections::HashMap,
    sync::{
        Arc,
        atomic::Ordering::{Relaxed, Release},
    },
};

const WAIT_WORDS: usize = 2;
/// A write of the thread's own that takes longer, about a millisecond, has waited for the disk.
const SLOW_WRITE: u64 = stamp_of(1 << 21);

pub(crate) struct RingWriter {
    ring: Arc<Ring>,
    /// The position up to which it writes without looking at the ring's room again.
    limit: usize,
    ticker: Ticker,
    pub(crate) recording: Recording,
    hub: &'static Hub,
    number: u64,
    /// The open ranges, counted only while it flushes `AtFirst`.
    depth: usize,
    lent: u32,
    /// The GPU tracks that this recording knows the names of.
    pub(crate) named_tracks: HashMap<u32, String>,
}

impl RingWriter {
    /// Joins the running recording, if there is one.
    pub(crate) fn connect() -> Option<Self> {
        let (hub, ring) = (Hub::get(), Ring::new(FIRST_WORDS)?);
        let (recording, number) = hub.admit(ring.clone())?;
        let (depth, lent, named_tracks) = Default::default();
        let (limit, ticker) = (FIRST_WORDS, Ticker::get());
        Some(Self { ring, limit, ticker, recording, hub, number, depth, lent, named_tracks })
    }

    /// False once its recording has ended, and in a forked child.
    #[inline(always)]
    pub(crate) fn is_current(&self) -> bool {
        self.recording.epoch == hub::epoch()
    }

    #[inline(always)]
    fn allowance(&self) -> usize {
        self.limit.wrapping_sub(self.ring.end().position)
    }

    /// Lets the thread's next bare pushes and pops go round this, if they need nothing more.
    pub(crate) fn grant_lease(&self) {
        if let (SelfFlush::Never, Ticker::Counter(counter)) =
            (self.recording.self_flush, self.ticker)
        {
            // SAFETY: this stays on its thread, and revokes the lease before it lets go of a ring.
            unsafe { lease::grant(&self.ring, self.allowance(), self.recording.epoch, counter) };
        }
    }

    /// Appends a record. `body` writes what follows the head, which is `size` words at most.
    #[inline(always)]
    pub(crate) fn write(&mut self, tag: Tag, size: usize, body: impl FnOnce(&mut Cursor)) {
        // A range's time leaves out the making of room at either end.
        let ended = matches!(tag, Tag::Pop | Tag::Return | Tag::End | Tag::Returned)
            .then(|| self.ticker.stamp());
        if self.allowance() <= size && !self.make_room(size + 1) {
            return;
        }
        let mut cursor = self.ring.end();
        let head = cursor.advance();
        body(&mut cursor);
        head.store(record::head(tag, ended.unwrap_or_else(|| self.ticker.stamp())), Relaxed);
        self.ring.written().store(cursor.position, Release);
        if self.recording.self_flush != SelfFlush::Never {
            self.flush_own(tag);
        }
    }

    #[inline(always)]
    pub(crate) fn write_hit<const N: usize>(
        &mut self,
        tag: Tag,
        words: [u64; N],
        hit: &Hit,
        correlation: Option<u64>,
    ) {
        self.write(
            tag,
            N + record::hit_bound(hit),
            #[inline(always)]
            |cursor| {
                words.into_iter().for_each(|word| cursor.put(word));
                record::write_hit(hit, correlation, cursor);
            },
        );
    }

    pub(crate) fn lend(&mut self) -> Path {
        self.lent = self.lent.checked_add(1).unwrap_or(1);
        let path = self.number << 32 | u64::from(self.lent);
        self.write(Tag::Lend, 1, |cursor| cursor.put(path));
        path
    }

    pub(crate) fn write_name(&mut self, track: u64, name: &str) {
        let name = Value::Str(name);
        self.write(Tag::Name, 2 + record::value_bound(&name), |cursor| {
            cursor.put(track);
            record::write_details(cursor, |out| record::write_value(record::LABEL, &name, out));
        });
    }

    #[cold]
    fn flush_own(&mut self, tag: Tag) {
        let is_early = self.recording.self_flush == SelfFlush::AtFirst;
        if !self.is_current() || is_early && !self.hub.is_early() {
            self.recording.self_flush = SelfFlush::Never;
            return;
        }
        match tag {
            Tag::Push | Tag::HiddenPush => return self.depth += usize::from(is_early),
            Tag::Start | Tag::Name | Tag::Launch | Tag::Capture | Tag::Wait => return,
            Tag::Stall | Tag::Returned | Tag::Memory => return,
            Tag::Lend | Tag::Adopt | Tag::Leave | Tag::Fields => return,
            Tag::Pop | Tag::Return => self.depth = self.depth.saturating_sub(1),
            _ => {}
        }
        if self.depth == 0 {
            let began = self.ticker.stamp();
            self.hub.write_one(self.number, !is_early);
            if !is_early && self.ticker.stamp().wrapping_sub(began) > SLOW_WRITE {
                self.write_wait(began);
            }
        }
    }

    /// Runs `wait`, and gives its time to the recorder.
    #[cfg(feature = "work")]
    pub(crate) fn wait(&mut self, wait: impl FnOnce()) {
        let began = self.ticker.stamp();
        wait();
        self.write_wait(began);
    }

    #[cold]
    fn write_wait(&mut self, began: u64) {
        self.write(Tag::Wait, WAIT_WORDS - 1, |cursor| cursor.put(began));
    }

    /// A slow disk slows the thread here, and loses nothing. Fails if the recording has ended.
    #[cold]
    fn make_room(&mut self, size: usize) -> bool {
        lease::revoke();
        let (size, mut waiting_since) = (size + WAIT_WORDS, None);
        if self.ring.size() < MOST_WORDS
            && self.is_current()
            && let Some(larger) = Ring::new((4 * self.ring.size()).clamp(size, MOST_WORDS))
        {
            self.ring.leave_for(Some(larger.clone()));
            (self.ring, self.limit) = (larger, 0);
        }
        while self.is_current() && size <= self.ring.size() {
            let room = self.ring.room();
            if room >= size {
                // Waking the writer is a system call, so that waits until the ring is 3/8 full.
                let before_waking = room.saturating_sub(MOST_WORDS / 8 * 5);
                let allowance = if before_waking >= size {
                    before_waking
                } else {
                    room.min(MOST_WORDS / 4).max(size)
                };
                self.limit = self.ring.end().position.wrapping_add(allowance);
                if before_waking < size && self.ring.size() == MOST_WORDS {
                    self.hub.wake();
                }
                waiting_since.into_iter().for_each(|began| self.write_wait(began));
                return true;
            }
            waiting_since.get_or_insert_with(|| self.ticker.stamp());
            self.hub.write_all_if(|| self.ring.room() < size);
        }
        false
    }
}

impl Drop for RingWriter {
    fn drop(&mut self) {
        lease::revoke();
        if self.is_current() {
            self.ring.leave_for(None);
            self.hub.release(self.ring.size());
        }
    }
}

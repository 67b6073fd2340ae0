//! A thread's end of its ring.

use crate::{
    clock::Ticker,
    hub::{self, Haste, Hub, Terms},
    record::{self, Tag},
    ring::{Cursor, FIRST_WORDS, MOST_WORDS, Ring},
};
use gpu_range_core::{Hit, Value};
use std::{
    collections::HashMap,
    sync::{Arc, atomic::Ordering::Relaxed},
};

pub(crate) struct RingWriter {
    ring: Arc<Ring>,
    position: usize,
    /// The words that may be written before the ring's room is looked at again.
    allowance: usize,
    ticker: Ticker,
    pub(crate) terms: Terms,
    hub: &'static Hub,
    number: u64,
    /// The open ranges, counted only while its haste is `Early`.
    depth: usize,
    /// The GPU tracks that this recording knows the names of.
    pub(crate) named_tracks: HashMap<u32, String>,
}

impl RingWriter {
    /// Joins the running recording, if there is one.
    pub(crate) fn connect() -> Option<Self> {
        let (hub, ring) = (Hub::get(), Ring::new(FIRST_WORDS)?);
        let (terms, number) = hub.admit(ring.clone())?;
        let (position, depth, named_tracks) = Default::default();
        let (allowance, ticker) = (FIRST_WORDS, Ticker::get());
        Some(Self { ring, position, allowance, ticker, terms, hub, number, depth, named_tracks })
    }

    /// False once its recording has ended, and in a forked child.
    #[inline(always)]
    pub(crate) fn is_current(&self) -> bool {
        self.terms.epoch == hub::epoch()
    }

    /// Appends a record. `body` writes what follows the head, which is `size` words at most.
    #[inline(always)]
    pub(crate) fn write(&mut self, tag: Tag, size: usize, body: impl FnOnce(&mut Cursor)) {
        // A range's time leaves out the wait for room at either end.
        let ended = matches!(tag, Tag::Pop | Tag::Return | Tag::End).then(|| self.ticker.stamp());
        if self.allowance <= size && !self.make_room(size + 1) {
            return;
        }
        let mut cursor = self.ring.cursor(self.position);
        let head = cursor.advance();
        body(&mut cursor);
        let end = cursor.position;
        self.allowance -= end.wrapping_sub(self.position);
        self.position = end;
        head.store(record::head(tag, ended.unwrap_or_else(|| self.ticker.stamp())), Relaxed);
        self.ring.publish(end);
        if self.terms.haste != Haste::Never {
            self.hurry(tag);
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

    pub(crate) fn write_name(&mut self, track: u64, name: &str) {
        let name = Value::Str(name);
        self.write(Tag::Name, 1 + record::value_bound(&name), |cursor| {
            cursor.put(track);
            record::write_value(0, &name, cursor);
        });
    }

    #[cold]
    fn hurry(&mut self, tag: Tag) {
        let is_early = self.terms.haste == Haste::Early;
        if !self.is_current() || is_early && !self.hub.is_early() {
            self.terms.haste = Haste::Never;
            return;
        }
        match tag {
            Tag::Push | Tag::HiddenPush => return self.depth += usize::from(is_early),
            Tag::Start | Tag::Name | Tag::Launch | Tag::Capture => return,
            Tag::Pop | Tag::Return => self.depth = self.depth.saturating_sub(1),
            _ => {}
        }
        if self.depth == 0 {
            self.hub.write_one(self.number, !is_early);
        }
    }

    /// A slow disk slows the thread here, and loses nothing. Fails if the recording has ended.
    #[cold]
    fn make_room(&mut self, size: usize) -> bool {
        if self.ring.size() < MOST_WORDS
            && self.is_current()
            && let Some(larger) = Ring::new((4 * self.ring.size()).clamp(size, MOST_WORDS))
        {
            self.ring.leave_for(Some(larger.clone()));
            (self.ring, self.position) = (larger, 0);
        }
        while self.is_current() && size <= self.ring.size() {
            let room = self.ring.room(self.position);
            if room >= size {
                self.allowance = room.min(MOST_WORDS / 4).max(size);
                if self.ring.size() - room >= MOST_WORDS / 8 {
                    self.hub.wake();
                }
                return true;
            }
            self.hub.write_all_if(|| self.ring.room(self.position) < size);
        }
        false
    }
}

impl Drop for RingWriter {
    fn drop(&mut self) {
        if self.is_current() {
            self.ring.leave_for(None);
            self.hub.release(self.ring.size());
        }
    }
}

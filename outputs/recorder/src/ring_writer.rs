//! A thread's end of its ring.

use crate::{
    clock::Clock,
    record::{self, Tag},
    ring::{self, Ring},
    session,
};
use gpu_range_core::{Hit, sys::keeping_errno, text::Text};
use std::{
    collections::HashMap,
    sync::Arc,
    thread::{self, Thread},
    time::Duration,
};

pub(crate) struct RingWriter {
    ring: Arc<Ring>,
    position: usize,
    /// The words that may be written before the ring's room is looked at again.
    allowance: usize,
    pub(crate) epoch: u64,
    pub(crate) clock: Clock,
    writer: Thread,
    /// The open ranges, counted only on a synchronous ring.
    depth: usize,
    /// The GPU tracks that this recording knows the names of.
    pub(crate) named_tracks: HashMap<u32, String>,
}

impl RingWriter {
    pub(crate) fn new(ring: Arc<Ring>, epoch: u64, clock: Clock, writer: Thread) -> Self {
        Self {
            ring,
            position: 0,
            allowance: ring::WORDS / 4,
            epoch,
            clock,
            writer,
            depth: 0,
            named_tracks: HashMap::new(),
        }
    }

    /// Appends a record. `body` writes what follows the head, which is `size` words at most.
    #[inline(always)]
    pub(crate) fn write(&mut self, tag: Tag, size: usize, body: impl FnOnce(&mut Cursor)) {
        // A range's time leaves out the wait for room at either end.
        let ended = matches!(tag, Tag::Pop | Tag::Return | Tag::End).then(|| self.clock.ticks());
        if self.allowance <= size && !self.wait_for_room(size + 1) {
            return;
        }
        let mut cursor = Cursor { ring: &self.ring, position: self.position.wrapping_add(1) };
        body(&mut cursor);
        let end = cursor.position;
        self.ring
            .put(self.position, record::head(tag, ended.unwrap_or_else(|| self.clock.ticks())));
        self.ring.publish(end);
        self.allowance -= end.wrapping_sub(self.position);
        self.position = end;
        if self.ring.is_synchronous {
            self.wait_for_file(tag);
        }
    }

    /// A forked child often ends in `_exit`, which runs no handler. So whenever none of its ranges
    /// is open, it waits until its events are written.
    #[cold]
    fn wait_for_file(&mut self, tag: Tag) {
        match tag {
            Tag::Push => self.depth += 1,
            Tag::Pop | Tag::Return => self.depth = self.depth.saturating_sub(1),
            _ => {}
        }
        if self.depth == 0 {
            self.wait_for_room(ring::WORDS);
        }
    }

    #[inline(always)]
    pub(crate) fn write_hit<const N: usize>(&mut self, tag: Tag, words: [u64; N], hit: &Hit) {
        self.write(
            tag,
            N + record::size_bound(hit),
            #[inline(always)]
            |cursor| {
                words.into_iter().for_each(|word| cursor.put(word));
                record::write_hit(hit, &mut |word| cursor.put(word));
            },
        );
    }

    pub(crate) fn write_name(&mut self, track: u64, name: &str) {
        let name = Text::new(name);
        self.write(Tag::Name, 3 + name.as_str().len() / 8, |cursor| {
            cursor.put(track);
            record::write_text(0, name.as_str(), &mut |word| cursor.put(word));
        });
    }

    /// A slow disk slows the thread here, and loses nothing. Fails if the recording has ended.
    #[cold]
    fn wait_for_room(&mut self, size: usize) -> bool {
        keeping_errno(|| {
            while self.epoch == session::epoch() && !self.ring.is_closed() {
                self.writer.unpark();
                let room = self.ring.room(self.position);
                if room >= size {
                    self.allowance = room.min(ring::WORDS / 4).max(size);
                    return true;
                }
                if self.ring.is_synchronous {
                    thread::yield_now()
                } else {
                    thread::sleep(Duration::from_micros(200))
                }
            }
            false
        })
    }
}

impl Drop for RingWriter {
    fn drop(&mut self) {
        self.ring.close();
    }
}

pub(crate) struct Cursor<'a> {
    ring: &'a Ring,
    position: usize,
}

impl Cursor<'_> {
    #[inline(always)]
    fn put(&mut self, word: u64) {
        self.ring.put(self.position, word);
        self.position = self.position.wrapping_add(1);
    }
}

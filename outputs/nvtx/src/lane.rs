//! One thread's batched events of one schema, laid out as the tool takes them.

use crate::{layout::Layout, names::Registration};
use gpu_range_core::VALUE_LIMIT;
use std::mem;

/// In words. The most is 32 KiB, or 1,024 plain ranges, and more only for ranges that are open.
const FIRST_SIZE: usize = 256;
const FULL_SIZE: usize = 4096;

/// Room for any event.
pub(crate) type Event = [u64; 4 + VALUE_LIMIT];

#[derive(Default)]
pub(crate) struct Lane {
    /// Set while it has events.
    schema: Option<&'static Registration>,
    event_size: usize,
    words: Vec<u64>,
    length: usize,
    /// The place of the end time of the innermost open range, or zero. Until the range ends, that
    /// word holds the same for the range round it. They share a domain, so they end in order.
    innermost: usize,
}

impl Lane {
    pub(crate) fn is_in_use(&self) -> bool {
        self.schema.is_some()
    }

    /// Makes sure that `vacant` gives room.
    pub(crate) fn prepare(&mut self, layout: &Layout, was_full: bool) {
        (self.schema, self.event_size) = (layout.schema, layout.words());
        if was_full || self.words.is_empty() {
            let size = (self.words.len() * 2).clamp(FIRST_SIZE, FULL_SIZE);
            self.words.resize(size.max(self.length * 2), 0);
        }
    }

    /// Where the next event goes.
    #[inline]
    pub(crate) fn vacant(&mut self) -> Option<&mut Event> {
        self.schema.and(self.words.get_mut(self.length..))?.first_chunk_mut()
    }

    /// Keeps what was written there. An event that is open waits for `end_innermost`.
    #[inline]
    pub(crate) fn keep(&mut self, is_open: bool) {
        let end = self.length + 1;
        if let Some(link) = self.words.get_mut(end).filter(|_| is_open) {
            *link = mem::replace(&mut self.innermost, end) as u64;
        }
        self.length += self.event_size;
    }

    #[inline]
    pub(crate) fn end_innermost(&mut self, time: u64) {
        if let Some(end) = self.words.get_mut(self.innermost) {
            self.innermost = mem::replace(end, time) as usize;
        }
    }

    /// Hands over the events that are whole, and moves the open ones to the front.
    pub(crate) fn submit(&mut self, send: impl FnOnce(&Registration, &[u64])) {
        let Self { schema: Some(schema), event_size, words, length, innermost } = self else {
            return;
        };
        // The tool takes events in any order, and each call costs it microseconds.
        let mut whole = *length;
        while let Some(start) = innermost.checked_sub(1) {
            (*innermost, whole) = (words[start + 1] as usize, whole - *event_size);
            (0..*event_size).for_each(|word| words.swap(start + word, whole + word));
        }
        send(schema, &words[..whole]);
        words.copy_within(whole..*length, 0);
        *length -= whole;
        for end in (1..*length).step_by(*event_size) {
            words[end] = mem::replace(innermost, end) as u64;
        }
        self.schema = self.schema.filter(|_| self.length != 0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::{prelude::*, test_runner::RngSeed};

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(9), ..Default::default() })]

        #[test]
        fn each_range_is_sent_once_with_its_own_end(steps in prop::collection::vec(0..5_u8, 0..200)) {
            static SCHEMA: Registration = Registration { domain: 0, id: 1, index: 0 };
            let mut lane = Lane { event_size: 5, words: vec![0; 2000], ..Lane::default() };
            let (mut open, mut ended, mut sent) = (Vec::new(), Vec::new(), Vec::new());
            for (time, step) in (1000..).zip(steps.into_iter().chain([4])) {
                match step {
                    0 | 1 => {
                        lane.schema = Some(&SCHEMA);
                        lane.vacant().unwrap()[..5].fill(time);
                        lane.keep(true);
                        open.push(time);
                    }
                    2 | 3 => if let Some(begin) = open.pop() {
                        lane.end_innermost(time);
                        ended.push([begin, time, begin, begin, begin]);
                    }
                    _ => lane.submit(|_, events| sent.extend_from_slice(events.as_chunks::<5>().0)),
                }
            }
            ended.sort();
            sent.sort();
            prop_assert_eq!((sent, lane.is_in_use()), (ended, !open.is_empty()));
        }
    }
}

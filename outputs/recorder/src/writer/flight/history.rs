//! The latest events, in bounded memory.

use crate::writer::event::Event;
use std::collections::VecDeque;

const MOST_EVENTS: usize = (16 << 20) / size_of::<Kept>();
const MOST_WORDS: usize = (4 << 20) / size_of::<u64>();
/// More than the details of any one event.
const SPARE_WORDS: usize = 1 << 15;

pub(super) struct Kept {
    pub(super) event: Event,
    /// Where its details end, counted from the first word there ever was. It wraps.
    details_end: u32,
    pub(super) is_written: bool,
}

pub(super) struct History {
    pub(super) events: VecDeque<Kept>,
    words: VecDeque<u64>,
    forgotten_words: u32,
    /// No event that it has forgotten ended later.
    pub(super) forgotten_until: u64,
}

impl History {
    pub(super) fn new() -> Self {
        let (events, words) =
            (VecDeque::with_capacity(MOST_EVENTS), VecDeque::with_capacity(MOST_WORDS));
        Self { events, words, forgotten_words: 0, forgotten_until: 0 }
    }

    #[inline(always)]
    pub(super) fn add(
        &mut self,
        event: Event,
        details: impl Iterator<Item = u64>,
        is_written: bool,
    ) {
        while (self.events.len() == MOST_EVENTS || self.words.len() > MOST_WORDS - SPARE_WORDS)
            && let Some(oldest) = self.events.pop_front()
        {
            if oldest.details_end != self.forgotten_words {
                self.words.drain(..self.place(oldest.details_end));
            }
            self.forgotten_words = oldest.details_end;
            self.forgotten_until = self.forgotten_until.max(oldest.event.end);
        }
        details.for_each(|word| self.words.push_back(word));
        let details_end = self.forgotten_words.wrapping_add(self.words.len() as u32);
        self.events.push_back(Kept { event, details_end, is_written });
    }

    #[inline(always)]
    fn place(&self, word: u32) -> usize {
        word.wrapping_sub(self.forgotten_words) as usize
    }

    pub(super) fn details(&self, index: usize) -> impl Iterator<Item = &u64> {
        let end = |index: usize| self.place(self.events[index].details_end);
        self.words.range(index.checked_sub(1).map_or(0, end)..end(index))
    }
}

#[cfg(test)]
mod tests {
    use super::{History, MOST_EVENTS, MOST_WORDS};
    use crate::writer::event::{Event, Shape};
    use std::iter::repeat_n;

    #[test]
    fn it_stays_in_its_memory_and_each_event_keeps_its_details() {
        let mut history = History { forgotten_words: u32::MAX - 1000, ..History::new() };
        let (memory, count) =
            ((history.events.capacity(), history.words.capacity()), 2 * MOST_EVENTS as u64);
        let length = |time: u64| if time < count / 2 { time % 2 } else { time % 13 } as usize;
        for time in 0..count {
            let event = Event { thread: 0, begin: time, end: time, shape: Shape::Visit(0) };
            history.add(event, repeat_n(time, length(time)), false);
        }
        assert_eq!((history.events.capacity(), history.words.capacity()), memory);
        assert!(history.words.len() > MOST_WORDS / 2);
        for (index, time) in (history.forgotten_until + 1..count).enumerate() {
            assert!(history.details(index).copied().eq(repeat_n(time, length(time))));
        }
    }
}

//! Stretches of the history that go to the file: what is there now, and what is yet to come.

use super::history::History;
use crate::writer::event::Event;
use std::{cmp::Reverse, collections::VecDeque, mem};

/// How many go on taking events that come late.
const OPEN_EXCERPTS: usize = 64;

#[derive(Clone, Copy)]
pub(super) struct Excerpt {
    begin: u64,
    end: u64,
    /// How many more events it takes from each history.
    room: [usize; 2],
    /// A call's prefers long events, and any other late ones.
    is_call: bool,
    is_cut: bool,
}

impl Excerpt {
    pub(super) fn of_call([begin, end]: [u64; 2], room: usize) -> Self {
        Self { begin, end, room: [room; 2], is_call: true, is_cut: false }
    }

    pub(super) fn leading_up([begin, end]: [u64; 2], room: usize) -> Self {
        Self { begin, end, room: [room; 2], is_call: false, is_cut: false }
    }

    fn overlaps(&self, since: u64, end: u64) -> bool {
        since <= self.end && self.begin <= end
    }

    /// Says whether it was a call's that had lacked nothing.
    fn cut(&mut self) -> bool {
        !mem::replace(&mut self.is_cut, true) && self.is_call
    }
}

#[derive(Default)]
pub(super) struct Excerpts {
    pub(super) due: Vec<Excerpt>,
    open: VecDeque<Excerpt>,
    /// None of those ends later.
    horizon: u64,
    /// The calls that lack some events.
    pub(super) incomplete: u64,
}

impl Excerpts {
    /// For an event that has only now come: a range ends, or a GPU's work is reported.
    #[inline(always)]
    pub(super) fn want(&mut self, side: usize, since: u64, end: u64) -> bool {
        since < self.horizon && self.make_room(side, since, end)
    }

    #[cold]
    fn make_room(&mut self, side: usize, since: u64, end: u64) -> bool {
        // The ranges round a call are few, and say where it belongs.
        let takes = |excerpt: &&mut Excerpt| {
            excerpt.overlaps(since, end)
                && (excerpt.room[side] != 0 || since <= excerpt.begin && excerpt.end <= end)
        };
        if let Some(excerpt) = self.open.iter_mut().find(takes) {
            excerpt.room[side] = excerpt.room[side].saturating_sub(1);
            return true;
        }
        for excerpt in self.open.iter_mut().filter(|excerpt| excerpt.overlaps(since, end)) {
            self.incomplete += u64::from(excerpt.cut());
        }
        false
    }

    /// Gives the places in the history of the events that are due, in order, and marks them written.
    pub(super) fn pick(&mut self, side: usize, history: &mut History) -> Vec<usize> {
        let mut picked = Vec::new();
        let is_in = |excerpt: &Excerpt, event: &Event| excerpt.overlaps(event.since(), event.end);
        let is_due = |event: &Event| self.due.iter().any(|excerpt| is_in(excerpt, event));
        let events = history.events.iter().enumerate();
        let candidates: Vec<_> =
            events.filter_map(|(index, kept)| is_due(&kept.event).then_some(index)).collect();
        for excerpt in &mut self.due {
            let events = &mut history.events;
            let is_new =
                |index: &usize| !events[*index].is_written && is_in(excerpt, &events[*index].event);
            let mut own: Vec<_> = candidates.iter().copied().filter(is_new).collect();
            let is_cut = own.len() > excerpt.room[side];
            if is_cut {
                let worth = |Event { begin, end, .. }: Event| {
                    if excerpt.is_call { end - begin } else { end }
                };
                own.select_nth_unstable_by_key(excerpt.room[side], |index| {
                    Reverse(worth(events[*index].event))
                });
                own.truncate(excerpt.room[side]);
            }
            if is_cut || excerpt.begin < history.forgotten_until {
                self.incomplete += u64::from(excerpt.cut());
            }
            own.iter().for_each(|index| events[*index].is_written = true);
            excerpt.room[side] -= own.len();
            picked.append(&mut own);
        }
        picked.sort_unstable();
        picked
    }

    /// Both histories have been picked from, so those that were due now take what comes late.
    pub(super) fn open_due(&mut self) {
        for excerpt in self.due.drain(..) {
            self.horizon = self.horizon.max(excerpt.end + 1);
            self.open.push_front(excerpt);
        }
        self.open.truncate(OPEN_EXCERPTS);
    }
}

//! `GPU_RANGE_WINDOW=slow:..`: keeps recent events, and picks those round each slow call.

mod excerpts;
mod history;
mod ration;

use super::event::Event;
use excerpts::{Excerpt, Excerpts};
use gpu_range_core::filter::Filter;
use gpu_range_trace::{RowId, Rule, Selection, Table};
use history::History;
use ration::Ration;
use std::time::Duration;

/// The most events that each history gives of a slow call's time, and of the time just before it.
const DURING: usize = 8192;
const BEFORE: usize = 2048;
/// How many of the latest ordinary calls are written with it, and the most events of each.
const ORDINARY_CALLS: usize = 4;
const ORDINARY: usize = 2048;
/// Threads that make calls are remembered by their ids' remainders.
const CALLERS: usize = 1024;

pub(crate) struct Flight {
    limit: u64,
    filter: &'static Filter,
    /// By row.
    are_calls: Vec<bool>,
    /// One for the threads that make calls, and one for the rest, which could else crowd them out.
    histories: [History; 2],
    callers: Box<[u32; CALLERS]>,
    excerpts: Excerpts,
    ration: Ration,
    ordinary: [Option<[u64; 2]>; ORDINARY_CALLS],
    /// The beginnings of the calls that have been written, and are still open.
    hangs: Vec<u64>,
    counts: Selection,
}

impl Flight {
    pub(super) fn new(limit: Duration, filter: &'static Filter) -> Box<Self> {
        let (are_calls, excerpts, ration, ordinary, hangs) = Default::default();
        let (histories, callers) =
            ([History::new(), History::new()], Box::new([u32::MAX; CALLERS]));
        let counts = Selection::new(Rule::Slow(limit), filter.to_string());
        let limit = limit.as_nanos().try_into().unwrap_or(u64::MAX);
        Box::new(Self {
            limit,
            filter,
            are_calls,
            histories,
            callers,
            excerpts,
            ration,
            ordinary,
            hangs,
            counts,
        })
    }

    /// Says whether the event is to be written now.
    #[inline(always)]
    pub(super) fn keep(&mut self, event: Event, details: impl Iterator<Item = u64>) -> bool {
        let side = usize::from(self.callers[event.thread as usize % CALLERS] != event.thread);
        let is_wanted = self.excerpts.want(side, event.since(), event.end);
        self.histories[side].add(event, details, is_wanted);
        is_wanted
    }

    #[inline(always)]
    pub(super) fn is_call(&mut self, row: RowId, table: &Table) -> bool {
        while self.are_calls.len() <= row {
            self.ask_filter(table);
        }
        self.are_calls[row]
    }

    #[cold]
    fn ask_filter(&mut self, table: &Table) {
        let key = table.key(self.are_calls.len());
        self.are_calls.push(self.filter.admits_name(key.domain.as_deref(), &key.label));
    }

    #[inline(always)]
    pub(super) fn call_ended(&mut self, thread: u32, [begin, end]: [u64; 2]) {
        self.callers[thread as usize % CALLERS] = thread;
        if end - begin > self.limit {
            return self.slow_call_ended([begin, end]);
        }
        self.ordinary[self.counts.calls as usize % ORDINARY_CALLS] = Some([begin, end]);
        self.counts.calls += 1;
    }

    #[cold]
    fn slow_call_ended(&mut self, call @ [begin, end]: [u64; 2]) {
        if let Some(index) = self.hangs.iter().position(|hang| *hang == begin) {
            self.hangs.remove(index);
            self.excerpts.due.push(Excerpt::of_call(call, DURING));
        } else if self.ration.allows(end - begin, end) {
            self.pick(call);
        } else {
            (self.counts.calls, self.counts.picked) =
                (self.counts.calls + 1, self.counts.picked + 1);
        }
    }

    /// For a call that is open, and long enough to be shown so.
    pub(super) fn call_lingers(&mut self, begin: u64, now: u64) {
        let age = now - begin;
        if age / 2 > self.limit && !self.is_hang(begin) && self.ration.allows(age, now) {
            self.hangs.push(begin);
            self.pick([begin, now]);
        }
    }

    pub(super) fn is_hang(&self, begin: u64) -> bool {
        self.hangs.contains(&begin)
    }

    /// When the latest call that hangs began.
    pub(super) fn latest_hang(&self) -> Option<u64> {
        self.hangs.iter().max().copied()
    }

    fn pick(&mut self, call @ [begin, _]: [u64; 2]) {
        let Selection { calls, picked, written, .. } = &mut self.counts;
        [calls, picked, written].into_iter().for_each(|count| *count += 1);
        let is_remembered = |[begin, _]: &[u64; 2]| *begin > self.histories[0].forgotten_until;
        let ordinary = self.ordinary.into_iter().flatten().filter(is_remembered);
        let due = &mut self.excerpts.due;
        due.push(Excerpt::of_call(call, DURING));
        due.extend(ordinary.map(|call| Excerpt::of_call(call, ORDINARY)));
        due.push(Excerpt::leading_up(
            [begin.saturating_sub(self.limit), begin.saturating_sub(1)],
            BEFORE,
        ));
    }

    /// Gives the events round the calls that were picked since the last time, if any were. Every
    /// ring should have been read since.
    pub(super) fn give_picked(&mut self, mut write: impl FnMut(&Event, &[u64])) -> bool {
        if self.excerpts.due.is_empty() {
            return false;
        }
        let mut details = Vec::new();
        for (side, history) in self.histories.iter_mut().enumerate() {
            for index in self.excerpts.pick(side, history) {
                details.clear();
                details.extend(history.details(index));
                write(&history.events[index].event, &details);
            }
        }
        self.excerpts.open_due();
        true
    }

    pub(super) fn selection(&self) -> Selection {
        let mut selection = self.counts.clone();
        selection.incomplete = self.excerpts.incomplete;
        selection
    }
}

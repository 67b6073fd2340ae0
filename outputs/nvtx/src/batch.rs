//! Events that are stamped here, and reach the tool in bulk.

use crate::{abi, clock::Clock, handles::Handles, names::Registration, table};
use gpu_range_core::{sys::NoDropLocal, window};
use std::{cell::Cell, ptr};

/// 32 KiB, or 1,024 plain ranges.
const LANE_WORDS: usize = 4096;
/// Schemas past this many share lanes, and take turns in them.
const LANES: usize = 32;

/// One schema's waiting events.
#[derive(Default)]
struct Lane {
    schema: Option<&'static Registration>,
    words: Vec<u64>,
}

/// One thread's waiting events.
struct Waiting {
    lanes: Vec<Lane>,
    has_any: bool,
    /// The first event that ends after this time has them all submitted.
    deadline: u64,
}

thread_local! {
    /// The open ranges that began a batch.
    static ROOTS: Cell<usize> = const { Cell::new(0) };
    /// Set while there is one, if the tool takes batches.
    static CLOCK: Cell<Option<Clock>> = const { Cell::new(None) };
    static WAITING: NoDropLocal<Waiting> = const {
        NoDropLocal::new(Waiting { lanes: Vec::new(), has_any: false, deadline: 0 })
    };
}

#[inline]
pub(crate) fn is_open() -> bool {
    ROOTS.get() != 0
}

pub(crate) fn open_root() {
    ROOTS.set(ROOTS.get() + 1);
    CLOCK.set(Clock::get());
}

pub(crate) fn close_root() {
    ROOTS.set(ROOTS.get().saturating_sub(1));
    CLOCK.set(CLOCK.get().filter(|_| is_open()));
}

/// The clock, if the site's event may wait.
///
/// Only this thread can submit its events, and the tool drops those that come after its window
/// has closed. So inside a window that another thread may close, they go live.
#[inline]
pub(crate) fn clock_for(site: &Handles) -> Option<Clock> {
    CLOCK.get().filter(|_| site.can_wait && !window::may_close_elsewhere())
}

/// Adds an event that ends now. A range has a `begin`.
#[inline(always)]
pub(crate) fn add(
    schema: &'static Registration,
    begin: Option<u64>,
    [label, style]: [u64; 2],
    values: &[u64],
) {
    let clock = CLOCK.get();
    // A range may end after its batch has.
    let end = clock.or_else(Clock::get).map_or(0, Clock::now);
    NoDropLocal::with(
        &WAITING,
        #[inline(always)]
        |waiting| {
            let words = waiting.room_for(schema, 4 + values.len());
            match begin {
                Some(begin) => words.extend([begin, end, label, style]),
                None => words.extend([end, label, style]),
            }
            values.iter().for_each(|value| words.push(*value));
            // With no batch left open, nothing else would submit it.
            if end >= waiting.deadline || clock.is_none() {
                waiting.submit();
            }
        },
    );
}

/// For the end of a live range: the tool may stop collecting at any time, and takes nothing then.
#[inline]
pub(crate) fn submit_if_old() {
    if let Some(clock) = CLOCK.get() {
        NoDropLocal::with(&WAITING, |all| {
            (all.has_any && clock.now() >= all.deadline).then(|| all.submit())
        });
    }
}

impl Waiting {
    #[inline(always)]
    fn room_for(&mut self, schema: &'static Registration, words: usize) -> &mut Vec<u64> {
        let index = schema.index % LANES;
        let has_room = |lane: &Lane| {
            lane.schema.is_some_and(|own| ptr::eq(own, schema))
                && lane.words.len() + words <= LANE_WORDS
        };
        if !self.lanes.get(index).is_some_and(has_room) {
            self.begin_lane(index, schema);
        }
        &mut self.lanes[index].words
    }

    #[cold]
    fn begin_lane(&mut self, index: usize, schema: &'static Registration) {
        self.lanes.resize_with(self.lanes.len().max(index + 1), Lane::default);
        if self.lanes[index].schema.is_some() {
            self.submit();
        }
        self.lanes[index].schema = Some(schema);
        self.lanes[index].words.reserve_exact(LANE_WORDS);
        self.has_any = true;
    }

    #[cold]
    fn submit(&mut self) {
        // A forked child has no clock, and drops what its parent left waiting.
        let clock = Clock::get();
        for lane in &mut self.lanes {
            if let Some((schema, submit)) = lane.schema.take().zip(clock.and(table::submit_batch()))
            {
                let batch = abi::EventBatch {
                    event_schema_id: schema.id,
                    size: size_of_val(&lane.words[..]),
                    events: lane.words.as_ptr().cast(),
                    scope: abi::SCOPE_CURRENT_SW_THREAD,
                    flags: abi::BATCH_FLAG_UNSORTED,
                    flex_data: 0,
                    flex_data_size: 0,
                    flex_data_offset: 0,
                };
                // SAFETY: the lane holds whole events of this schema, and outlives the call.
                unsafe { submit(schema.domain, &batch) };
            }
            lane.words.clear();
        }
        self.has_any = false;
        self.deadline = clock.map_or(0, Clock::now) + Clock::UNDER_A_MILLISECOND;
    }
}

pub(crate) fn submit() {
    NoDropLocal::with(&WAITING, |waiting| waiting.has_any.then(|| waiting.submit()));
}

pub(crate) fn release_thread() {
    submit();
    NoDropLocal::with(&WAITING, |waiting| waiting.lanes = Vec::new());
}

/// The child's events stay live: nsys fails to import a report in which one submitted a batch.
pub(crate) fn stop_in_child() {
    Clock::stop();
    ROOTS.set(0);
    CLOCK.set(None);
}

//! Events that are stamped here, and reach the tool in bulk.

use crate::{
    abi,
    clock::Clock,
    handles::Handles,
    names::{self, Purpose, Told},
    schema::{Entries, Role},
    table,
};
use gpu_range_core::{sys::NoDropLocal, window};
use std::{cell::Cell, hint::black_box, ptr};

/// 32 KiB, or 1,024 plain ranges.
const LANE_WORDS: usize = 4096;
/// Schemas past this many share lanes, and take turns in them.
const LANES: usize = u32::BITS as usize;

/// One schema's waiting events.
struct Lane {
    schema: Option<&'static Told>,
    length: usize,
    words: Option<Box<[u64; LANE_WORDS]>>,
}

/// One thread's waiting events.
struct Waiting {
    lanes: [Lane; LANES],
    /// A bit for each lane that has a schema.
    in_use: u32,
    /// The first event that ends after this time has them all submitted.
    deadline: u64,
}

thread_local! {
    /// The open ranges that began a batch.
    static ROOTS: Cell<usize> = const { Cell::new(0) };
    /// Set while there is one, if the tool takes batches.
    static CLOCK: Cell<Option<Clock>> = const { Cell::new(None) };
    static WAITING: NoDropLocal<Waiting> = const {
        let lanes = [const { Lane { schema: None, length: 0, words: None } }; LANES];
        NoDropLocal::new(Waiting { lanes, in_use: 0, deadline: 0 })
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

/// The clock, if the thread is in a batch that the tool takes.
#[inline]
pub(crate) fn clock() -> Option<Clock> {
    CLOCK.get()
}

/// The clock, if the site's event may wait.
///
/// Only this thread can submit its events, and the tool drops those that come after its window
/// has closed. So inside a window that another thread may close, they go live.
#[inline]
pub(crate) fn clock_for(site: &Handles) -> Option<Clock> {
    CLOCK.get().filter(|_| site.can_wait && !window::may_close_elsewhere())
}

/// A range may end after its batch has.
#[inline]
fn now() -> u64 {
    CLOCK.get().or_else(Clock::get).map_or(0, Clock::now)
}

/// The schema of the site's events that have no values.
#[inline]
pub(crate) fn bare_schema(site: &Handles, role: Role) -> Option<&'static Told> {
    #[cold]
    #[inline(never)]
    fn register(domain: abi::Handle, role: Role) -> &'static Told {
        let description = if role == Role::Mark { "mark" } else { "range" };
        names::once(domain, Purpose::Schema, description, &|| Entries::register(domain, role, None))
    }
    site.told(&site.bare_schemas[usize::from(role == Role::Mark)], |domain| register(domain, role))
}

/// An event that ends now. A range has a `begin`.
#[derive(Clone, Copy)]
pub(crate) struct Event<'a> {
    pub(crate) schema: &'static Told,
    pub(crate) begin: Option<u64>,
    pub(crate) label_and_style: [u64; 2],
    pub(crate) values: &'a [u64],
}

impl Event<'_> {
    /// With the usual case in line.
    #[inline(always)]
    pub(crate) fn add_quickly(self) {
        let is_due = match CLOCK.get() {
            Some(Clock::Tsc(tsc)) => NoDropLocal::with(
                &WAITING,
                #[inline(always)]
                |waiting| self.write(waiting, tsc.read()),
            )
            .flatten(),
            _ => None,
        };
        match is_due {
            Some(false) => {}
            Some(true) => submit(),
            None => self.add(),
        }
    }

    #[inline(never)]
    pub(crate) fn add(self) {
        let time = now();
        NoDropLocal::with(&WAITING, |waiting| {
            let lane = &waiting.lanes[self.schema.index % LANES];
            if !self.belongs_in(lane) || lane.length + self.size() > LANE_WORDS {
                waiting.begin_lane(self.schema);
            }
            let is_due = self.write(waiting, time);
            // With no root left, this range ended out of order and nothing else would submit it.
            (is_due == Some(true) || !is_open()).then(|| waiting.submit())
        });
    }

    #[inline(always)]
    fn belongs_in(self, lane: &Lane) -> bool {
        lane.schema.is_some_and(|own| ptr::eq(own, self.schema))
    }

    /// In words.
    #[inline(always)]
    fn size(self) -> usize {
        usize::from(self.begin.is_some()) + 3 + self.values.len()
    }

    /// Says whether the events are now due, unless its lane is another schema's or full.
    #[inline(always)]
    fn write(self, waiting: &mut Waiting, time: u64) -> Option<bool> {
        let lane = &mut waiting.lanes[self.schema.index % LANES];
        let end = self.belongs_in(lane).then(|| lane.length + self.size())?;
        let (times, [label, style]) = (usize::from(self.begin.is_some()), self.label_and_style);
        let event = lane.words.as_mut()?.get_mut(lane.length..end)?;
        *event.first_mut()? = self.begin.unwrap_or(time);
        let (header, rest) = event.get_mut(times..)?.split_first_chunk_mut()?;
        *header = [time, label, style];
        rest.get_mut(..self.values.len())?.copy_from_slice(self.values);
        lane.length = end;
        Some(time >= waiting.deadline)
    }
}

/// For the end of a live range: the tool may stop collecting at any time, and takes nothing then.
#[inline]
pub(crate) fn submit_if_old() {
    #[inline(never)]
    fn check(clock: Clock) {
        NoDropLocal::with(&WAITING, |all| {
            (all.in_use != 0 && clock.now() >= all.deadline).then(|| all.submit())
        });
    }
    CLOCK.get().into_iter().for_each(check);
}

impl Waiting {
    #[cold]
    #[inline(never)]
    fn begin_lane(&mut self, schema: &'static Told) {
        let index = schema.index % LANES;
        if self.lanes[index].schema.is_some() {
            self.submit();
        }
        self.lanes[index].schema = Some(schema);
        self.lanes[index].words.get_or_insert_with(|| Box::new([0; LANE_WORDS]));
        self.in_use |= 1 << index;
    }

    #[inline(never)]
    fn submit(&mut self) {
        while let Some(lane) = self.lanes.get_mut(self.in_use.trailing_zeros() as usize) {
            self.in_use &= self.in_use - 1;
            // A forked child has no clock, and drops what its parent left waiting.
            if let (Some(schema), Some(words)) = (lane.schema.take(), &lane.words)
                && let Some(submit) = Clock::get().and(table::submit_batch())
            {
                let batch = abi::EventBatch {
                    event_schema_id: schema.answer(),
                    size: lane.length * 8,
                    events: words.as_ptr().cast(),
                    scope: abi::SCOPE_CURRENT_SW_THREAD,
                    flags: abi::BATCH_FLAG_UNSORTED,
                    flex_data: 0,
                    flex_data_size: 0,
                    flex_data_offset: 0,
                };
                // SAFETY: the lane holds whole events of this schema, and outlives the call.
                unsafe { submit(schema.domain, &batch) };
            }
            lane.length = 0;
        }
        self.deadline = now() + Clock::UNDER_A_MILLISECOND;
    }
}

#[inline(never)]
pub(crate) fn submit() {
    NoDropLocal::with(&WAITING, |waiting| (waiting.in_use != 0).then(|| waiting.submit()));
}

pub(crate) fn release_thread() {
    submit();
    NoDropLocal::with(&WAITING, |waiting| {
        // Hidden from the compiler, which would write the loop out 32 times.
        black_box(&mut waiting.lanes[..]).iter_mut().for_each(|lane| lane.words = None);
    });
}

/// The child's events stay live: nsys fails to import a report in which one submitted a batch.
pub(crate) fn stop_in_child() {
    Clock::stop();
    ROOTS.set(0);
    CLOCK.set(None);
}

//! Events that are stamped here, and reach the tool in bulk.

use crate::{
    abi,
    clock::Clock,
    handles::Handles,
    names::{self, Schema},
    schema::{Entries, Role},
    table,
};
use gpu_range_core::window;
use gpu_range_support::Lasting;
use std::{cell::Cell, mem};

/// A thread submits when it holds this much: 32 KiB, or 1,024 plain ranges.
const FULL_WORDS: usize = 4096;
/// What a thread's buffers keep between submissions, together.
const KEPT_WORDS: usize = 16 * FULL_WORDS;

/// One thread's waiting events.
struct Waiting {
    /// By their schema's index.
    buffers: Vec<Vec<u64>>,
    /// The schemas whose buffers are not empty.
    in_use: Vec<&'static Schema>,
    words: usize,
    /// The first event that ends after this time has them all submitted.
    deadline: u64,
}

const NOTHING: Waiting = Waiting { buffers: Vec::new(), in_use: Vec::new(), words: 0, deadline: 0 };

thread_local! {
    /// The open ranges that began a batch.
    static ROOTS: Cell<usize> = const { Cell::new(0) };
    /// Set while there is one, if the tool takes batches.
    static CLOCK: Cell<Option<Clock>> = const { Cell::new(None) };
    static WAITING: Lasting<Waiting> = const { Lasting::new(NOTHING) };
}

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

/// The time at which a stamped range ends.
#[inline]
pub(crate) fn now() -> u64 {
    CLOCK.get().or_else(Clock::get).map_or(0, Clock::now)
}

/// The schema of the site's events that have no values.
#[inline]
pub(crate) fn bare_schema(site: &Handles, role: Role) -> Option<&'static Schema> {
    let register = || {
        let description = if role == Role::Mark { "mark" } else { "range" };
        let register = || Entries::new(role).map_or(0, |entries| entries.register(site.domain));
        names::schema(site.domain, description, &register)
    };
    site.bare_schemas[usize::from(role == Role::Mark)].get_or_make(register)?.as_ref()
}

/// Adds an event that ended at `time`.
#[inline(always)]
pub(crate) fn add(schema: &'static Schema, time: u64, header: &[u64], values: &[u64]) {
    let is_due = Lasting::with(&WAITING, |waiting| {
        let words = header.len() + values.len();
        let buffer = match waiting.buffers.get_mut(schema.index) {
            Some(buffer) if !buffer.is_empty() && buffer.capacity() - buffer.len() >= words => {
                buffer
            }
            _ => waiting.make_room(schema, words),
        };
        buffer.extend_from_slice(header);
        values.iter().for_each(|word| buffer.push(*word));
        waiting.words += words;
        waiting.words >= FULL_WORDS || time >= waiting.deadline
    });
    // With no root left, this range ended out of order and nothing else would submit it.
    if is_due == Some(true) || !is_open() {
        submit();
    }
}

/// For the end of a live range: the tool may stop collecting at any time, and takes nothing then.
#[inline]
pub(crate) fn submit_if_old() {
    if let Some(clock) = CLOCK.get()
        && Lasting::with(&WAITING, |waiting| waiting.words != 0 && clock.now() >= waiting.deadline)
            == Some(true)
    {
        submit();
    }
}

impl Waiting {
    #[cold]
    fn make_room(&mut self, schema: &'static Schema, words: usize) -> &mut Vec<u64> {
        while self.buffers.len() <= schema.index {
            self.buffers.push(Vec::new());
        }
        let buffer = &mut self.buffers[schema.index];
        if buffer.is_empty() {
            self.in_use.push(schema);
        }
        buffer.reserve(words);
        buffer
    }
}

#[inline(never)]
pub(crate) fn submit() {
    Lasting::with(&WAITING, |waiting| {
        let kept = KEPT_WORDS / waiting.buffers.len().max(1);
        while let Some(schema) = waiting.in_use.pop() {
            let buffer = &mut waiting.buffers[schema.index];
            let batch = abi::EventBatch {
                event_schema_id: schema.id,
                size: buffer.len() * 8,
                events: buffer.as_ptr().cast(),
                scope: abi::SCOPE_CURRENT_SW_THREAD,
                flags: abi::BATCH_FLAG_UNSORTED,
                flex_data: 0,
                flex_data_size: 0,
                flex_data_offset: 0,
            };
            if let Some(submit) = table::submit_batch().filter(|_| Clock::get().is_some()) {
                // SAFETY: the buffer holds whole events of this schema, and outlives the call.
                unsafe { submit(schema.domain, &batch) };
            }
            if buffer.capacity() > kept { *buffer = Vec::new() } else { buffer.clear() }
        }
        waiting.words = 0;
        waiting.deadline = CLOCK.get().map_or(0, |clock| clock.now() + Clock::UNDER_A_MILLISECOND);
    });
}

pub(crate) fn release_thread() {
    submit();
    Lasting::with(&WAITING, |waiting| *waiting = NOTHING);
}

/// What waits is the parent's to submit, and the child's events stay live: nsys fails to import a
/// report in which a forked child submitted a batch.
pub(crate) fn stop_in_child() {
    Clock::stop();
    ROOTS.set(0);
    CLOCK.set(None);
    Lasting::with(&WAITING, |waiting| mem::forget(mem::replace(waiting, NOTHING)));
}

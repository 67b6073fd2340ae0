//! Events that are stamped here, and reach the tool in bulk.

use crate::{
    abi, clock::Clock, handles::Handles, lane::Lane, layout::Layout, names::Registration,
    schema::Role, table,
};
use gpu_range_core::{Hit, sys::NoDropLocal, window};
use std::cell::Cell;

/// One thread's waiting events.
struct Waiting {
    /// By their schemas' indices.
    lanes: Vec<Lane>,
    in_use: Vec<usize>,
    /// The first event that ends after this time has them all submitted.
    deadline: u64,
}

const NONE: Waiting = Waiting { lanes: Vec::new(), in_use: Vec::new(), deadline: 0 };

thread_local! {
    /// The open ranges that began a batch.
    static ROOTS: Cell<usize> = const { Cell::new(0) };
    /// Set while there is one, if the tool takes batches.
    static CLOCK: Cell<Option<Clock>> = const { Cell::new(None) };
    static WAITING: NoDropLocal<Waiting> = const { NoDropLocal::new(NONE) };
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

/// Writes a mark or the begin of a range, and gives its lane, unless the tool refuses such values.
#[inline(always)]
pub(crate) fn add(site: &Handles, hit: &Hit, role: Role, clock: Clock) -> Option<usize> {
    #[cold]
    #[inline(never)]
    fn prepare_and_add(
        waiting: &mut Waiting,
        site: &Handles,
        hit: &Hit,
        role: Role,
        clock: Clock,
    ) -> Option<usize> {
        let layout = site.layouts.get(role, hit.values());
        waiting.prepare(layout.lane?, layout);
        waiting.add(site, hit, role, layout, clock.now())
    }
    // Reading the clock waits for the instructions before it, so it comes first.
    let time = clock.now();
    NoDropLocal::with(
        &WAITING,
        #[inline(always)]
        |waiting| {
            let usual = site.layouts.first(role).and_then(
                #[inline(always)]
                |layout| waiting.add(site, hit, role, layout, time),
            );
            usual.or_else(|| prepare_and_add(waiting, site, hit, role, clock))
        },
    )?
}

/// Ends the innermost range of this lane.
#[inline]
pub(crate) fn end(lane: usize) {
    let clock = CLOCK.get();
    // A range may end after its batch has, and then nothing else would submit it.
    let time = clock.or_else(Clock::get).map_or(0, Clock::now);
    NoDropLocal::with(
        &WAITING,
        #[inline(always)]
        |waiting| {
            waiting.lanes.get_mut(lane)?.end_innermost(time);
            (time >= waiting.deadline || clock.is_none()).then(|| waiting.submit())
        },
    );
}

/// For the end of any other event: the tool may stop collecting at any time, and takes nothing then.
pub(crate) fn submit_if_old() {
    if let Some(clock) = CLOCK.get() {
        NoDropLocal::with(&WAITING, |all| {
            (!all.in_use.is_empty() && clock.now() >= all.deadline).then(|| all.submit())
        });
    }
}

impl Waiting {
    /// `None` if the values have another layout, or its lane must be prepared.
    #[inline(always)]
    fn add(
        &mut self,
        site: &Handles,
        hit: &Hit,
        role: Role,
        layout: &Layout,
        time: u64,
    ) -> Option<usize> {
        let lane = self.lanes.get_mut(layout.lane?)?;
        let (header, values) = lane.vacant()?.split_at_mut(role.header_words());
        layout.write(hit.values(), values)?;
        *header.last_chunk_mut()? = site.label_and_style(hit.color());
        header[0] = time;
        lane.keep(role == Role::Range);
        layout.lane
    }

    #[cold]
    fn prepare(&mut self, lane: usize, layout: &Layout) {
        self.lanes.resize_with(self.lanes.len().max(lane + 1), Lane::default);
        let was_full = self.lanes[lane].is_in_use() && self.lanes[lane].vacant().is_none();
        if was_full {
            self.submit();
        }
        if !self.lanes[lane].is_in_use() {
            self.in_use.push(lane);
        }
        self.lanes[lane].prepare(layout, was_full);
    }

    #[cold]
    fn submit(&mut self) {
        // A forked child has no clock, and drops what its parent left waiting.
        let Some(clock) = Clock::get() else { return };
        self.in_use.retain(|index| {
            self.lanes[*index].submit(send);
            self.lanes[*index].is_in_use()
        });
        self.deadline = clock.now() + Clock::UNDER_A_MILLISECOND;
    }
}

fn send(schema: &Registration, events: &[u64]) {
    let Some(submit) = table::submit_batch().filter(|_| !events.is_empty()) else { return };
    let batch = abi::EventBatch {
        event_schema_id: schema.id,
        size: size_of_val(events),
        events: events.as_ptr().cast(),
        scope: abi::SCOPE_CURRENT_SW_THREAD,
        flags: abi::BATCH_FLAG_UNSORTED,
        flex_data: 0,
        flex_data_size: 0,
        flex_data_offset: 0,
    };
    // SAFETY: these are whole events of this schema, which outlive the call.
    unsafe { submit(schema.domain, &batch) };
}

pub(crate) fn submit() {
    NoDropLocal::with(&WAITING, |waiting| (!waiting.in_use.is_empty()).then(|| waiting.submit()));
}

pub(crate) fn release_thread() {
    submit();
    NoDropLocal::with(&WAITING, |waiting| *waiting = NONE);
}

/// The child's events stay live: nsys fails to import a report in which one submitted a batch.
pub(crate) fn stop_in_child() {
    Clock::stop();
    ROOTS.set(0);
    CLOCK.set(None);
}

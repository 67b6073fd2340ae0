//! The buffers that CUPTI writes its records in.
//!
//! CUPTI gives a buffer to whichever client registered last, not to the one that lent it.

use super::{
    abi::{self, Handle},
    state::State,
};
use gpu_range_core::{sys::lock, thread::unrecorded};
use std::{
    alloc::{GlobalAlloc, Layout, System, handle_alloc_error},
    collections::BTreeMap,
    iter, ptr,
    sync::{
        Mutex,
        atomic::{AtomicIsize, AtomicUsize, Ordering::Relaxed},
    },
    time::Instant,
};

/// A buffer takes this many records. Each new one costs a launch some microseconds.
const FEWEST_RECORDS: usize = 2;
const MOST_RECORDS: usize = 2048;
/// More than any record that is asked for.
const RECORD_BYTES: usize = 256;
const SPARE_LIMIT: usize = 8;
/// Launches that race with a buffer's return, or run no work, may seem to have gone elsewhere.
const STRAY_LAUNCHES: isize = 16;
/// Launches wait once this much work has not been taken.
const BACKLOG_LIMIT: usize = 1 << 16;

/// By address, each with the time of its lending.
static LENT: Mutex<BTreeMap<usize, (Layout, Instant)>> = Mutex::new(BTreeMap::new());
/// Full-sized buffers that have come back. New memory would cost the launches its page faults.
static SPARE: Mutex<Vec<usize>> = Mutex::new(Vec::new());
/// How many more launches fit before CUPTI must ask for a buffer.
static ROOM: AtomicIsize = AtomicIsize::new(0);
/// About how much work has finished in the last four flushes.
static RECENT_WORK: AtomicUsize = AtomicUsize::new(0);

/// Whether CUPTI may still have records to give.
pub(super) fn are_lent() -> bool {
    !lock(&LENT).is_empty()
}

/// A launch takes its place in a buffer at once, so all work that is still due was launched later.
pub(super) fn lent_since() -> Option<Instant> {
    lock(&LENT).values().map(|(_, since)| *since).min()
}

#[inline]
pub(super) fn count_launch() {
    ROOM.fetch_sub(1, Relaxed);
}

/// Whether launches go on and CUPTI asks for no buffer: it may be filling another client's.
pub(super) fn are_passed_over() -> bool {
    ROOM.load(Relaxed) < -STRAY_LAUNCHES
}

/// Call this at each flush while tracing is on.
pub(super) fn age_recent_work() {
    RECENT_WORK.fetch_sub(RECENT_WORK.load(Relaxed).div_ceil(4), Relaxed);
}

fn bytes_for(records: usize) -> usize {
    records * RECORD_BYTES + 1024
}

/// CUPTI keeps a buffer until all the work in it has finished, so each is for about two flushes'
/// worth. It never declines: a null buffer crashes CUPTI before 12.9.
pub(super) extern "C" fn lend(buffer: &mut *mut u8, size: &mut usize, record_limit: &mut usize) {
    let records = (RECENT_WORK.load(Relaxed) / 2).clamp(FEWEST_RECORDS, MOST_RECORDS);
    let is_ours = State::get().is_some();
    let spare = (is_ours && records == MOST_RECORDS).then(|| lock(&SPARE).pop()).flatten();
    // SAFETY: the alignment is a power of two, and the size is small and not zero. This is the
    // system's allocator, since another client that gets the buffer may call `free` on it.
    let (layout, memory) = unsafe {
        let layout = Layout::from_size_align_unchecked(bytes_for(records), 8);
        (layout, spare.map_or_else(|| System.alloc(layout), ptr::with_exposed_provenance_mut))
    };
    if memory.is_null() {
        handle_alloc_error(layout);
    }
    if is_ours {
        unrecorded(|| {
            let mut lent = lock(&LENT);
            lent.insert(memory.addr(), (layout, Instant::now()));
            ROOM.store(records as isize, Relaxed);
        });
    }
    (*buffer, *size, *record_limit) = (memory, layout.size(), records);
}

/// # Safety
/// `buffer` must hold `used` bytes of CUPTI's records, and CUPTI must be done with it.
pub(super) unsafe extern "C" fn take_back(
    _: Handle,
    _: u32,
    buffer: *mut u8,
    _: usize,
    used: usize,
) {
    let Some(state) = State::get() else { return };
    let Some((layout, _)) = lock(&LENT).get(&buffer.addr()).copied() else { return };
    unrecorded(|| {
        let mut record = ptr::null();
        // SAFETY: the caller vouches for the buffer, and CUPTI walks it.
        let next = || unsafe {
            ((state.cupti.next_record)(buffer, used, &mut record) == abi::SUCCESS).then_some(record)
        };
        // A launch of a graph waits for this lock, so it is held for a few records at a time.
        for records in iter::from_fn(next).collect::<Vec<_>>().chunks(64) {
            let mut reader = lock(&state.reader);
            // SAFETY: CUPTI has just given these records.
            RECENT_WORK.fetch_add(unsafe { reader.read_all(records) }, Relaxed);
            if reader.batch.work.len() > BACKLOG_LIMIT {
                state.is_behind.store(true, Relaxed);
            }
        }
        let mut lent = lock(&LENT);
        lent.remove(&buffer.addr());
        if lent.is_empty() {
            ROOM.fetch_min(0, Relaxed);
        }
        drop(lent);
        if layout.size() == bytes_for(MOST_RECORDS) && lock(&SPARE).len() < SPARE_LIMIT {
            return lock(&SPARE).push(buffer.expose_provenance());
        }
        // SAFETY: `lend` allocated it with this layout.
        unsafe { System.dealloc(buffer, layout) };
    });
}

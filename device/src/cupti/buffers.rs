//! The buffers that CUPTI writes its records in.

use super::{
    abi::{self, Handle},
    state::State,
};
use gpu_range_core::{sys::lock, thread::unrecorded};
use std::{
    ptr,
    sync::{
        Mutex,
        atomic::{
            AtomicUsize,
            Ordering::{Acquire, Relaxed, Release},
        },
    },
};

/// Room for about 2,400 kernels.
const BYTES: usize = 512 << 10;
/// Past this many, CUPTI gets none, and counts what it drops.
const LENT_LIMIT: usize = 1024;
const SPARE_LIMIT: usize = 16;
/// Launches wait once this much work has not been taken.
const BACKLOG_LIMIT: usize = 1 << 16;

/// All zeros, so that CUPTI need not clear them during a launch. Words keep them aligned.
static SPARE: Mutex<Vec<Box<[u64]>>> = Mutex::new(Vec::new());
static LENT: AtomicUsize = AtomicUsize::new(0);

/// Whether CUPTI may still have records to give.
pub(super) fn are_lent() -> bool {
    LENT.load(Acquire) != 0
}

pub(super) extern "C" fn lend(buffer: &mut *mut u8, size: &mut usize, record_limit: &mut usize) {
    (*buffer, *size, *record_limit) = (ptr::null_mut(), 0, 0);
    if State::get().is_some() && LENT.load(Relaxed) < LENT_LIMIT {
        LENT.fetch_add(1, Relaxed);
        let spare = lock(&SPARE).pop();
        let words = spare.unwrap_or_else(|| unrecorded(|| vec![0; BYTES / 8].into()));
        (*buffer, *size) = (Box::into_raw(words).cast(), BYTES);
    }
}

/// # Safety
/// `buffer` must be null or one from `lend`, with `used` bytes of CUPTI's records.
pub(super) unsafe extern "C" fn take_back(
    _: Handle,
    _: u32,
    buffer: *mut u8,
    _: usize,
    used: usize,
) {
    let Some(state) = State::get().filter(|_| !buffer.is_null()) else { return };
    unrecorded(|| {
        let (mut record, mut records) = (ptr::null(), Vec::new());
        // SAFETY: the caller vouches for the buffer, and CUPTI walks it.
        while unsafe { (state.cupti.next_record)(buffer, used, &mut record) } == abi::SUCCESS {
            records.push(record);
        }
        // A launch of a graph waits for this lock, so it is held for a few records at a time.
        for records in records.chunks(64) {
            let mut reader = lock(&state.reader);
            // SAFETY: CUPTI has just given these records.
            records.iter().for_each(|record| unsafe { reader.read(*record) });
            if reader.batch.work.len() > BACKLOG_LIMIT {
                state.is_behind.store(true, Relaxed);
            }
        }
        // SAFETY: this undoes `lend`, and CUPTI is done with the buffer.
        let mut words = unsafe {
            Box::<[u64]>::from_raw(ptr::slice_from_raw_parts_mut(buffer.cast(), BYTES / 8))
        };
        words.iter_mut().take(used.div_ceil(8)).for_each(|word| *word = 0);
        let mut spare = lock(&SPARE);
        if spare.len() < SPARE_LIMIT {
            spare.push(words);
        }
    });
    LENT.fetch_sub(1, Release);
}

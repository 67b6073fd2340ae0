//! The calling thread's ring, which it makes at its first event of a recording.

use crate::{process, record, ring_writer::RingWriter, session};
use gpu_range_core::{Named, names, sys::NoDropLocal};
use std::thread;

thread_local!(static RING: NoDropLocal<Option<RingWriter>> = const { NoDropLocal::new(None) });

#[inline(always)]
pub(crate) fn with_ring(write: impl FnOnce(&mut RingWriter)) -> Option<()> {
    NoDropLocal::with(
        &RING,
        #[inline(always)]
        |slot| {
            let ring = match slot {
                Some(ring) if ring.is_current() => ring,
                stale => connect(stale)?,
            };
            write(ring);
            Some(())
        },
    )?
}

#[cfg(feature = "work")]
pub(crate) fn has_ring() -> bool {
    NoDropLocal::with(&RING, |slot| slot.is_some()) == Some(true)
}

#[cold]
fn connect(slot: &mut Option<RingWriter>) -> Option<&mut RingWriter> {
    *slot = None;
    let ring = slot.insert(session::follow_fork().then(RingWriter::connect)??);
    // `current` panics in the very last destructors of a thread.
    let std_name = || std::panic::catch_unwind(thread::current).ok()?.name().map(str::to_owned);
    if let Some(name) = names::given(Named::Thread).or_else(std_name).or_else(process::thread_name)
    {
        ring.write_name(record::THIS_THREAD, &name);
    }
    Some(ring)
}

/// For what follows an earlier record of this thread, and means nothing without it.
#[inline(always)]
pub(crate) fn with_same_ring(write: impl FnOnce(&mut RingWriter)) {
    NoDropLocal::with(
        &RING,
        #[inline(always)]
        |slot| slot.as_mut().map(write),
    );
}

pub(crate) fn release() {
    NoDropLocal::with(&RING, |slot| *slot = None);
}

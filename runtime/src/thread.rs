//! Each thread's state. It can be reached at any point of the thread's life, and never twice.

use crate::{outputs::Outputs, stack::Frame};
use std::{
    cell::{Cell, UnsafeCell},
    mem::ManuallyDrop,
    ptr,
};

pub(crate) struct Thread {
    /// The open push/pop ranges, outermost first.
    pub(crate) frames: Vec<Frame>,
    /// Whether any of them ended out of order.
    pub(crate) has_overdue: bool,
    /// For each recorded `push_range!`: its depth, and how many unrecorded ones lie under it.
    pub(crate) manual: Vec<(usize, usize)>,
    pub(crate) outputs: Outputs,
}

impl Thread {
    const NEW: Self =
        Self { frames: Vec::new(), has_overdue: false, manual: Vec::new(), outputs: Outputs::NEW };
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Ready,
    Unused,
    /// Inside the runtime. What an observer, a tool or the allocator hits now is not recorded.
    Busy,
    /// Past `Farewell`, so nothing will free the state later.
    Exiting,
}

struct Slot {
    phase: Cell<Phase>,
    /// Without a destructor, the slot stays usable in other destructors and in `atexit`.
    thread: ManuallyDrop<UnsafeCell<Thread>>,
}

/// Ends the ranges still open when the thread ends or calls `exit`, and frees its state.
struct Farewell;

thread_local! {
    static SLOT: Slot = const {
        Slot { phase: Cell::new(Phase::Unused), thread: ManuallyDrop::new(UnsafeCell::new(Thread::NEW)) }
    };
    static FAREWELL: Farewell = const { Farewell };
}

impl Drop for Farewell {
    fn drop(&mut self) {
        _ = SLOT.try_with(|slot| {
            if slot.phase.get() == Phase::Ready {
                slot.phase.set(Phase::Exiting);
                with(crate::stack::close_all);
            }
        });
    }
}

/// Gives `None` if the thread is inside the runtime already.
#[inline(always)]
pub(crate) fn with<R>(work: impl FnOnce(&mut Thread) -> R) -> Option<R> {
    // SAFETY: the slot outlives this call, which runs on its thread. Taking it out of the closure
    // lets `work` be inlined.
    let slot = unsafe { &*SLOT.try_with(ptr::from_ref).ok()? };
    let phase = slot.phase.replace(Phase::Busy);
    if phase != Phase::Ready && !admit(phase) {
        return None;
    }
    // SAFETY: the phase was not `Busy` and now is, so this is the only reference.
    let thread = unsafe { &mut *slot.thread.get() };
    let result = work(thread);
    if phase == Phase::Exiting {
        free_if_unused(thread);
        slot.phase.set(Phase::Exiting);
    } else {
        slot.phase.set(Phase::Ready);
    }
    Some(result)
}

#[cold]
fn admit(phase: Phase) -> bool {
    if phase == Phase::Unused {
        _ = FAREWELL.try_with(|_| ());
    }
    phase != Phase::Busy
}

#[cold]
fn free_if_unused(thread: &mut Thread) {
    if thread.frames.is_empty() {
        *thread = Thread::NEW;
    }
}

/// Keeps a thread of the runtime's own from recording, as an annotated allocator would make it.
#[cfg(feature = "recorder")]
pub(crate) fn mute() {
    SLOT.with(|slot| slot.phase.set(Phase::Busy));
}

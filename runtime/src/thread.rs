//! Each thread's state. It can be reached at any point of the thread's life, and never twice.

use crate::{
    outputs::Outputs,
    stack::{Frame, Token},
};
use std::{
    cell::{Cell, UnsafeCell},
    mem::ManuallyDrop,
    ops::{Deref, DerefMut},
    ptr,
};

pub(crate) struct Thread {
    /// The open push/pop ranges, outermost first.
    pub(crate) frames: Vec<Frame>,
    /// The latest frame's.
    pub(crate) serial: usize,
    /// Whether any of them ended out of order.
    pub(crate) has_overdue: bool,
    /// For each recorded `push_range!`: its token, and how many unrecorded ones lie under it.
    pub(crate) manual: Vec<(Token, usize)>,
    pub(crate) outputs: Outputs,
}

impl Thread {
    const NEW: Self = Self {
        frames: Vec::new(),
        serial: 0,
        has_overdue: false,
        manual: Vec::new(),
        outputs: Outputs::NEW,
    };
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

/// The calling thread's state, held until this is dropped.
pub(crate) struct Entered {
    /// Really, it lasts as long as the thread, which `Cell` keeps this from leaving.
    slot: &'static Slot,
    phase: Phase,
}

/// Gives `None` if the thread is inside the runtime already.
#[inline(always)]
pub(crate) fn enter() -> Option<Entered> {
    // SAFETY: the slot has no destructor, so it is valid whenever its thread runs.
    let slot = unsafe { &*SLOT.try_with(ptr::from_ref).ok()? };
    let phase = slot.phase.replace(Phase::Busy);
    (phase == Phase::Ready || admit(phase)).then(|| Entered { slot, phase })
}

impl Deref for Entered {
    type Target = Thread;

    #[inline(always)]
    fn deref(&self) -> &Thread {
        // SAFETY: while the phase is `Busy`, no other `Entered` can be made.
        unsafe { &*self.slot.thread.get() }
    }
}

impl DerefMut for Entered {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Thread {
        // SAFETY: as for `deref`.
        unsafe { &mut *self.slot.thread.get() }
    }
}

impl Drop for Entered {
    #[inline(always)]
    fn drop(&mut self) {
        if self.phase == Phase::Exiting {
            free_if_unused(self);
            self.slot.phase.set(Phase::Exiting);
        } else {
            self.slot.phase.set(Phase::Ready);
        }
    }
}

#[inline]
pub(crate) fn with<R>(work: impl FnOnce(&mut Thread) -> R) -> Option<R> {
    enter().map(|mut thread| work(&mut thread))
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
        *thread = Thread { serial: thread.serial, ..Thread::NEW };
    }
}

/// Keeps a thread of the runtime's own from recording, as an annotated allocator would make it.
#[cfg(feature = "recorder")]
pub(crate) fn mute() {
    SLOT.with(|slot| slot.phase.set(Phase::Busy));
}

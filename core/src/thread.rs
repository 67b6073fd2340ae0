//! Each thread's state. It can be reached at any point of the thread's life, and never twice.

use crate::{
    plug,
    stack::Stack,
    sys::{Errno, keeping_errno},
};
use std::{
    cell::{Cell, UnsafeCell},
    mem::ManuallyDrop,
    ptr,
};

/// The bits of a thread's phase. None is set on the usual path.
const UNUSED: u8 = 1;
/// Inside the runtime. What an output, a tool or the allocator hits now is not recorded.
const BUSY: u8 = 2;
const HAS_DEFERRED: u8 = 4;
/// Past `ThreadEnd`, so nothing will free the state later.
const ENDED: u8 = 8;

struct State {
    phase: Cell<u8>,
    errno: Cell<Option<Errno>>,
    stack: UnsafeCell<Stack>,
    deferred: Cell<Option<Box<dyn FnOnce()>>>,
}

/// Ends the ranges still open when the thread ends or calls `exit`, and frees its state.
struct ThreadEnd;

thread_local! {
    /// Without a destructor, it stays usable in other destructors and in `atexit`.
    static STATE: ManuallyDrop<State> = const {
        ManuallyDrop::new(State {
            phase: Cell::new(UNUSED),
            errno: Cell::new(None),
            stack: UnsafeCell::new(Stack::EMPTY),
            deferred: Cell::new(None),
        })
    };
    static END: ThreadEnd = const { ThreadEnd };
}

impl Drop for ThreadEnd {
    fn drop(&mut self) {
        if let Some(mut thread) = enter() {
            plug::attached().for_each(|plug| (plug.abandon_ranges)());
            thread.stack().cut_short(true);
            thread.state.add(ENDED);
        }
    }
}

impl State {
    /// Really, it lasts as long as the thread, which `Cell` keeps it from leaving.
    #[inline]
    fn get() -> &'static Self {
        // SAFETY: it has no destructor, so it is valid whenever its thread runs.
        unsafe { &*STATE.with(|state| ptr::from_ref::<Self>(state)) }
    }

    #[inline]
    fn add(&self, bit: u8) {
        self.phase.set(self.phase.get() | bit);
    }

    /// Only for a thread that has been admitted.
    #[inline]
    fn errno(&self) -> Errno {
        // SAFETY: `admit` sets it before the thread's first `Entered` is made.
        unsafe { self.errno.get().unwrap_unchecked() }
    }

    fn remove(&self, bit: u8) {
        self.phase.set(self.phase.get() & !bit);
    }

    #[cold]
    fn admit(&self, phase: u8) -> Option<()> {
        if phase & (UNUSED | BUSY) == UNUSED {
            self.errno.set(Some(Errno::of_thread()));
            self.remove(UNUSED);
            _ = keeping_errno(|| END.try_with(|_| ()));
        }
        (phase & BUSY == 0).then_some(())
    }

    #[cold]
    #[inline(never)]
    fn leave(&self) {
        // SAFETY: the phase is still `BUSY`, and the `Entered` that lent the stack is being dropped.
        if self.phase.get() & ENDED != 0 && unsafe { &mut *self.stack.get() }.free_if_empty() {
            plug::installed().for_each(|plug| (plug.release_thread)());
        }
        self.remove(BUSY | HAS_DEFERRED);
        if let Some(work) = self.deferred.take() {
            work();
        }
    }
}

/// The calling thread is inside the runtime until this is dropped, which puts `errno` back.
pub(crate) struct Entered {
    state: &'static State,
    errno: i32,
}

/// Gives `None` if the thread is inside the runtime already.
#[inline]
pub(crate) fn enter() -> Option<Entered> {
    let state = State::get();
    let phase = state.phase.get();
    state.phase.set(phase | BUSY);
    if phase != 0 {
        state.admit(phase)?;
    }
    Some(Entered { state, errno: state.errno().get() })
}

impl Entered {
    #[inline]
    pub(crate) fn stack(&mut self) -> &mut Stack {
        // SAFETY: while the phase is `BUSY`, no other `Entered` can be made.
        unsafe { &mut *self.state.stack.get() }
    }
}

impl Drop for Entered {
    #[inline]
    fn drop(&mut self) {
        if self.state.phase.get() == BUSY {
            self.state.phase.set(0)
        } else {
            self.state.leave()
        }
        self.state.errno().set(self.errno);
    }
}

/// Whether the calling thread is inside the runtime, as in an output's callback.
#[inline]
pub fn is_busy() -> bool {
    State::get().phase.get() & BUSY != 0
}

/// Runs `work` so that the annotations which it hits are not recorded, and keeps `errno`.
pub fn unrecorded<R>(work: impl FnOnce() -> R) -> R {
    let _entered = enter();
    work()
}

/// Runs `work` once the calling thread, which is busy, has left the runtime.
#[cold]
#[inline(never)]
pub fn defer(work: impl FnOnce() + 'static) {
    let state = State::get();
    let earlier = state.deferred.take();
    state.deferred.set(Some(Box::new(move || {
        if let Some(earlier) = earlier {
            earlier();
        }
        work();
    })));
    state.add(HAS_DEFERRED);
}

/// Keeps the calling thread, which is an output's own, from ever recording.
pub fn mute() {
    State::get().add(BUSY);
}

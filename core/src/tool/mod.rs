//! Tools that keep a stack of ranges for each thread, and can be paused.

mod copies;
mod pausing;
mod thread_end;

pub use pausing::Phase;

use crate::sys::Once;
use pausing::Pausing;
use std::cell::Cell;

/// A kind of call. A tool may make more thread state at the first of each kind.
#[derive(Clone, Copy, PartialEq)]
#[allow(missing_docs, reason = "they are named after the methods of `Output`")]
pub enum CallKind {
    Push,
    Pop,
    Start,
    End,
    Mark,
    Counter,
    Name,
    Window,
    /// One that the tool ignores, unless other code has resumed it.
    WhilePaused,
}

/// The way to one tool. Each output takes an index of its own, 0 or 1, and keeps it in every
/// release: the copies of the runtime in a process find each other's state by it.
pub struct Tool<const INDEX: usize> {
    pausing: Once<Pausing>,
}

thread_local! {
    static STRANDED: [Cell<u32>; 2] = const { [Cell::new(0), Cell::new(0)] };
}

impl<const INDEX: usize> Tool<INDEX> {
    /// For a static.
    #[allow(clippy::new_without_default, reason = "it is for statics")]
    pub const fn new() -> Self {
        Self { pausing: Once::new() }
    }

    /// Makes a call, unless the tool's state for this thread may have been destroyed.
    #[inline(always)]
    pub fn call<R>(&self, kind: CallKind, call: impl FnOnce() -> R) -> Option<R> {
        // A pop follows a push, so the state that it needs is watched already.
        thread_end::guard(1 << (INDEX * 16 + kind as usize), kind != CallKind::Pop, call)
    }

    /// Starts to follow its pauses, together with the other copies of the runtime.
    #[inline]
    pub fn follow_pauses(&self, starts_paused: bool) {
        static OWN: [Pausing; 2] = [Pausing::new(), Pausing::new()];
        let pausing = &copies::share(&OWN)[INDEX];
        if starts_paused {
            pausing.start_paused();
        }
        self.pausing.set_static(pausing);
    }

    /// The kind of a call that is made whatever the phase.
    #[inline]
    pub fn kind_now(&self, kind: CallKind) -> CallKind {
        let phase = self.pausing.get().map_or(Phase::Collecting, Pausing::phase);
        if phase == Phase::Collecting { kind } else { CallKind::WhilePaused }
    }

    /// Runs `work`, and puts off a pause until it returns.
    #[inline(always)]
    pub fn steady<R>(&self, work: impl FnOnce(Phase) -> R) -> R {
        let visit = self.pausing.get().map(Pausing::visit);
        work(visit.as_ref().map_or(Phase::Collecting, |visit| visit.phase))
    }

    /// For [`Output::window`](crate::Output::window). `tell` hears only of the first copy
    /// of the runtime to open a window, and of the last to close one. `is_resumed` says whether the
    /// tool is known to be collecting.
    pub fn window(&self, is_open: bool, is_resumed: fn() -> bool, tell: &dyn Fn(bool)) {
        if let Some(pausing) = self.pausing.get() {
            pausing.window(
                is_open,
                is_resumed,
                &|switch| _ = self.call(CallKind::Window, switch),
                tell,
            );
        }
    }

    /// For [`Output::forked`](crate::Output::forked).
    #[inline]
    pub fn forked(&self) {
        if let Some(pausing) = self.pausing.get() {
            pausing.forget_threads();
        }
    }

    /// How many of this thread's ranges the tool holds for good, having missed their ends. A range
    /// that was pushed under a lower count lies beneath one, and its pop would end that one.
    #[inline]
    pub fn stranded(&self) -> u32 {
        STRANDED.with(|counts| counts[INDEX].get())
    }

    /// Adds one to [`stranded`](Self::stranded).
    #[inline]
    pub fn strand(&self) {
        STRANDED.with(|counts| counts[INDEX].set(self.stranded().wrapping_add(1)));
    }
}

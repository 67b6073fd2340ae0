//! Whether a tool is paused. Nothing here is a lock: each wait gives up, and a fork clears it.

use std::{
    sync::atomic::{AtomicBool, AtomicI32, AtomicU8, Ordering::SeqCst},
    time::Duration,
};

/// What the runtime last told a tool. Other code may have told it otherwise since.
#[derive(Clone, Copy, PartialEq)]
pub enum Phase {
    /// It has been resumed, or was never paused.
    Collecting = 1,
    /// A pause may reach it at any moment.
    Closing,
    /// It has been paused, or started so.
    Paused,
}

/// In place of a phase: the window opened inside one of other code's. It reads as `Paused`.
const IN_FOREIGN_WINDOW: u8 = 4;

/// Copies of other versions read it too: a change of layout needs a new `copies::LAYOUT`.
#[repr(C)]
pub(super) struct Pausing {
    /// The calls under way that count on the phase.
    visits: AtomicI32,
    /// The copies of the runtime whose windows are open.
    holders: AtomicI32,
    /// A `Phase`, or zero before the first.
    phase: AtomicU8,
    is_open: AtomicBool,
    is_telling: AtomicBool,
}

pub(super) struct Visit<'a> {
    pub(super) phase: Phase,
    visits: Option<&'a AtomicI32>,
}

impl Drop for Visit<'_> {
    #[inline]
    fn drop(&mut self) {
        self.visits.map(|visits| visits.fetch_sub(1, SeqCst));
    }
}

impl Pausing {
    pub(super) const fn new() -> Self {
        Self {
            visits: AtomicI32::new(0),
            holders: AtomicI32::new(0),
            phase: AtomicU8::new(0),
            is_open: AtomicBool::new(false),
            is_telling: AtomicBool::new(false),
        }
    }

    #[inline]
    pub(super) fn start_paused(&self) {
        _ = self.phase.compare_exchange(0, Phase::Paused as u8, SeqCst, SeqCst);
    }

    #[inline]
    pub(super) fn phase(&self) -> Phase {
        match self.phase.load(SeqCst) {
            ..2 => Phase::Collecting,
            2 => Phase::Closing,
            _ => Phase::Paused,
        }
    }

    #[inline]
    pub(super) fn visit(&self) -> Visit<'_> {
        // Counting latecomers would keep the pause waiting.
        if self.phase() == Phase::Closing {
            return Visit { phase: Phase::Closing, visits: None };
        }
        self.visits.fetch_add(1, SeqCst);
        Visit { phase: self.phase(), visits: Some(&self.visits) }
    }

    /// `if_safe` runs its argument if this thread may call the tool.
    pub(super) fn window(
        &self,
        is_open: bool,
        is_resumed: fn() -> bool,
        if_safe: &dyn Fn(&dyn Fn()),
        tell: &dyn Fn(bool),
    ) {
        self.holders.fetch_add(if is_open { 1 } else { -1 }, SeqCst);
        // A thread that is stuck in the tool sees the change when it comes back.
        if !wait_until(&|| !self.is_telling.swap(true, SeqCst)) {
            return;
        }
        while self.is_open.load(SeqCst) != (self.holders.load(SeqCst) > 0) {
            let is_open = !self.is_open.fetch_not(SeqCst);
            // Whoever has resumed a tool that was left paused is to pause it, too.
            let (from, to) = match is_open {
                true => (Phase::Paused as u8, IN_FOREIGN_WINDOW),
                false => (IN_FOREIGN_WINDOW, Phase::Paused as u8),
            };
            if (!is_open || is_resumed())
                && self.phase.compare_exchange(from, to, SeqCst, SeqCst).is_ok()
            {
                continue;
            }
            if_safe(&|| {
                if !is_open {
                    self.phase.store(Phase::Closing as u8, SeqCst);
                    wait_until(&|| self.visits.load(SeqCst) <= 0);
                }
                tell(is_open);
                let phase = if is_open { Phase::Collecting } else { Phase::Paused };
                self.phase.store(phase as u8, SeqCst);
            });
        }
        self.is_telling.store(false, SeqCst);
    }

    #[inline]
    pub(super) fn forget_threads(&self) {
        self.visits.store(0, SeqCst);
        self.is_telling.store(false, SeqCst);
    }
}

/// Gives up after about a second.
fn wait_until(is_ready: &dyn Fn() -> bool) -> bool {
    let nap = || std::thread::sleep(Duration::from_micros(50));
    (0..10_000).any(|_| is_ready() || (nap(), false).1)
}

//! `GPU_RANGE_WINDOW`: when the recorder takes events. Outside the window it is paused.

mod setting;
#[cfg(unix)]
mod signal;

pub(crate) use setting::Window;

use crate::pause_log;
use gpu_range_core::{
    Plug, gate,
    sys::{ColdLock, Once},
    window as capture,
};
use std::{
    sync::atomic::{
        AtomicBool, AtomicU8, AtomicU64,
        Ordering::{Relaxed, SeqCst},
    },
    time::{Duration, Instant},
};

/// What opens the window now. Signal handlers and forks look at it, so all of this is atomics.
static FOLLOWED: AtomicU8 = AtomicU8::new(NOTHING);
const NOTHING: u8 = 0;
const CAPTURE: u8 = 1;
const SPAN: u8 = 2;
const SIGNAL: u8 = 3;
const SAMPLES: u8 = 4;
/// The sampled calls that have not ended.
static OPEN_SAMPLES: AtomicU64 = AtomicU64::new(0);
static TAKES_ALL: AtomicBool = AtomicBool::new(false);
static IS_IN_SPAN: AtomicBool = AtomicBool::new(false);
static IS_SIGNALLED: AtomicBool = AtomicBool::new(false);
static HAS_OPENED: AtomicBool = AtomicBool::new(false);
/// Odd while the window is open, and different for each opening.
static PERIOD: AtomicU64 = AtomicU64::new(0);
/// A graph is being captured. Its replays in a later window need to know its ranges.
static IS_CAPTURING: AtomicBool = AtomicBool::new(false);
static PAUSED: Once<Plug> = Once::new();

impl Window {
    /// Pauses and resumes `plug` from now on. A span needs `keep_time` too.
    pub(crate) fn follow(self, plug: &'static Plug, start: Instant) {
        PAUSED.set_static(plug);
        self.keep_time(start);
        let followed = match self {
            Self::Always | Self::Slow(..) => NOTHING,
            Self::Every(..) => SAMPLES,
            Self::Capture => CAPTURE,
            Self::Span(..) => SPAN,
            Self::Signal => SIGNAL,
        };
        FOLLOWED.store(followed, SeqCst);
        HAS_OPENED.store(false, SeqCst);
        listen();
        settle();
    }

    /// Opens or closes a span, and says how soon it next changes. It also follows a signal up.
    pub(crate) fn keep_time(self, start: Instant) -> Option<Duration> {
        if matches!(self, Self::Signal) {
            settle_all();
        }
        let Self::Span(from, until) = self else { return None };
        let now = start.elapsed();
        IS_IN_SPAN.store(from <= now && until.is_none_or(|until| now < until), SeqCst);
        settle_all();
        from.checked_sub(now).or_else(|| until?.checked_sub(now))
    }
}

pub(crate) fn is_open() -> bool {
    match FOLLOWED.load(SeqCst) {
        CAPTURE => capture::is_open(),
        SPAN => IS_IN_SPAN.load(SeqCst),
        SIGNAL => IS_SIGNALLED.load(SeqCst),
        SAMPLES => OPEN_SAMPLES.load(SeqCst) != 0,
        _ => true,
    }
}

/// Whether the plug takes events now.
#[cfg(feature = "work")]
pub(crate) fn is_recording() -> bool {
    PAUSED.get().is_some_and(Plug::is_recording)
}

pub(crate) fn has_opened() -> bool {
    HAS_OPENED.load(SeqCst)
}

/// Which opening of the window this is, unless it is closed.
#[inline]
pub(crate) fn period() -> Option<u64> {
    Some(PERIOD.load(SeqCst)).filter(|period| period % 2 == 1)
}

/// Whether it is open, and no call is to be passed over.
#[inline(always)]
pub(crate) fn takes_all() -> bool {
    TAKES_ALL.load(Relaxed)
}

/// A sampled call begins or has ended.
pub(crate) fn count_sample(begins: bool) {
    // Else a thread that closes it could overtake one that opens it.
    static TURN: ColdLock<()> = ColdLock::new();
    TURN.with(|()| {
        let change = |open: u64| open.checked_add_signed(if begins { 1 } else { -1 });
        _ = OPEN_SAMPLES.fetch_update(SeqCst, SeqCst, change);
        settle();
    });
    #[cfg(feature = "work")]
    if begins { gpu_range_device::cupti::resume() } else { gpu_range_device::cupti::pause() }
}

#[inline]
pub(crate) fn is_capturing() -> bool {
    IS_CAPTURING.load(SeqCst)
}

#[cfg(feature = "work")]
pub(crate) fn set_capturing(is_capturing: bool) {
    IS_CAPTURING.store(is_capturing, SeqCst);
    settle();
}

/// Brings the plug up to date. Of callers that race, the last to write looks again.
pub(crate) fn settle() {
    let (Some(plug), mut told) = (PAUSED.get(), None) else { return };
    // First, so that no range seems to have begun in the pause before it.
    pause_log::update(|| !is_open() || !gate::is_enabled());
    let state = || (is_open(), IS_CAPTURING.load(SeqCst));
    while let Some((is_open, is_capturing)) = Some(state()).filter(|state| told != Some(*state)) {
        let next = |period: u64| ((period % 2 == 1) != is_open).then_some(period + 1);
        _ = PERIOD.fetch_update(SeqCst, SeqCst, next);
        // Sampling must see every call, to count it.
        let is_sampling = FOLLOWED.load(SeqCst) == SAMPLES;
        TAKES_ALL.store(is_open && !is_sampling, SeqCst);
        plug.set_paused(!is_open && !is_capturing && !is_sampling);
        HAS_OPENED.fetch_or(is_open, SeqCst);
        told = Some((is_open, is_capturing));
    }
}

/// The same for CUPTI too, which a signal handler must leave alone.
pub(crate) fn settle_all() {
    settle();
    #[cfg(feature = "work")]
    gpu_range_device::cupti::resume();
}

/// No thread keeps a forked child's time until its first event, so that one must get through.
pub(crate) fn forked() {
    IS_CAPTURING.store(false, SeqCst);
    IS_IN_SPAN.store(true, SeqCst);
    OPEN_SAMPLES.store(0, SeqCst);
    settle();
}

/// Takes SIGUSR2, if the window is `signal`. Until then, that signal ends the process.
pub(crate) fn listen() {
    #[cfg(unix)]
    if gpu_range_core::sys::env::text("GPU_RANGE_WINDOW")
        .is_some_and(|text| matches!(Window::parse(&text), Ok(Window::Signal)))
    {
        signal::install(|| {
            IS_SIGNALLED.fetch_not(SeqCst);
            settle();
        });
    }
}

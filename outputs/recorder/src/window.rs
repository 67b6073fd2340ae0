//! `GPU_RANGE_WINDOW`: when the recorder takes events. Outside the window it is paused.

use crate::pause_log;
use gpu_range_core::{
    Plug, gate,
    sys::{Once, terminal::notice},
    window as capture,
};
use std::{
    sync::atomic::{AtomicBool, AtomicU8, AtomicU64, Ordering::SeqCst},
    time::{Duration, Instant},
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Window {
    Always,
    Capture,
    /// From the start of the recording.
    Span(Duration, Option<Duration>),
    Signal,
}

/// What opens the window now. Signal handlers and forks look at it, so all of this is atomics.
static FOLLOWED: AtomicU8 = AtomicU8::new(NOTHING);
const NOTHING: u8 = 0;
const CAPTURE: u8 = 1;
const SPAN: u8 = 2;
const SIGNAL: u8 = 3;
static IS_IN_SPAN: AtomicBool = AtomicBool::new(false);
static IS_SIGNALLED: AtomicBool = AtomicBool::new(false);
static HAS_OPENED: AtomicBool = AtomicBool::new(false);
/// Odd while the window is open, and different for each opening.
static PERIOD: AtomicU64 = AtomicU64::new(0);
/// A graph is being captured. Its replays in a later window need to know its ranges.
static IS_CAPTURING: AtomicBool = AtomicBool::new(false);
static PAUSED: Once<Plug> = Once::new();

impl Window {
    /// A malformed one is named, and leaves everything recorded.
    pub(crate) fn from_environment() -> Self {
        let text = gpu_range_core::sys::env::text("GPU_RANGE_WINDOW").unwrap_or_default();
        Self::parse(&text).unwrap_or_else(|why| {
            notice(format_args!("GPU_RANGE_WINDOW: ignoring `{text}`: {why}"));
            Self::Always
        })
    }

    fn parse(text: &str) -> Result<Self, &'static str> {
        let text = text.trim_end_matches([',', ' ']).trim().to_ascii_lowercase();
        let Some((from, until)) = text.split_once("..") else {
            return match &*text {
                "capture" => Ok(Self::Capture),
                "signal" if cfg!(unix) => Ok(Self::Signal),
                "signal" => Err("this platform has no SIGUSR2"),
                "" | "0" | "off" | "no" | "false" => Ok(Self::Always),
                _ => Err("write `capture`, `signal`, or a span such as `5s..7s`"),
            };
        };
        match (parse_time(from)?.unwrap_or_default(), parse_time(until)?) {
            (from, Some(until)) if until <= from => Err("it must end after it starts"),
            (from, until) => Ok(Self::Span(from, until)),
        }
    }

    /// Pauses and resumes `plug` from now on. A span needs `keep_time` too.
    pub(crate) fn follow(self, plug: &'static Plug, start: Instant) {
        PAUSED.set_static(plug);
        self.keep_time(start);
        let followed = match self {
            Self::Always => NOTHING,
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
        if self == Self::Signal {
            settle_all();
        }
        let Self::Span(from, until) = self else { return None };
        let now = start.elapsed();
        IS_IN_SPAN.store(from <= now && until.is_none_or(|until| now < until), SeqCst);
        settle_all();
        from.checked_sub(now).or_else(|| until?.checked_sub(now))
    }
}

fn parse_time(text: &str) -> Result<Option<Duration>, &'static str> {
    const ADVICE: &str = "write each end as a number with `us`, `ms`, `s`, `m` or `h`";
    if text.trim().is_empty() {
        return Ok(None);
    }
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let seconds = match unit.trim() {
        "us" | "µs" => 1e-6,
        "ms" => 1e-3,
        "" | "s" | "sec" => 1.0,
        "m" | "min" => 60.0,
        "h" => 3600.0,
        _ => return Err(ADVICE),
    };
    // `5...7` would else end at 0.7.
    let number = Some(number).filter(|number| !number.starts_with('.')).ok_or(ADVICE)?;
    let number: f64 = number.trim().parse().map_err(|_| ADVICE)?;
    Duration::try_from_secs_f64(number * seconds).map(Some).map_err(|_| ADVICE)
}

pub(crate) fn is_open() -> bool {
    match FOLLOWED.load(SeqCst) {
        CAPTURE => capture::is_open(),
        SPAN => IS_IN_SPAN.load(SeqCst),
        SIGNAL => IS_SIGNALLED.load(SeqCst),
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

/// Whether an event that comes now must stay out of the trace, though the plug is not paused.
#[inline]
pub(crate) fn is_hiding() -> bool {
    cfg!(feature = "work") && period().is_none()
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
        plug.set_paused(!is_open && !is_capturing);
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
    settle();
}

/// Takes SIGUSR2, if the window is `signal`. Until then, that signal ends the process.
pub(crate) fn listen() {
    #[cfg(unix)]
    if gpu_range_core::sys::env::text("GPU_RANGE_WINDOW")
        .is_some_and(|text| Window::parse(&text) == Ok(Window::Signal))
    {
        signal::install(|| {
            IS_SIGNALLED.fetch_not(SeqCst);
            settle();
        });
    }
}

#[cfg(unix)]
mod signal {
    use std::{
        ffi::{c_int, c_void},
        mem, ptr,
        sync::OnceLock,
    };

    /// What to do, and the handler that was there: the program's, or another copy's of this crate.
    static HANDLERS: OnceLock<(fn(), libc::sigaction)> = OnceLock::new();

    extern "C" fn handle(signal: c_int, details: *mut libc::siginfo_t, context: *mut c_void) {
        type Plain = extern "C" fn(c_int);
        type Detailed = extern "C" fn(c_int, *mut libc::siginfo_t, *mut c_void);
        let Some((toggle, earlier)) = HANDLERS.get() else { return };
        toggle();
        // SAFETY: the flag says which type the handler has.
        unsafe {
            match earlier.sa_sigaction {
                libc::SIG_DFL | libc::SIG_IGN => {}
                handler if earlier.sa_flags & libc::SA_SIGINFO == 0 => {
                    mem::transmute::<usize, Plain>(handler)(signal)
                }
                handler => mem::transmute::<usize, Detailed>(handler)(signal, details, context),
            }
        }
    }

    pub(super) fn install(toggle: fn()) {
        // SAFETY: zeros are a valid `sigaction`, and the handler touches only atomics.
        unsafe {
            let (mut action, mut earlier): (libc::sigaction, _) = mem::zeroed();
            libc::sigaction(libc::SIGUSR2, ptr::null(), &mut earlier);
            if HANDLERS.set((toggle, earlier)).is_ok() {
                action.sa_sigaction = handle as *const () as usize;
                action.sa_flags = libc::SA_SIGINFO | libc::SA_RESTART;
                libc::sigaction(libc::SIGUSR2, &action, ptr::null_mut());
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{Duration, Window};
    use proptest::{prelude::*, test_runner::RngSeed};

    #[test]
    fn windows_are_read_as_people_type_them() {
        let span = |from, until: Option<u64>| {
            Ok(Window::Span(Duration::from_millis(from), until.map(Duration::from_millis)))
        };
        assert_eq!(Window::parse(" Capture, "), Ok(Window::Capture));
        assert_eq!(Window::parse("off"), Ok(Window::Always));
        assert_eq!(Window::parse("5 S .. 7.5s"), span(5000, Some(7500)));
        assert_eq!(Window::parse("..250ms"), span(0, Some(250)));
        assert_eq!(Window::parse("2m.."), span(120_000, None));
        for bad in ["5s", "7s..5s", "..0s", "0...7", "-1s..", "5x..7x", "inf..", "1..2..3", "s.."] {
            assert!(Window::parse(bad).is_err(), "{bad}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(14), ..Default::default() })]

        #[test]
        fn any_span_that_is_taken_runs_forwards(text in "([0-9]{1,22}|\\.|\\.\\.|ms|s|h|µ|-| ){0,7}") {
            if let Ok(Window::Span(from, Some(until))) = Window::parse(&text) {
                prop_assert!(from < until);
            }
        }
    }
}

//! The one word that every site reads.

use super::startup;
use std::sync::atomic::{
    AtomicU32,
    Ordering::{AcqRel, Acquire, Relaxed},
};

pub(crate) const COMPILED_IN: bool = cfg!(all(any(unix, windows), not(feature = "off")));

pub(crate) const NVTX: u8 = 1;
pub(crate) const ROCTX: u8 = 1 << 1;
pub(crate) const ITT: u8 = 1 << 2;
pub(crate) const RECORDER: u8 = 1 << 3;
pub(crate) const OBSERVERS: u8 = 1 << 4;
const OUTPUTS: u8 = NVTX | ROCTX | ITT | RECORDER | OBSERVERS;
/// A CUDA profiler, which obeys capture windows even when it takes no ranges.
pub(crate) const CUDA_TOOL: u8 = 1 << 5;
/// Holds the gate open until the first site has looked for profilers.
const NOT_STARTED: u8 = 1 << 7;

const DISABLED: u32 = 1 << 16;
const SILENCED: u32 = 1 << 17;

/// The second byte says what is attached. The low byte repeats it, unless recording is off.
static GATE: AtomicU32 = AtomicU32::new(NOT_STARTED as u32 * 0x101);

#[inline(always)]
pub(crate) fn is_open() -> bool {
    COMPILED_IN && GATE.load(Relaxed) as u8 != 0
}

/// The outputs that record now.
#[inline(always)]
pub(crate) fn outputs() -> u8 {
    GATE.load(Relaxed) as u8 & OUTPUTS
}

pub(crate) fn attached() -> u8 {
    (GATE.load(Acquire) >> 8) as u8
}

pub(crate) fn has_started() -> bool {
    attached() & NOT_STARTED == 0
}

pub(crate) fn is_enabled() -> bool {
    COMPILED_IN && GATE.load(Relaxed) & (DISABLED | SILENCED) == 0
}

fn update(set: u32, clear: u32) {
    let apply = |gate: u32| {
        let gate = (gate | set) & !clear & !0xff;
        if gate & (DISABLED | SILENCED) == 0 { gate | gate >> 8 & 0xff } else { gate }
    };
    let mut gate = GATE.load(Relaxed);
    while let Err(current) = GATE.compare_exchange(gate, apply(gate), AcqRel, Relaxed) {
        gate = current;
    }
}

pub(crate) fn finish_start(attached: u8, is_silenced: bool) {
    let silenced = if is_silenced { SILENCED } else { 0 };
    update(u32::from(attached) << 8 | silenced, u32::from(NOT_STARTED) << 8);
}

/// Call [`announce`] afterwards, with no lock held.
pub(crate) fn set_attached(output: u8, is_attached: bool) {
    let bit = u32::from(output) << 8;
    if is_attached { update(bit, 0) } else { update(0, bit) }
}

/// Whether anything is there to record, even if `set_enabled` has turned it off for now.
#[cfg(feature = "tracing")]
pub(crate) fn has_output() -> bool {
    startup::settings().is_some_and(|settings| !settings.filter.is_off())
        && attached() & OUTPUTS != 0
}

/// Tells those who cache `has_output` to ask again.
pub(crate) fn announce() {
    #[cfg(feature = "tracing")]
    crate::forms::tracing_layer::refresh();
}

/// Whether a profiler, the recorder or an observer is taking events.
///
/// Annotations ask this themselves. Use it to skip other work that only a profile needs.
///
/// ```
/// if gpu_range::is_recording() {
///     let checksum: u32 = (0..1000).sum();
///     gpu_range::mark!("weights", payload = checksum);
/// }
/// ```
#[inline]
pub fn is_recording() -> bool {
    is_open() && startup::settings().is_some() && outputs() != 0
}

/// Turns recording off or on again, for the whole process. Ranges that are open still close.
///
/// ```
/// gpu_range::set_enabled(false);
/// assert!(!gpu_range::is_recording());
/// gpu_range::set_enabled(true);
/// ```
pub fn set_enabled(enabled: bool) {
    if enabled { update(0, DISABLED) } else { update(DISABLED, 0) }
}

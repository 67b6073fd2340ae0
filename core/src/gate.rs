//! The one word that every site reads.

use std::sync::atomic::{
    AtomicU64,
    Ordering::{AcqRel, Acquire, Relaxed},
};

/// False with the feature `off`, and on platforms that have no profiler.
pub const COMPILED_IN: bool = cfg!(all(any(unix, windows), not(feature = "off")));

/// The most outputs that can be installed in one run.
pub const OUTPUT_LIMIT: usize = 12;

const OUTPUTS: u64 = (1 << OUTPUT_LIMIT) - 1;
/// Stands among the outputs, and so holds the gate open, until profilers have been looked for.
const NOT_STARTED: u64 = 1 << 15;
const ATTACHED: u32 = 16;
const PAUSED: u32 = 32;
const DISABLED: u64 = 1 << 48;
const SILENCED: u64 = 1 << 49;

/// Three sets of outputs, 16 bits each: those that record now, are attached, and are paused. The
/// first follows from the rest of the word.
static GATE: AtomicU64 = AtomicU64::new(NOT_STARTED << ATTACHED | NOT_STARTED);

/// The outputs that may say no to a site.
static CHOOSING: AtomicU64 = AtomicU64::new(0);

/// Whether a site has anything to do.
#[inline(always)]
pub fn is_open() -> bool {
    COMPILED_IN && GATE.load(Relaxed) as u16 != 0
}

/// Whether an output takes events now.
#[inline]
pub fn is_recording() -> bool {
    recording().0 != 0
}

/// Whether an output is attached, though it may be paused, or none has been looked for yet.
#[inline]
pub fn may_have_output() -> bool {
    COMPILED_IN && (GATE.load(Relaxed) >> ATTACHED) as u16 != 0
}

/// Whether profilers have been looked for.
#[inline]
pub fn has_started() -> bool {
    GATE.load(Acquire) >> ATTACHED & NOT_STARTED == 0
}

/// False after `set_enabled(false)`, and under a filter that is `off`.
pub fn is_enabled() -> bool {
    COMPILED_IN && GATE.load(Relaxed) & (DISABLED | SILENCED) == 0
}

pub(crate) fn set_enabled(is_enabled: bool) {
    update(DISABLED, !is_enabled);
}

/// Outputs, by their places.
pub(crate) struct Places(u64);

impl Places {
    /// `None` for several. For none, a place that no output has.
    #[inline]
    pub(crate) fn sole(self) -> Option<usize> {
        (self.0 & self.0.wrapping_sub(1) == 0).then(|| self.0.trailing_zeros() as usize)
    }
}

impl Iterator for Places {
    type Item = usize;

    #[inline]
    fn next(&mut self) -> Option<usize> {
        let place = std::num::NonZero::new(self.0)?.trailing_zeros() as usize;
        self.0 &= self.0 - 1;
        Some(place)
    }
}

#[inline]
pub(crate) fn recording() -> Places {
    Places(GATE.load(Acquire) & OUTPUTS)
}

#[inline]
pub(crate) fn any_recording_chooses() -> bool {
    recording().0 & CHOOSING.load(Relaxed) != 0
}

pub(crate) fn set_choosing(place: usize) {
    CHOOSING.fetch_or(1 << place, Relaxed);
}

pub(crate) fn attached() -> Places {
    Places(GATE.load(Acquire) >> ATTACHED & OUTPUTS)
}

pub(crate) fn set_attached(place: usize, is_attached: bool) {
    update(1 << ATTACHED << place, is_attached);
}

pub(crate) fn set_paused(place: usize, is_paused: bool) {
    update(1 << PAUSED << place, is_paused);
}

pub(crate) fn set_silenced(is_silenced: bool) {
    update(SILENCED, is_silenced);
}

/// Says whether this call was the one that did it.
pub(crate) fn finish_start() -> bool {
    update(NOT_STARTED << ATTACHED, false)
}

/// Says whether the bit changed.
fn update(bit: u64, is_set: bool) -> bool {
    let apply = |gate: u64| {
        let gate = if is_set { gate | bit } else { gate & !bit } & !0xffff;
        let recording = (gate >> ATTACHED & !(gate >> PAUSED)) & 0xffff;
        if gate & (DISABLED | SILENCED) == 0 { gate | recording } else { gate }
    };
    let (Ok(gate) | Err(gate)) = GATE.fetch_update(AcqRel, Relaxed, |gate| Some(apply(gate)));
    (gate & bit != 0) != is_set
}

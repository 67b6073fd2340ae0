//! How events are written in a ring. This never leaves the process.
//!
//! A record starts with a word that holds a stamp and a [`Tag`], then has the words that its tag
//! lists. A *hit* is a site; if the site's low bit is set, *details* follow: a count of words, and those.

use crate::{
    clock::SPARE_BITS,
    ring::{Cursor, Unread},
};
use gpu_range_core::{
    AsWord, Hit, Site, TEXT_LIMIT, Value, ValueType,
    text::{self, Text},
};
use std::{ptr, sync::atomic::Ordering::Relaxed};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Tag {
    /// A hit.
    Push,
    Pop,
    /// A pop, with details: the function's result.
    Return,
    /// The range's id, and a hit.
    Start,
    /// The range's id.
    End,
    /// A hit.
    Mark,
    /// A hit, whose one value is the sample.
    Counter,
    /// The track, begin and end in nanoseconds, and a hit.
    Gpu,
    /// The GPU track or `THIS_THREAD`, and details: its name.
    Name,
    /// A hit: a range that only GPU work may show.
    HiddenPush,
    /// A `LaunchCall`.
    Launch,
    /// The origin of GPU work that will be replayed.
    Capture,
    /// The stamp from which the recorder made the thread wait, until now.
    Wait,
    /// The thread is ending, and its open ranges will not.
    Abandon,
    /// A `Path`, which stands for the thread's open ranges from now on.
    Lend,
    /// A `Path`, or `NO_PATH`: the thread's ranges go under that.
    Adopt,
    /// The latest `Adopt` has ended.
    Leave,
    /// A start/end range's id or `INNERMOST`, and a hit whose values that range gets.
    Fields,
    /// The number of a `Stall`: the thread enters such a call of the driver's.
    Stall,
    /// That call returns, or one that has launched a kernel or a copy.
    Returned,
    /// The bytes of device memory that the thread has got, if they count, and all that are live.
    Memory,
}

/// A ring's number, and which of that thread's lent paths it is, from 1.
pub(crate) type Path = u64;
pub(crate) const NO_PATH: Path = 0;
/// They leave a path's top two bits free.
pub(crate) const RING_NUMBERS: u64 = 1 << 30;

pub(crate) fn lender(path: Path) -> u64 {
    path >> 32
}

/// A thread's call to the GPU's driver.
#[cfg(feature = "work")]
pub(crate) struct LaunchCall {
    pub(crate) origin: u32,
    /// The window's period, which is odd, unless the recorder was paused.
    pub(crate) window: Option<u64>,
    /// Whether it is a loss if no work comes.
    pub(crate) needs_record: bool,
}

#[cfg(feature = "work")]
impl LaunchCall {
    pub(crate) fn to_word(&self) -> u64 {
        self.window.unwrap_or(0) << 33 | u64::from(self.needs_record) << 32 | u64::from(self.origin)
    }

    pub(crate) fn from_word(word: u64) -> Self {
        let window = Some(word >> 33).filter(|period| *period != 0);
        Self { origin: word as u32, window, needs_record: word >> 32 & 1 == 1 }
    }
}

pub(crate) const THIS_THREAD: u64 = u64::MAX;
pub(crate) const INNERMOST: u64 = u64::MAX;
/// The index of a detail that is the label, not a value. It comes first.
pub(crate) const LABEL: usize = 0xff;
/// The index of a detail that is the correlation id.
pub(crate) const CORRELATION: usize = 0xfe;

/// The index of a detail that is the number of the future which is being polled.
pub(crate) const FUTURE: usize = 0xfd;

const TAG_MASK: u64 = (1 << SPARE_BITS) - 1;

#[inline(always)]
pub(crate) fn head(tag: Tag, stamp: u64) -> u64 {
    stamp | tag as u64
}

/// The stamp, if the head has this tag.
#[inline(always)]
pub(crate) fn stamp_if(tag: Tag, head: u64) -> Option<u64> {
    (head & TAG_MASK == tag as u64).then_some(head & !TAG_MASK)
}

pub(crate) fn split_head(head: u64) -> (Tag, u64) {
    use Tag::*;
    const TAGS: [Tag; 21] = [
        Push, Pop, Return, Start, End, Mark, Counter, Gpu, Name, HiddenPush, Launch, Capture, Wait,
        Abandon, Lend, Adopt, Leave, Fields, Stall, Returned, Memory,
    ];
    (TAGS[(head & TAG_MASK) as usize], head & !TAG_MASK)
}

/// A hit with no details.
#[inline(always)]
pub(crate) fn site_word(site: &'static Site) -> u64 {
    ptr::from_ref(site).expose_provenance() as u64
}

#[inline(always)]
pub(crate) fn write_hit(hit: &Hit, correlation: Option<u64>, out: &mut Cursor) {
    let has_details =
        hit.own_label().is_some() || !hit.values().is_empty() || correlation.is_some();
    out.put(site_word(hit.site()) | u64::from(has_details));
    if has_details {
        write_details(out, |out| {
            hit.own_label().into_iter().for_each(|label| write_text(LABEL, label.as_str(), out));
            for (index, value) in hit.values().iter().enumerate() {
                value.iter().for_each(|value| write_value(index, value, out));
            }
            correlation.into_iter().for_each(|id| write_value(CORRELATION, &Value::U64(id), out));
            if let Some(future) = hit.future().filter(|_| cfg!(feature = "work")) {
                write_value(FUTURE, &Value::U32(future.get()), out);
            }
        });
    }
}

#[inline(always)]
pub(crate) fn write_details(out: &mut Cursor, write: impl FnOnce(&mut Cursor)) {
    let (count, start) = (out.advance(), out.position);
    write(out);
    count.store(out.position.wrapping_sub(start) as u64, Relaxed);
}

#[inline(always)]
pub(crate) fn write_value(index: usize, value: &Value, out: &mut Cursor) {
    match value.word() {
        (ValueType::Text, _) => write_text(index, Text::of_value(value).as_str(), out),
        (kind, bits) => {
            out.put(index as u64 | (kind as u64) << 8);
            out.put(bits);
        }
    }
}

fn write_text(index: usize, text: &str, out: &mut Cursor) {
    out.put(index as u64 | (ValueType::Text as u64) << 8 | (text.len() as u64) << 16);
    text::words(text.as_bytes()).for_each(|word| out.put(word));
}

/// The most words that `write_hit` can write.
#[inline(always)]
pub(crate) fn hit_bound(hit: &Hit) -> usize {
    6 + hit.own_label().map_or(0, |label| text_size(label.as_str().len()))
        + hit.values().iter().flatten().map(value_bound).sum::<usize>()
}

/// The most words that `write_value` can write.
#[inline(always)]
pub(crate) fn value_bound(value: &Value) -> usize {
    match (value, value.word()) {
        // Each NUL becomes three bytes.
        (Value::Str(text), _) => text_size(text.len().saturating_mul(3).min(TEXT_LIMIT)),
        (_, (ValueType::Text, _)) => text_size(TEXT_LIMIT),
        _ => 2,
    }
}

#[inline(always)]
fn text_size(bytes: usize) -> usize {
    1 + bytes.div_ceil(8)
}

/// Gives a hit's site, and adds its details to `details`.
#[inline(always)]
pub(crate) fn read_hit(words: &mut Unread, details: &mut Vec<u64>) -> Option<&'static Site> {
    let word = words.next()?;
    if word & 1 == 1 {
        read_details(words, details)?;
    }
    Some(site_at(word))
}

#[inline(always)]
pub(crate) fn site_at(word: u64) -> &'static Site {
    // SAFETY: this is called where a site's address was put, and sites are never freed.
    unsafe { &*ptr::with_exposed_provenance(word as usize & !1) }
}

#[inline]
pub(crate) fn read_details(words: &mut Unread, details: &mut Vec<u64>) -> Option<()> {
    let count = words.next()? as usize;
    details.extend(words.take(count));
    Some(())
}

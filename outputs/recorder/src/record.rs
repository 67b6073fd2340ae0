//! How events are written in a ring. This never leaves the process.
//!
//! A record starts with a word that holds a stamp and a [`Tag`], then has the words that its tag
//! lists. A *hit* is a site; if the site's low bit is set, a count and that many details follow.

use crate::{
    clock::SPARE_BITS,
    ring::{Cursor, Unread},
};
use gpu_range_core::{
    AsWord, Hit, Site, TEXT_LIMIT, Value, ValueType,
    text::{self, Text},
};
use std::ptr;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Tag {
    /// A hit.
    Push,
    Pop,
    /// A pop, with one detail: the function's result.
    Return,
    /// The range's id, and a hit.
    Start,
    /// The range's id.
    End,
    /// A hit.
    Mark,
    /// The sample's type and bits, and a hit.
    Counter,
    /// The track, begin and end in nanoseconds, and a hit.
    Gpu,
    /// The GPU track or `THIS_THREAD`, and one detail.
    Name,
    /// A hit: a range that only GPU work may show.
    HiddenPush,
    /// A `LaunchCall`. Its stamp means nothing.
    Launch,
    /// The origin of GPU work that will be replayed.
    Capture,
    /// The stamp from which the recorder made the thread wait, until now.
    Wait,
    /// The thread is ending, and its open ranges will not.
    Abandon,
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
/// The index of a detail that is the label, not a value. It comes first.
pub(crate) const LABEL: usize = 0xff;
/// The index of a detail that is the correlation id. It comes last.
pub(crate) const CORRELATION: usize = 0xfe;

#[inline(always)]
pub(crate) fn head(tag: Tag, stamp: u64) -> u64 {
    stamp | tag as u64
}

#[inline(always)]
pub(crate) fn split_head(head: u64) -> (Tag, u64) {
    use Tag::*;
    const TAGS: [Tag; 14] = [
        Push, Pop, Return, Start, End, Mark, Counter, Gpu, Name, HiddenPush, Launch, Capture, Wait,
        Abandon,
    ];
    const MASK: u64 = (1 << SPARE_BITS) - 1;
    (TAGS[(head & MASK) as usize], head & !MASK)
}

/// A hit with no details.
#[inline(always)]
pub(crate) fn site_word(site: &'static Site) -> u64 {
    ptr::from_ref(site).expose_provenance() as u64
}

#[inline(always)]
pub(crate) fn write_hit(hit: &Hit, correlation: Option<u64>, out: &mut Cursor) {
    let details = usize::from(hit.own_label().is_some())
        + hit.values().iter().flatten().count()
        + usize::from(correlation.is_some());
    out.put(site_word(hit.site()) | u64::from(details != 0));
    if details != 0 {
        out.put(details as u64);
    }
    if let Some(label) = hit.own_label() {
        write_text(LABEL, label.as_str(), out);
    }
    for (index, value) in hit.values().iter().enumerate() {
        value.iter().for_each(|value| write_value(index, value, out));
    }
    correlation.into_iter().for_each(|id| write_value(CORRELATION, &Value::U64(id), out));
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
    4 + hit.own_label().map_or(0, |label| text_size(label.as_str().len()))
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

/// A hit's site, and how many details follow.
#[inline(always)]
pub(crate) fn read_site(words: &mut Unread) -> Option<(&'static Site, usize)> {
    let word = words.next()? as usize;
    let details = if word & 1 == 0 { 0 } else { words.next()? as usize };
    // SAFETY: the writer calls this where a site's address was put, and sites are never freed.
    Some((unsafe { &*ptr::with_exposed_provenance(word & !1) }, details))
}

/// Reads one detail: its index and value. Text is kept in `buffer`.
#[inline]
pub(crate) fn read_detail<'a>(
    words: &mut Unread,
    buffer: &'a mut Vec<u8>,
) -> Option<(usize, Value<'a>)> {
    let head = words.next()?;
    let value = match ValueType::from_number(head >> 8 & 0xff)? {
        ValueType::Text => {
            let length = (head >> 16) as usize;
            buffer.clear();
            words.take(length.div_ceil(8)).for_each(|word| buffer.extend(word.to_ne_bytes()));
            Value::Str(str::from_utf8(buffer.get(..length)?).ok()?)
        }
        kind => value_of(kind, words.next()?),
    };
    Some(((head & 0xff) as usize, value))
}

/// The inverse of `Value::word`.
#[inline]
pub(crate) fn value_of(kind: ValueType, bits: u64) -> Value<'static> {
    match kind {
        ValueType::I32 | ValueType::I64 => Value::I64(bits as i64),
        ValueType::F32 => Value::F32(f32::from_bits(bits as u32)),
        ValueType::F64 => Value::F64(f64::from_bits(bits)),
        ValueType::Bool => Value::Bool(bits != 0),
        ValueType::Pointer => Value::Pointer(bits as usize),
        _ => Value::U64(bits),
    }
}

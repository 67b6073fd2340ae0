//! How events are written in a ring. This never leaves the process.
//!
//! A record starts with a word of ticks and a [`Tag`]. All but `Pop` and `Name` go on with the
//! words that their tag lists, then the site. If its low bit is set, a count and the details follow.

use crate::ring::Unread;
use gpu_range_core::{
    Hit, Site, TEXT_LIMIT, Value, ValueType,
    text::{self, Text},
};
use std::ptr;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Tag {
    Push,
    Pop,
    /// A pop whose one detail is the function's result.
    Return,
    /// The range's id.
    Start,
    /// The range's id.
    End,
    Mark,
    Counter,
    /// The track, then begin and end in nanoseconds.
    Gpu,
    /// The GPU track or `THIS_THREAD`, then one detail.
    Name,
}

pub(crate) const THIS_THREAD: u64 = u64::MAX;
/// The index of a detail that is the label, not a value.
pub(crate) const LABEL: usize = 0xff;

#[inline(always)]
pub(crate) fn head(tag: Tag, ticks: u64) -> u64 {
    ticks << 4 | tag as u64
}

#[inline(always)]
pub(crate) fn split_head(head: u64) -> (Tag, u64) {
    use Tag::*;
    const TAGS: [Tag; 9] = [Push, Pop, Return, Start, End, Mark, Counter, Gpu, Name];
    (TAGS[(head & 0xf) as usize], head >> 4)
}

/// Writes the site word and the details.
#[inline(always)]
pub(crate) fn write_hit(hit: &Hit, put: &mut impl FnMut(u64)) {
    let details = usize::from(hit.own_label().is_some()) + hit.values().iter().flatten().count();
    put((ptr::from_ref(hit.site()).expose_provenance() | usize::from(details != 0)) as u64);
    if details != 0 {
        put(details as u64);
    }
    if let Some(label) = hit.own_label() {
        write_text(LABEL, label.as_str(), put);
    }
    for (index, value) in hit.values().iter().enumerate() {
        match value.as_ref().map(|value| (value, value.word())) {
            Some((value, (ValueType::Text, _))) => {
                write_text(index, Text::of_value(value).as_str(), put)
            }
            Some((_, (kind, bits))) => {
                [index as u64 | (kind as u64) << 8, bits].into_iter().for_each(&mut *put)
            }
            None => {}
        }
    }
}

/// The site, and how many details follow.
#[inline(always)]
pub(crate) fn read_site(words: &mut Unread) -> Option<(&'static Site, usize)> {
    let word = words.next()? as usize;
    let details = if word & 1 == 0 { 0 } else { words.next()? as usize };
    // SAFETY: the writer calls this where `write_hit` put a site's address, and sites are never freed.
    Some((unsafe { &*ptr::with_exposed_provenance(word & !1) }, details))
}

pub(crate) fn write_text(index: usize, text: &str, put: &mut impl FnMut(u64)) {
    put(index as u64 | (ValueType::Text as u64) << 8 | (text.len() as u64) << 16);
    text::words(text.as_bytes()).for_each(put);
}

/// The most words that `write_hit` can write.
#[inline(always)]
pub(crate) fn size_bound(hit: &Hit) -> usize {
    let text = |length: usize| 1 + length.div_ceil(8);
    let value = |value: &Value| match value {
        // Each NUL becomes three bytes.
        Value::Str(string) => text(string.len().saturating_mul(3).min(TEXT_LIMIT)),
        _ => text(40),
    };
    2 + hit.own_label().map_or(0, |label| text(label.as_str().len()))
        + hit.values().iter().flatten().map(value).sum::<usize>()
}

/// Reads one detail: its index and value. Text is kept in `buffer`.
#[inline]
pub(crate) fn read_detail<'a>(
    words: &mut impl Iterator<Item = u64>,
    buffer: &'a mut Vec<u8>,
) -> Option<(usize, Value<'a>)> {
    use ValueType::*;
    let head = words.next()?;
    let kind = ValueType::from_number(head >> 8 & 0xff)?;
    let value = match kind {
        I32 => Value::I32(words.next()? as i32),
        U32 => Value::U32(words.next()? as u32),
        I64 => Value::I64(words.next()? as i64),
        U64 => Value::U64(words.next()?),
        F32 => Value::F32(f32::from_bits(words.next()? as u32)),
        F64 => Value::F64(f64::from_bits(words.next()?)),
        Bool => Value::Bool(words.next()? != 0),
        Pointer => Value::Pointer(words.next()? as usize),
        Text => {
            let length = (head >> 16) as usize;
            buffer.clear();
            words
                .take(length.div_ceil(8))
                .for_each(|word| buffer.extend_from_slice(&word.to_ne_bytes()));
            Value::Str(str::from_utf8(buffer.get(..length)?).ok()?)
        }
    };
    Some(((head & 0xff) as usize, value))
}

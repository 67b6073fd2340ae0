//! What a hit adds to its site, as the words of its record. The writer keeps them in that form.

use crate::record::{CORRELATION, LABEL, site_at, site_word};
use gpu_range_core::{Site, Value, ValueType};
use std::{iter, slice};

/// In a detail's head: another site has its name, and that site's word follows the body.
const ADDED: u64 = 1 << 32;

/// A value, a label or a correlation id.
#[derive(Clone, Copy)]
pub(crate) struct Detail<'a> {
    head: u64,
    body: &'a [u64],
    site: Option<&'static Site>,
}

/// Of the words that `record::read_details` gave.
#[inline]
pub(crate) fn each(mut words: &[u64]) -> impl Iterator<Item = Detail<'_>> {
    iter::from_fn(move || {
        let (&head, rest) = words.split_first()?;
        let is_text = head >> 8 & 0xff == ValueType::Text as u64;
        let length = if is_text { usize::from((head >> 16) as u16).div_ceil(8) } else { 1 };
        let (body, rest) = rest.split_at_checked(length)?;
        let site;
        (site, words) = rest.split_at_checked(usize::from(head & ADDED != 0))?;
        Some(Detail { head, body, site: site.first().copied().map(site_at) })
    })
}

impl<'a> Detail<'a> {
    #[inline]
    pub(crate) fn index(self) -> usize {
        (self.head & 0xff) as usize
    }

    /// The name of a value that was added to its range.
    #[inline]
    pub(crate) fn added_name(self) -> Option<&'static str> {
        self.site?.value_names().get(self.index()).copied()
    }

    pub(crate) fn name(self, site: &'static Site) -> Option<&'static str> {
        self.site.unwrap_or(site).value_names().get(self.index()).copied()
    }

    fn append_to(self, words: &mut Vec<u64>) {
        words.push(self.head | if self.site.is_some() { ADDED } else { 0 });
        words.extend(self.body.iter().copied().chain(self.site.map(site_word)));
    }

    #[inline]
    pub(crate) fn value(self) -> Option<Value<'a>> {
        Some(match ValueType::from_number(self.head >> 8 & 0xff)? {
            ValueType::Text => Value::Str(
                str::from_utf8(bytes(self.body).get(..usize::from((self.head >> 16) as u16))?)
                    .ok()?,
            ),
            kind => value_of(kind, *self.body.first()?),
        })
    }
}

/// A range's details, with those of another hit in place of any that have their names.
pub(crate) fn joined(own: (&'static Site, &[u64]), added: (&'static Site, &[u64])) -> Vec<u64> {
    let added = || each(added.1).map(|detail| Detail { site: Some(added.0), ..detail });
    let is_kept = |detail: &Detail| {
        detail.name(own.0).is_none_or(|name| added().all(|later| later.added_name() != Some(name)))
    };
    let mut words = Vec::new();
    each(own.1).filter(is_kept).chain(added()).for_each(|detail| detail.append_to(&mut words));
    words
}

#[inline]
pub(crate) fn label(words: &[u64]) -> Option<&str> {
    let first = each(words).next().filter(|detail| detail.index() == LABEL)?;
    if let Value::Str(label) = first.value()? { Some(label) } else { None }
}

#[inline]
pub(crate) fn correlation(words: &[u64]) -> Option<u64> {
    number(words, CORRELATION)
}

#[inline]
pub(crate) fn number(words: &[u64], index: usize) -> Option<u64> {
    each(words).find(|detail| detail.index() == index)?.body.first().copied()
}

/// The inverse of `text::words`, with its padding.
#[inline]
pub(crate) fn bytes(words: &[u64]) -> &[u8] {
    // SAFETY: it is the same memory, in which every byte is initialised.
    unsafe { slice::from_raw_parts(words.as_ptr().cast(), size_of_val(words)) }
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

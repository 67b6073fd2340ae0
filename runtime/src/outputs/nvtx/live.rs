//! Events that go to the tool at once.

use super::{
    abi::{self, EventAttributes, Handle, PayloadData},
    registry::REGISTRY,
    schema::{self, Role, Schema, Signature},
    table,
};
use crate::{
    Color, Site, Value,
    event::{
        hit::{Hit, VALUE_LIMIT},
        text::{self, CText, Text},
        value::Kind,
    },
};
use smallvec::SmallVec;
use std::{ptr, sync::OnceLock};

#[inline]
pub(super) fn attributes(hit: &Hit) -> EventAttributes {
    let label = if hit.own_label.is_some() { 0 } else { hit.site.nvtx.label };
    event(label, hit.label(), hit.site.nvtx.category, hit.color)
}

/// With the registered `label`, or if that is zero, with `text`.
#[inline]
pub(super) fn event(label: Handle, text: CText, category: u32, color: Color) -> EventAttributes {
    let (message_type, message) = match label {
        0 => (abi::MESSAGE_TYPE_ASCII, text.as_ptr().expose_provenance()),
        _ => (abi::MESSAGE_TYPE_REGISTERED, label),
    };
    EventAttributes {
        version: abi::VERSION,
        size: size_of::<EventAttributes>() as u16,
        category,
        color_type: abi::COLOR_ARGB,
        color: color.to_argb(),
        payload_type: 0,
        reserved0: 0,
        payload: 0,
        message_type,
        message,
    }
}

/// Calls `send` with the hit's attributes, and says whether values had to be left out of them.
#[inline(always)]
pub(super) fn with_attributes(hit: &Hit, mut send: impl FnMut(&EventAttributes)) -> bool {
    let mut attributes = attributes(hit);
    let plain = hit.payload().and_then(plain_payload);
    (attributes.payload_type, attributes.payload) = plain.unwrap_or_default();
    if hit.values[usize::from(plain.is_some())..].iter().all(Option::is_none) {
        send(&attributes);
        return false;
    }
    let is_sent = with_payloads(hit.site, hit.values, &mut |payloads| {
        attributes.payload_type = abi::PAYLOAD_TYPE_EXT;
        attributes.payload = payloads.as_ptr().expose_provenance() as u64;
        attributes.reserved0 = payloads.len() as i32;
        send(&attributes);
    });
    if !is_sent {
        send(&attributes);
    }
    !is_sent
}

fn plain_payload(value: Value) -> Option<(i32, u64)> {
    let (kind, bits) = value.word();
    let payload_type = match kind {
        Kind::I32 => abi::PAYLOAD_TYPE_INT32,
        Kind::U32 => abi::PAYLOAD_TYPE_UNSIGNED_INT32,
        Kind::I64 => abi::PAYLOAD_TYPE_INT64,
        Kind::U64 => abi::PAYLOAD_TYPE_UNSIGNED_INT64,
        Kind::F32 => abi::PAYLOAD_TYPE_FLOAT,
        Kind::F64 => abi::PAYLOAD_TYPE_DOUBLE,
        Kind::Bool | Kind::Pointer | Kind::Text => return None,
    };
    Some((payload_type, bits))
}

/// Calls `send` with the values as typed payloads, if the tool takes them, and says whether so.
pub(super) fn with_payloads(
    site: &'static Site,

    values: &[Option<Value>],
    send: &mut dyn FnMut(&[PayloadData]),
) -> bool {
    let (mut signature, mut has_text) = (Signature::default(), false);
    let (mut numbers, mut count) = ([0; VALUE_LIMIT], 0);
    for value in values {
        let word = value.as_ref().map(Value::word);
        signature.add(word.map(|(kind, _)| kind));
        match word {
            Some((Kind::Text, _)) => has_text = true,
            Some((_, bits)) => {
                numbers[count] = bits;
                count += 1;
            }
            None => {}
        }
    }
    let Some(schema) = schema::find(site, Role::Live, signature, values) else { return false };
    if has_text {
        send_with_text(schema, &numbers[..count], values, send);
    } else {
        send(&[payload(schema.id, &numbers, count * 8)]);
    }
    true
}

fn payload(schema_id: u64, words: &[u64], size: usize) -> PayloadData {
    PayloadData { schema_id, size, payload: words.as_ptr().cast() }
}

#[inline(never)]
fn send_with_text(
    schema: &Schema,
    numbers: &[u64],
    values: &[Option<Value>],
    send: &mut dyn FnMut(&[PayloadData]),
) {
    let mut words = SmallVec::<[u64; 64]>::from_slice(numbers);
    // Each payload's first word, and its size in bytes.
    let (mut extents, mut count) = ([(0, 0); VALUE_LIMIT], 0);
    for value in values.iter().flatten().filter(|value| value.word().0 == Kind::Text) {
        let (first, text) = (if count == 0 { 0 } else { words.len() }, value.text());
        let bytes = text.as_c().bytes_with_nul();
        extents[count] = (first, (words.len() - first) * 8 + bytes.len());
        text::words(bytes).for_each(|word| words.push(word));
        count += 1;
    }
    let mut payloads =
        [const { PayloadData { schema_id: 0, size: 0, payload: ptr::null() } }; VALUE_LIMIT];
    for (index, id) in [&schema.id].into_iter().chain(&schema.further_strings).enumerate() {
        payloads[index] = payload(*id, &words[extents[index].0..], extents[index].1);
    }
    send(&payloads[..count]);
}

/// Where values go as text when the tool takes no payloads. Label filters do not look there.
pub(super) fn text_domain() -> Handle {
    static DOMAIN: OnceLock<Handle> = OnceLock::new();
    let create =
        || REGISTRY.with(|registry| *DOMAIN.get_or_init(|| registry.domain("gpu-range fields")));
    DOMAIN.get().copied().or_else(create).unwrap_or(0)
}

/// Attributes that show `text` in place of the hit's label.
fn showing(text: &Text, hit: &Hit) -> EventAttributes {
    EventAttributes { category: 0, ..attributes(&Hit { own_label: Some(text), ..*hit }) }
}

/// Opens a twin of the range that spells its values out, and says whether it could.
#[cold]
pub(super) fn push_as_text(hit: &Hit) -> bool {
    let push = table::push().filter(|_| text_domain() != 0);
    // SAFETY: the domain is the tool's, and the attributes and their text outlive the call.
    push.map(|push| unsafe { push(text_domain(), &showing(&hit.describe(), hit)) }).is_some()
}

#[cold]
pub(super) fn mark_as_text(hit: &Hit, text: &Text) {
    if let Some(mark) = table::mark() {
        // SAFETY: the domain is the tool's, and the attributes outlive the call.
        unsafe { mark(text_domain(), &showing(text, hit)) };
    }
}

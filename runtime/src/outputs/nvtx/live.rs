//! Events that go to the tool at once.

use super::{
    abi::{self, EventAttributes, Handle, PayloadData},
    registry::REGISTRY,
    schema::{self, Role, Signature},
    table,
};
use crate::{
    Site, Value,
    event::{hit::Hit, text::Text, value::Kind},
};
use smallvec::SmallVec;
use std::{ptr, sync::OnceLock};

pub(super) fn attributes(hit: &Hit) -> EventAttributes {
    let (message_type, message) = match hit.site.nvtx.label {
        label if label != 0 && hit.own_label.is_none() => (abi::MESSAGE_TYPE_REGISTERED, label),
        _ => (abi::MESSAGE_TYPE_ASCII, hit.label().as_ptr().expose_provenance()),
    };
    EventAttributes {
        version: abi::VERSION,
        size: size_of::<EventAttributes>() as u16,
        category: hit.site.nvtx.category,
        color_type: abi::COLOR_ARGB,
        color: hit.color.to_argb(),
        payload_type: 0,
        reserved0: 0,
        payload: 0,
        message_type,
        message,
    }
}

/// Calls `send` with the hit's attributes. The flag says that values had to be left out of them.
#[inline(always)]
pub(super) fn with_attributes<R>(hit: &Hit, send: impl FnOnce(&EventAttributes) -> R) -> (R, bool) {
    let mut attributes = attributes(hit);
    if hit.values.is_empty() {
        return (send(&attributes), false);
    }
    let plain = hit.payload().and_then(plain_payload);
    (attributes.payload_type, attributes.payload) = plain.unwrap_or_default();
    if hit.values[usize::from(plain.is_some())..].iter().all(Option::is_none) {
        return (send(&attributes), false);
    }
    with_payloads(hit.site, Role::Live, hit.values, |payloads| {
        if let Some(payloads) = payloads {
            attributes.payload_type = abi::PAYLOAD_TYPE_EXT;
            attributes.payload = payloads.as_ptr().expose_provenance() as u64;
            attributes.reserved0 = payloads.len() as i32;
        }
        (send(&attributes), payloads.is_none())
    })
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

/// Calls `send` with the values as typed payloads, or with `None` if the tool takes none.
#[inline(always)]
pub(super) fn with_payloads<R>(
    site: &'static Site,
    role: Role,
    values: &[Option<Value>],
    send: impl FnOnce(Option<&[PayloadData]>) -> R,
) -> R {
    let (mut signature, mut has_text) = (Signature::default(), false);
    let mut words = SmallVec::<[u64; 64]>::new();
    for value in values {
        let word = value.as_ref().map(Value::word);
        signature.add(word.map(|(kind, _)| kind));
        match word {
            Some((Kind::Text, _)) => has_text = true,
            Some((_, bits)) => words.push(bits),
            None => {}
        }
    }
    let Some(schema) = schema::find(site, role, signature, values) else { return send(None) };
    if !has_text {
        return send(Some(&[PayloadData {
            schema_id: schema.id,
            size: words.len() * 8,
            payload: words.as_ptr().cast(),
        }]));
    }

    // Each payload's first word, and its size in bytes.
    let mut extents = SmallVec::<[(usize, usize); 4]>::new();
    for value in values.iter().flatten().filter(|value| value.word().0 == Kind::Text) {
        let first = if extents.is_empty() { 0 } else { words.len() };
        let text = value.text();
        let bytes = text.as_c().bytes_with_nul();
        extents.push((first, (words.len() - first) * 8 + bytes.len()));
        words.extend(crate::event::text::words(bytes));
    }
    let ids = [&schema.id].into_iter().chain(&schema.further_strings);
    let payloads = ids.zip(extents).map(|(id, (first, size))| PayloadData {
        schema_id: *id,
        size,
        payload: words[first..].as_ptr().cast(),
    });
    send(Some(&payloads.collect::<SmallVec<[_; 4]>>()))
}

/// Where values go as text when the tool takes no payloads. Label filters do not look there.
pub(super) fn text_domain() -> Handle {
    static DOMAIN: OnceLock<Handle> = OnceLock::new();
    let create =
        || REGISTRY.with(|registry| *DOMAIN.get_or_init(|| registry.domain("gpu-range fields")));
    DOMAIN.get().copied().or_else(create).unwrap_or(0)
}

/// Calls `send` with attributes that show `text` in place of the hit's label.
pub(super) fn with_text<R>(
    hit: &Hit,
    text: &Text,
    send: impl FnOnce(*const EventAttributes) -> R,
) -> R {
    let attributes = attributes(&Hit { own_label: Some(text), ..*hit });
    send(ptr::from_ref(&EventAttributes { category: 0, ..attributes }))
}

pub(super) fn mark_as_text(hit: &Hit, text: &Text) {
    if let Some(mark) = table::mark() {
        // SAFETY: the domain is the tool's, and the attributes outlive the call.
        with_text(hit, text, |attributes| unsafe { mark(text_domain(), attributes) });
    }
}

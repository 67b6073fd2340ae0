//! Live events with their values, in the best form that the tool takes.

use crate::{
    abi::{self, EventAttributes, PayloadData},
    handles::Handles,
    layout::Layout,
    live,
    schema::Role,
};
use gpu_range_core::{
    AsWord, Hit, VALUE_LIMIT, Value, ValueType,
    sys::NoDropLocal,
    text::{self, Text},
};
use std::ptr;

thread_local! {
    /// Where an event's numbers and strings are laid out.
    static BUFFER: NoDropLocal<Vec<u64>> = const { NoDropLocal::new(Vec::new()) };
}

pub(crate) fn release_thread() {
    NoDropLocal::with(&BUFFER, |words| *words = Vec::new());
}

/// Makes a live call with the hit's attributes, and says whether all values went with them.
pub(crate) fn send(site: &Handles, hit: &Hit, call: live::SendEvent) -> (Option<u64>, bool) {
    let mut event = site.attributes(hit);
    let plain = hit.payload().and_then(plain_payload);
    (event.payload_type, event.payload) = plain.unwrap_or_default();
    if hit.values().iter().skip(usize::from(plain.is_some())).all(Option::is_none) {
        return (call(site.domain, &event), true);
    }
    let mut result = None;
    let typed = with_payloads(site, hit.values(), &mut |payloads| {
        let typed = EventAttributes {
            payload_type: abi::PAYLOAD_TYPE_EXT,
            payload: payloads.as_ptr().expose_provenance() as u64,
            reserved0: payloads.len() as i32,
            ..event
        };
        result = call(site.domain, &typed);
    });
    typed.map_or_else(|| (call(site.domain, &event), false), |()| (result, true))
}

fn plain_payload(value: Value) -> Option<(i32, u64)> {
    let (r#type, bits) = value.word();
    let payload_type = match r#type {
        ValueType::I32 => abi::PAYLOAD_TYPE_INT32,
        ValueType::U32 => abi::PAYLOAD_TYPE_UNSIGNED_INT32,
        ValueType::I64 => abi::PAYLOAD_TYPE_INT64,
        ValueType::U64 => abi::PAYLOAD_TYPE_UNSIGNED_INT64,
        ValueType::F32 => abi::PAYLOAD_TYPE_FLOAT,
        ValueType::F64 => abi::PAYLOAD_TYPE_DOUBLE,
        ValueType::Bool | ValueType::Pointer | ValueType::Text => return None,
    };
    Some((payload_type, bits))
}

/// Calls `send` with the typed payloads, if the tool takes them.
pub(crate) fn with_payloads(
    site: &Handles,
    values: &[Option<Value>],
    send: &mut dyn FnMut(&[PayloadData]),
) -> Option<()> {
    let mut numbers = [0; VALUE_LIMIT];
    let mut write = |layout: &'static Layout| layout.write(values, &mut numbers).and(Some(layout));
    let layout = site
        .layouts
        .first(Role::Live)
        .and_then(&mut write)
        .or_else(|| write(site.layouts.get(Role::Live, values)))?;
    let numbers = &numbers[..layout.words()];
    let schema_id = layout.schema?.id;
    if !layout.has_text() {
        send(&[PayloadData {
            schema_id,
            size: size_of_val(numbers),
            payload: numbers.as_ptr().cast(),
        }]);
        return Some(());
    }
    NoDropLocal::with(&BUFFER, |words| {
        words.clear();
        words.extend_from_slice(numbers);
        let mut payloads =
            [const { PayloadData { schema_id: 0, size: 0, payload: ptr::null() } }; VALUE_LIMIT];
        let texts = values.iter().flatten().filter(|value| value.word().0 == ValueType::Text);
        let (mut first, mut count) = (0, 0);
        for (value, payload) in texts.zip(&mut payloads) {
            let text = Text::of_value(value);
            let bytes = text.as_c().bytes_with_nul();
            payload.size = (words.len() - first) * 8 + bytes.len();
            text::words(bytes).for_each(|word| words.push(word));
            (first, count) = (words.len(), count + 1);
        }
        // Only now has the buffer stopped moving.
        let mut next = words.as_ptr();
        for (payload, id) in
            payloads.iter_mut().zip([&schema_id].into_iter().chain(&layout.further_strings))
        {
            (payload.schema_id, payload.payload) = (*id, next.cast());
            next = next.wrapping_add(payload.size.div_ceil(8));
        }
        send(&payloads[..count]);
    })
}

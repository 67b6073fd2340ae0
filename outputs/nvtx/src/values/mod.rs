//! Events that have values.

mod as_text;
mod held;
mod words;

use crate::{
    abi::{self, EventAttributes},
    batch,
    handles::Handles,
    live,
    names::{self, Purpose},
    note,
    schema::Role,
    table,
};
use gpu_range_core::{AsWord, Flag, Hit, VALUE_LIMIT, Value, ValueType};
use words::Words;

pub(crate) fn release_thread() {
    held::release_thread();
    words::release_thread();
}

pub(crate) fn push(site: &Handles, hit: &Hit) -> Option<u64> {
    let holding = |place| note::HOLDS_VALUES | (place as u64) << note::PLACE_SHIFT;
    if let Some(clock) = batch::clock_for(site)
        && let Some(place) = held::hold(|held| {
            held.words.fill(hit.values());
            held.stamp = Some((held.words.schema(site, Role::Range)?, hit.color(), clock.now()));
            Some(())
        })
    {
        return Some(holding(place));
    }
    // nsys drops a pop's payload if the push had one, so a C call's arguments go with its result.
    if site.site.has(Flag::Returns)
        && table::pop_with().is_some()
        && let Some(place) = held::hold(|held| {
            held.words.fill(hit.values());
            held.stamp = None;
            let is_taken =
                held.words.numbers().is_empty() || held.words.schema(site, Role::Live).is_some();
            (is_taken && !held.words.has_text())
                .then(|| live::push(site.domain, &site.attributes(hit)).map(drop))?
        })
    {
        return Some(holding(place));
    }
    let (pushed, is_whole) = send(site, hit, live::push);
    pushed.map(|_| {
        if !is_whole && as_text::push(site, hit).is_some() { note::SHOWN_AS_TEXT } else { 0 }
    })
}

pub(crate) fn pop(site: &Handles, note: u64, returned: Option<&Value>) {
    if note & note::HOLDS_VALUES != 0 {
        let is_popped =
            held::release((note >> note::PLACE_SHIFT) as usize, |held| match held.stamp {
                Some((schema, color, begin)) => {
                    batch::Event {
                        schema,
                        begin: Some(begin),
                        label_and_style: site.label_and_style(color),
                        values: held.words.numbers(),
                    }
                    .add_quickly();
                    true
                }
                None => pop_with_result(site, &mut held.words, returned),
            });
        if is_popped == Some(true) {
            return;
        }
    }
    if note & note::SHOWN_AS_TEXT != 0 {
        as_text::pop(site);
    }
    if let Some(last) = site.site.value_names().len().checked_sub(1).filter(|_| returned.is_some())
    {
        let mut values = [None; VALUE_LIMIT];
        values[last % VALUE_LIMIT] = returned.copied();
        as_text::mark(site, &Hit::new(site.site, &values));
    }
    batch::submit_if_old();
    live::pop(site.domain);
}

#[inline(never)]
fn pop_with_result(site: &Handles, arguments: &mut Words, returned: Option<&Value>) -> bool {
    let last = site.site.value_names().len().saturating_sub(1);
    returned.iter().for_each(|value| arguments.add(last, value));
    batch::submit_if_old();
    let pop = &mut |payloads: &[abi::PayloadData]| {
        // SAFETY: the domain is the tool's, and the payloads outlive the call.
        table::pop_with().map(|pop| unsafe { pop(site.domain, payloads.as_ptr(), payloads.len()) });
    };
    (arguments.has_text() || !arguments.numbers().is_empty())
        && arguments.send(site, &[returned.copied()], pop).is_some()
}

pub(crate) fn start(site: &Handles, hit: &Hit) -> Option<u64> {
    let (id, is_whole) = send(site, hit, live::start);
    if id.is_some() && !is_whole {
        as_text::mark(site, hit);
    }
    id
}

pub(crate) fn mark(site: &Handles, hit: &Hit) {
    if batch::clock_for(site).is_some() {
        let mut words = Words::EMPTY;
        words.fill(hit.values());
        if let Some(schema) = words.schema(site, Role::Mark) {
            return batch::Event {
                schema,
                begin: None,
                label_and_style: site.label_and_style(hit.color()),
                values: words.numbers(),
            }
            .add();
        }
    }
    if let (_, false) = send(site, hit, live::mark) {
        as_text::mark(site, hit);
    }
}

/// Makes a live call with the hit's attributes, and says whether all values went with them.
#[inline(never)]
fn send(site: &Handles, hit: &Hit, call: live::Call) -> (Option<u64>, bool) {
    let mut event = site.attributes(hit);
    let plain = hit.payload().and_then(plain_payload);
    (event.payload_type, event.payload) = plain.unwrap_or_default();
    if hit.values().iter().skip(usize::from(plain.is_some())).all(Option::is_none) {
        return (call(site.domain, &event), true);
    }
    let mut result = None;
    send_typed(site, hit, &mut |payloads| {
        let (payload, count) =
            (payloads.as_ptr().expose_provenance() as u64, payloads.len() as i32);
        let typed = EventAttributes {
            payload_type: abi::PAYLOAD_TYPE_EXT,
            payload,
            reserved0: count,
            ..event
        };
        result = Some(call(site.domain, &typed));
    });
    result.map_or_else(|| (call(site.domain, &event), false), |result| (result, true))
}

#[inline(never)]
fn send_typed(site: &Handles, hit: &Hit, send: &mut dyn FnMut(&[abi::PayloadData])) {
    let mut words = Words::EMPTY;
    words.fill(hit.values());
    words.send(site, hit.values(), send);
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

pub(crate) fn counter(site: &Handles, hit: &Hit, sample: &Value) {
    let (r#type, bits) = match sample.sample() {
        (ValueType::U64, bits) if i64::try_from(bits).is_err() => Value::F64(bits as f64).word(),
        (ValueType::U64, bits) => (ValueType::I64, bits),
        word => word,
    };
    // SAFETY: the domain and the id are the tool's.
    let sent = counter_id(site, r#type).and_then(|id| unsafe {
        match r#type {
            ValueType::F64 => {
                table::sample_float().map(|send| send(site.domain, id, f64::from_bits(bits)))
            }
            _ => table::sample_integer().map(|send| send(site.domain, id, bits as i64)),
        }
    });
    if sent.is_none() {
        mark(site, hit);
    }
}

/// The id of the site's track. Sites with the same name share one.
fn counter_id(site: &Handles, r#type: ValueType) -> Option<u64> {
    let register = || {
        let counter = abi::CounterAttr {
            struct_size: size_of::<abi::CounterAttr>(),
            schema_id: words::entry_type(r#type),
            name: site.site.c_label().as_ptr(),
            description: 0,
            scope_id: 0,
            semantics: 0,
            counter_id: 0,
        };
        // SAFETY: the description and its name outlive the call.
        table::register_counter().map_or(0, |register| unsafe { register(site.domain, &counter) })
    };
    let is_float = r#type == ValueType::F64;
    let purpose = if is_float { Purpose::FloatCounter } else { Purpose::IntegerCounter };
    let tell = |domain| names::once(domain, purpose, site.site.label(), &register);
    site.told(&site.counters[usize::from(is_float)], tell).map(|told| told.answer())
}

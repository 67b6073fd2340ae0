//! An event's values as the tool takes them, and the schemas that describe them.
//!
//! Each number takes one word. Nsight Systems reads a string only as the last entry of a payload,
//! so the first string follows the numbers, and each further one is a payload of its own.

use crate::{
    abi::*,
    handles::{Handles, Typed},
    names::{self, Purpose, Told},
    schema::{Entries, Role},
    table,
};
use gpu_range_core::{
    AsWord, VALUE_LIMIT, Value, ValueType,
    hash::{self, mix},
    sys::NoDropLocal,
    text::{self, Text},
};
use std::ptr;

thread_local! {
    /// Where an event's numbers and strings are laid out.
    static BUFFER: NoDropLocal<Vec<u64>> = const { NoDropLocal::new(Vec::new()) };
}

pub(super) fn release_thread() {
    NoDropLocal::with(&BUFFER, |words| *words = Vec::new());
}

pub(super) struct Words {
    /// The type of each value, four bits each. Zero is one that is absent.
    signature: [u64; 2],
    has_text: bool,
    count: usize,
    numbers: [u64; VALUE_LIMIT],
}

impl Words {
    pub(super) const EMPTY: Self =
        Self { signature: [0; 2], has_text: false, count: 0, numbers: [0; VALUE_LIMIT] };

    #[inline(never)]
    pub(super) fn fill(&mut self, values: &[Option<Value>]) {
        (self.signature, self.has_text, self.count) = ([0; 2], false, 0);
        for (index, value) in values.iter().enumerate() {
            value.iter().for_each(|value| self.add(index, value));
        }
    }

    /// `index` is the value's place among the site's names, after that of any added before.
    #[inline]
    pub(super) fn add(&mut self, index: usize, value: &Value) {
        let (r#type, bits) = value.word();
        self.signature[index / 16 % 2] |= (r#type as u64) << (index % 16 * 4);
        match self.numbers.get_mut(self.count) {
            Some(place) if r#type != ValueType::Text => {
                (*place, self.count) = (bits, self.count + 1)
            }
            _ => self.has_text = true,
        }
    }

    pub(super) fn has_text(&self) -> bool {
        self.has_text
    }

    #[inline]
    pub(super) fn numbers(&self) -> &[u64] {
        self.numbers.get(..self.count).unwrap_or_default()
    }

    /// The schema for these types, unless the tool refuses it.
    #[inline]
    pub(super) fn schema(&self, site: &Handles, role: Role) -> Option<&'static Told> {
        self.typed(site, role).schema
    }

    #[inline(never)]
    fn typed(&self, site: &Handles, role: Role) -> &'static Typed {
        let [low, high] = self.signature;
        // Word by word: compared as a whole, the signature goes through memory and stalls.
        let matches = |known: &Typed| {
            known.role == role && (known.signature[0] ^ low) | (known.signature[1] ^ high) == 0
        };
        site.typed.find_or_add(mix(high, low), matches, || register(site, role, [low, high]))
    }

    /// Calls `send` with the typed payloads, if the tool takes them. The text is that in `values`.
    #[inline(never)]
    pub(super) fn send(
        &self,
        site: &Handles,
        values: &[Option<Value>],
        send: &mut dyn FnMut(&[PayloadData]),
    ) -> Option<()> {
        let typed = self.typed(site, Role::Live);
        let id = typed.schema?.answer();
        if self.has_text {
            return NoDropLocal::with(&BUFFER, |words| {
                self.send_with_text(words, id, &typed.further_strings, values, send);
            });
        }
        send(&[payload(id, &self.numbers, self.count * 8)]);
        Some(())
    }

    #[inline(never)]
    fn send_with_text(
        &self,
        words: &mut Vec<u64>,
        first_id: u64,
        further_ids: &[u64],
        values: &[Option<Value>],
        send: &mut dyn FnMut(&[PayloadData]),
    ) {
        words.clear();
        words.extend_from_slice(self.numbers());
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
        for (payload, id) in payloads.iter_mut().zip([&first_id].into_iter().chain(further_ids)) {
            (payload.schema_id, payload.payload) = (*id, next.cast());
            next = next.wrapping_add(payload.size.div_ceil(8));
        }
        send(payloads.get(..count).unwrap_or_default());
    }
}

fn payload(schema_id: u64, words: &[u64], size: usize) -> PayloadData {
    PayloadData { schema_id, size, payload: words.as_ptr().cast() }
}

type Entry = (&'static str, ValueType);

#[cold]
fn register(site: &Handles, role: Role, signature: [u64; 2]) -> Typed {
    let (mut first, mut strings) = (Vec::new(), Vec::new());
    for (index, name) in site.site.value_names().iter().enumerate() {
        if let Some(r#type) =
            ValueType::from_number(signature[index / 16 % 2] >> (index % 16 * 4) & 0xf)
        {
            let is_text = r#type == ValueType::Text;
            if is_text { &mut strings } else { &mut first }.push((*name, r#type));
        }
    }
    strings.first().into_iter().for_each(|string| first.push(*string));
    // The tool drops a batch whose events vary in size.
    let is_possible = role == Role::Live || strings.is_empty();
    let mut schema = is_possible.then(|| share(site.domain, role, &first)).flatten();
    let mut further_strings = Vec::new();
    for string in strings.get(1..).unwrap_or_default() {
        let further = schema.and_then(|_| share(site.domain, role, &[*string]));
        further_strings.push(further.map_or(0, Told::answer));
        schema = further.and(schema);
    }
    Typed { role, signature, schema, further_strings }
}

#[cold]
#[inline(never)]
fn share(domain: Handle, role: Role, values: &[Entry]) -> Option<&'static Told> {
    // Names and types could outgrow any text, so their hash stands for them.
    let add =
        |hash, (name, r#type): &Entry| mix(mix(hash, hash::stable_hash(name)), *r#type as u64);
    let description = values.iter().fold(role as u64, add).to_string().leak();
    let add = |entries: &mut Entries| {
        for (name, r#type) in values {
            let name = Text::new(name).leak().as_c_str();
            let (r#type, flags, size) = match r#type {
                ValueType::Text => {
                    (entry_type(*r#type), PAYLOAD_ENTRY_FLAG_ARRAY_ZERO_TERMINATED, 0)
                }
                ValueType::Bool => (bool_type(domain), 0, 8),
                _ => (entry_type(*r#type), 0, 8),
            };
            entries.add(name, r#type, flags, size);
        }
    };
    let told = names::once(domain, Purpose::Schema, description, &|| {
        Entries::register(domain, role, Some(&add))
    });
    (told.answer() != 0).then_some(told)
}

pub(super) fn entry_type(r#type: ValueType) -> u64 {
    match r#type {
        ValueType::I32 => PAYLOAD_ENTRY_TYPE_INT32,
        ValueType::U32 => PAYLOAD_ENTRY_TYPE_UINT32,
        ValueType::I64 => PAYLOAD_ENTRY_TYPE_INT64,
        ValueType::U64 => PAYLOAD_ENTRY_TYPE_UINT64,
        ValueType::F32 => PAYLOAD_ENTRY_TYPE_FLOAT,
        ValueType::F64 => PAYLOAD_ENTRY_TYPE_DOUBLE,
        ValueType::Bool => PAYLOAD_ENTRY_TYPE_UINT8,
        ValueType::Pointer => PAYLOAD_ENTRY_TYPE_ADDRESS,
        ValueType::Text => PAYLOAD_ENTRY_TYPE_CSTRING_UTF8,
    }
}

/// NVTX has no `bool`, but an enumeration shows its names.
fn bool_type(domain: Handle) -> u64 {
    let names = [(c"false", 0), (c"true", 1)].map(|(name, value)| PayloadEnum {
        name: name.as_ptr(),
        value,
        is_flag: 0,
    });
    let enumeration = PayloadEnumAttr {
        field_mask: PAYLOAD_ENUM_ATTR_FIELD_ENTRIES
            | PAYLOAD_ENUM_ATTR_FIELD_NUM_ENTRIES
            | PAYLOAD_ENUM_ATTR_FIELD_SIZE,
        name: 0,
        entries: names.as_ptr(),
        num_entries: names.len(),
        size_of_enum: 8,
        schema_id: 0,
        extension: 0,
    };
    // SAFETY: the description and its entries outlive the call.
    let id = table::register_enum().map(|register| unsafe { register(domain, &enumeration) });
    id.filter(|id| *id != 0).unwrap_or(entry_type(ValueType::Bool))
}

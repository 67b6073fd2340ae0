//! Payload schemas: how the tool is to read an event.

use crate::{
    abi::*,
    clock::Clock,
    names::{self, Purpose, Registration},
    table,
};
use gpu_range_core::ValueType;
use std::{
    ffi::{CStr, CString},
    ptr,
};

/// What a schema is for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Role {
    /// The values of an event that goes to the tool at once.
    Live,
    /// A batched push/pop range: begin, end, label, colour with category, then its values.
    Range,
    /// A batched mark: the same with one time.
    Mark,
}

impl Role {
    /// How many words come before the values.
    #[inline]
    pub(crate) fn header_words(self) -> usize {
        match self {
            Self::Live => 0,
            Self::Range => 4,
            Self::Mark => 3,
        }
    }
}

/// A value's name and type, or a word of padding. A number takes a word, and a string comes last.
pub(crate) type Column<'a> = Option<(&'a str, ValueType)>;

/// The schema, unless the tool refuses it. Sites that agree share one.
#[cold]
pub(crate) fn of(domain: Handle, role: Role, values: &[Column]) -> Option<&'static Registration> {
    let mut description = format!("{}", role as u8);
    for column in values {
        let (name, r#type) = column.map_or(("", 0), |(name, r#type)| (name, r#type as u8));
        description += &format!("\0{type} {name}");
    }
    names::once(domain, Purpose::Schema, &description, &|| register(domain, role, values))
}

/// The tool shows what every event of a role has beside the user's values, so those names are
/// unlike a field's.
fn register(domain: Handle, role: Role, values: &[Column]) -> u64 {
    let mut entries = Vec::new();
    let mut add = |name: &CStr, r#type: u64, flags: u64, offset: usize| {
        let clock = (flags & PAYLOAD_ENTRY_FLAG_TIMESTAMP != 0).then(Clock::get).flatten();
        entries.push(PayloadSchemaEntry {
            flags,
            r#type,
            name: name.as_ptr(),
            description: 0,
            array_or_union_detail: 0,
            offset: offset as u64,
            semantics: clock.map_or(ptr::null(), |clock| clock.semantics()),
            reserved: 0,
        });
    };
    let (times, flags): (&[_], _) = match role {
        Role::Live => (&[], 0),
        Role::Range => (
            &[(c"_begin", PAYLOAD_ENTRY_FLAG_RANGE_BEGIN), (c"_end", PAYLOAD_ENTRY_FLAG_RANGE_END)],
            PAYLOAD_SCHEMA_FLAG_RANGE_PUSHPOP,
        ),
        Role::Mark => (&[(c"_begin", PAYLOAD_ENTRY_FLAG_MARK)], PAYLOAD_SCHEMA_FLAG_MARK),
    };
    for (index, (name, edge)) in times.iter().enumerate() {
        add(name, PAYLOAD_ENTRY_TYPE_INT64, PAYLOAD_ENTRY_FLAG_TIMESTAMP | edge, index * 8);
    }
    let header = role.header_words() * 8;
    if role != Role::Live {
        let handle = PAYLOAD_ENTRY_TYPE_NVTX_REGISTERED_STRING_HANDLE;
        add(c"_label", handle, PAYLOAD_ENTRY_FLAG_EVENT_MESSAGE, header - 16);
        add(c"_color", PAYLOAD_ENTRY_TYPE_COLOR_ARGB, 0, header - 8);
        add(c"_category", PAYLOAD_ENTRY_TYPE_CATEGORY, 0, header - 4);
    }
    let (mut names, mut size) = (Vec::new(), header + values.len() * 8);
    for (index, column) in values.iter().enumerate() {
        let Some((name, r#type)) = *column else { continue };
        let (name, offset) = (CString::new(name).unwrap_or_default(), header + index * 8);
        match r#type {
            ValueType::Text => {
                add(&name, entry_type(r#type), PAYLOAD_ENTRY_FLAG_ARRAY_ZERO_TERMINATED, offset);
                size = 0;
            }
            ValueType::Bool => add(&name, bool_type(domain), 0, offset),
            _ => add(&name, entry_type(r#type), 0, offset),
        }
        names.push(name);
    }
    let (r#type, size_field) = match size {
        0 => (PAYLOAD_SCHEMA_TYPE_DYNAMIC, 0),
        _ => (PAYLOAD_SCHEMA_TYPE_STATIC, PAYLOAD_SCHEMA_ATTR_FIELD_STATIC_SIZE),
    };
    let schema = PayloadSchemaAttr {
        field_mask: PAYLOAD_SCHEMA_ATTR_FIELD_TYPE
            | PAYLOAD_SCHEMA_ATTR_FIELD_FLAGS
            | PAYLOAD_SCHEMA_ATTR_FIELD_ENTRIES
            | PAYLOAD_SCHEMA_ATTR_FIELD_NUM_ENTRIES
            | size_field,
        name: 0,
        r#type,
        flags,
        entries: entries.as_ptr(),
        num_entries: entries.len(),
        payload_static_size: size,
        pack_align: 0,
        schema_id: 0,
        extension: 0,
    };
    // SAFETY: the description, its entries and their names outlive the call, which copies them.
    table::register_schema().map_or(0, |register| unsafe { register(domain, &schema) })
}

pub(crate) fn entry_type(r#type: ValueType) -> u64 {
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

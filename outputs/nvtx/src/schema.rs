//! Payload schemas: how the tool is to read an event.

use crate::{abi::*, clock::Clock, table};
use std::{
    ffi::{CStr, c_char},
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

/// A schema in the making. Its names must outlive it.
pub(crate) struct Entries {
    role: Role,
    entries: Vec<PayloadSchemaEntry>,
    size: usize,
}

impl Entries {
    /// With what every event of the role has. The tool shows those entries beside the user's, so
    /// their names are unlike a field's.
    pub(crate) fn new(role: Role) -> Option<Self> {
        let mut new = Self { role, entries: Vec::new(), size: 0 };
        let times: &[(&CStr, u64)] = match role {
            Role::Live => return Some(new),
            Role::Range => &[
                (c"_begin", PAYLOAD_ENTRY_FLAG_RANGE_BEGIN),
                (c"_end", PAYLOAD_ENTRY_FLAG_RANGE_END),
            ],
            Role::Mark => &[(c"_begin", PAYLOAD_ENTRY_FLAG_MARK)],
        };
        for (name, edge) in times {
            new.add(
                name.as_ptr(),
                PAYLOAD_ENTRY_TYPE_INT64,
                PAYLOAD_ENTRY_FLAG_TIMESTAMP | edge,
                8,
            );
            new.entries.last_mut()?.semantics = Clock::get()?.semantics();
        }
        let handle = PAYLOAD_ENTRY_TYPE_NVTX_REGISTERED_STRING_HANDLE;
        new.add(c"_label".as_ptr(), handle, PAYLOAD_ENTRY_FLAG_EVENT_MESSAGE, 8);
        new.add(c"_color".as_ptr(), PAYLOAD_ENTRY_TYPE_COLOR_ARGB, 0, 4);
        new.add(c"_category".as_ptr(), PAYLOAD_ENTRY_TYPE_CATEGORY, 0, 4);
        Some(new)
    }

    /// An entry of no size is a string, which must come last.
    #[inline(never)]
    pub(crate) fn add(&mut self, name: *const c_char, r#type: u64, flags: u64, size: usize) {
        self.entries.push(PayloadSchemaEntry {
            flags,
            r#type,
            name,
            description: 0,
            array_or_union_detail: 0,
            offset: self.size as u64,
            semantics: ptr::null(),
            reserved: 0,
        });
        self.size = if size == 0 { 0 } else { self.size + size };
    }

    /// The schema's id, or zero if the tool refuses it.
    pub(crate) fn register(self, domain: Handle) -> u64 {
        let (r#type, size_field) = match self.size {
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
            flags: match self.role {
                Role::Live => 0,
                Role::Range => PAYLOAD_SCHEMA_FLAG_RANGE_PUSHPOP,
                Role::Mark => PAYLOAD_SCHEMA_FLAG_MARK,
            },
            entries: self.entries.as_ptr(),
            num_entries: self.entries.len(),
            payload_static_size: self.size,
            pack_align: 0,
            schema_id: 0,
            extension: 0,
        };
        // SAFETY: the description, its entries and their names outlive the call.
        table::register_schema().map_or(0, |register| unsafe { register(domain, &schema) })
    }
}

//! Payload schemas: how the tool is to read an event.

use crate::{abi::*, clock::Clock, table};
use gpu_range_core::VALUE_LIMIT;
use std::{ffi::CStr, mem::MaybeUninit, ptr};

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

/// A schema in the making.
pub(crate) struct Entries {
    role: Role,
    entries: [MaybeUninit<PayloadSchemaEntry>; 5 + VALUE_LIMIT],
    count: usize,
    size: usize,
}

impl Entries {
    /// Registers a schema with what every event of the role has, then what `add` adds. The tool
    /// shows the former beside the user's, so their names are unlike a field's. Zero is a refusal.
    #[inline(never)]
    pub(crate) fn register(domain: Handle, role: Role, add: Option<&dyn Fn(&mut Self)>) -> u64 {
        let entries = [const { MaybeUninit::uninit() }; 5 + VALUE_LIMIT];
        let mut new = Self { role, entries, count: 0, size: 0 };
        if role != Role::Live {
            let (time, is_mark) = (PAYLOAD_ENTRY_FLAG_TIMESTAMP, role == Role::Mark);
            let edge =
                if is_mark { PAYLOAD_ENTRY_FLAG_MARK } else { PAYLOAD_ENTRY_FLAG_RANGE_BEGIN };
            new.add(c"_begin", PAYLOAD_ENTRY_TYPE_INT64, time | edge, 8);
            if !is_mark {
                new.add(c"_end", PAYLOAD_ENTRY_TYPE_INT64, time | PAYLOAD_ENTRY_FLAG_RANGE_END, 8);
            }
            let handle = PAYLOAD_ENTRY_TYPE_NVTX_REGISTERED_STRING_HANDLE;
            new.add(c"_label", handle, PAYLOAD_ENTRY_FLAG_EVENT_MESSAGE, 8);
            new.add(c"_color", PAYLOAD_ENTRY_TYPE_COLOR_ARGB, 0, 4);
            new.add(c"_category", PAYLOAD_ENTRY_TYPE_CATEGORY, 0, 4);
        }
        add.into_iter().for_each(|add| add(&mut new));
        new.finish(domain)
    }

    /// An entry of no size is a string, which must come last.
    #[inline(never)]
    pub(crate) fn add(&mut self, name: &'static CStr, r#type: u64, flags: u64, size: usize) {
        let Some(place) = self.entries.get_mut(self.count) else { return };
        let clock = (flags & PAYLOAD_ENTRY_FLAG_TIMESTAMP != 0).then(Clock::get).flatten();
        place.write(PayloadSchemaEntry {
            flags,
            r#type,
            name: name.as_ptr(),
            description: 0,
            array_or_union_detail: 0,
            offset: self.size as u64,
            semantics: clock.map_or(ptr::null(), |clock| clock.semantics()),
            reserved: 0,
        });
        (self.count, self.size) = (self.count + 1, if size == 0 { 0 } else { self.size + size });
    }

    fn finish(&self, domain: Handle) -> u64 {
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
            entries: self.entries.as_ptr().cast(),
            num_entries: self.count,
            payload_static_size: self.size,
            pack_align: 0,
            schema_id: 0,
            extension: 0,
        };
        // SAFETY: the description, its entries and their names outlive the call.
        table::register_schema().map_or(0, |register| unsafe { register(domain, &schema) })
    }
}

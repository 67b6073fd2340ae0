//! Payload schemas: how the tool is to read an event's values.
//!
//! Each number takes one word. Nsight Systems reads a string only as the last entry of a payload,
//! so the first string follows the numbers, and each further one is a payload of its own.

use super::{
    abi::{self, *},
    batch::{self, Clock},
    registry::{REGISTRY, Registry},
    table,
};
use crate::{Site, Value, event::value::Kind, sys::list::List};
use std::{
    ffi::CString,
    ptr,
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Live,
    Batched,
}

/// The kinds of an event's values, four bits each. A generic function has one for each type.
#[derive(Clone, Copy, Default)]
pub(super) struct Signature {
    low: u64,
    high: u64,
}

impl Signature {
    #[inline(always)]
    pub(super) fn add(&mut self, kind: Option<Kind>) {
        self.high = self.high << 4 | self.low >> 60;
        self.low = self.low << 4 | kind.map_or(0xf, |kind| kind as u64);
    }

    /// Word by word: compared as one `u128`, it goes through memory and stalls.
    #[inline(always)]
    fn is(self, other: Self) -> bool {
        (self.low ^ other.low) | (self.high ^ other.high) == 0
    }
}

/// What a schema describes. Sites that agree on it share the schema.
#[derive(PartialEq)]
pub(super) struct Layout {
    domain: Handle,
    role: Role,
    values: Vec<(&'static str, Kind)>,
}

pub(crate) struct Schema {
    pub(super) domain: Handle,
    /// For the numbers and the first string.
    pub(super) id: u64,
    pub(super) further_strings: Vec<u64>,
    /// The count of numbers.
    pub(super) words: usize,
    /// Which of a thread's batch buffers holds its events.
    pub(super) lane: usize,
}

/// For each role, the schemas that a site has used. `None` is one that the tool refused.
pub(super) type SiteLayouts = [List<(Signature, Option<&'static Schema>)>; 2];

#[inline(always)]
pub(super) fn find(
    site: &'static Site,
    role: Role,
    signature: Signature,
    values: &[Option<Value>],
) -> Option<&'static Schema> {
    let add = move |registry: &mut Registry| Some((signature, share(registry, site, role, values)));
    site.nvtx.layouts[role as usize]
        .find_or_add(move |(known, _)| known.is(signature), &REGISTRY, add)?
        .1
}

#[cold]
fn share(
    registry: &mut Registry,
    site: &Site,
    role: Role,
    values: &[Option<Value>],
) -> Option<&'static Schema> {
    let names = site.spec.value_names;
    let values = names
        .iter()
        .zip(values)
        .filter_map(|(name, value)| Some((*name, value.as_ref()?.word().0)));
    let layout = Layout { domain: site.nvtx.domain, role, values: values.collect() };
    if let Some((_, schema)) = registry.layouts.iter().find(|(known, _)| *known == layout) {
        return *schema;
    }
    let schema = register(&layout).map(|schema| &*Box::leak(Box::new(schema)));
    registry.layouts.push((layout, schema));
    schema
}

fn register(Layout { domain, role, values }: &Layout) -> Option<Schema> {
    static LANES: AtomicUsize = AtomicUsize::new(0);
    let (strings, numbers): (Vec<_>, Vec<_>) =
        values.iter().partition(|(_, kind)| *kind == Kind::Text);
    let mut first = Entries::default();
    if *role == Role::Batched {
        // The tool drops a batch whose events vary in size.
        first.add_batch_header(Clock::get().filter(|_| strings.is_empty())?);
    }
    for (name, kind) in &numbers {
        let entry_type = if *kind == Kind::Bool { bool_type(*domain) } else { entry_type(*kind) };
        first.add(name, entry_type, 0, 8);
    }
    let mut strings = strings.iter().map(|(name, _)| *name);
    let id = first.register(*domain, *role, strings.next())?;
    let further = strings.map(|name| Entries::default().register(*domain, *role, Some(name)));
    Some(Schema {
        domain: *domain,
        id,
        further_strings: further.collect::<Option<_>>()?,
        words: numbers.len(),
        lane: LANES.fetch_add(usize::from(*role == Role::Batched), Relaxed),
    })
}

pub(super) fn entry_type(kind: Kind) -> u64 {
    match kind {
        Kind::I32 => PAYLOAD_ENTRY_TYPE_INT32,
        Kind::U32 => PAYLOAD_ENTRY_TYPE_UINT32,
        Kind::I64 => PAYLOAD_ENTRY_TYPE_INT64,
        Kind::U64 => PAYLOAD_ENTRY_TYPE_UINT64,
        Kind::F32 => PAYLOAD_ENTRY_TYPE_FLOAT,
        Kind::F64 => PAYLOAD_ENTRY_TYPE_DOUBLE,
        Kind::Bool => PAYLOAD_ENTRY_TYPE_UINT8,
        Kind::Pointer => PAYLOAD_ENTRY_TYPE_ADDRESS,
        Kind::Text => PAYLOAD_ENTRY_TYPE_CSTRING_UTF8,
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
    id.filter(|id| *id != 0).unwrap_or(entry_type(Kind::Bool))
}

#[derive(Default)]
struct Entries {
    entries: Vec<PayloadSchemaEntry>,
    /// What the entries point to.
    names: Vec<CString>,
    size: usize,
}

impl Entries {
    fn add(&mut self, name: &str, r#type: u64, flags: u64, size: usize) {
        let name = CString::new(name).unwrap_or_default();
        self.entries.push(PayloadSchemaEntry {
            flags,
            r#type,
            name: name.as_ptr(),
            description: 0,
            array_or_union_detail: 0,
            offset: self.size as u64,
            semantics: ptr::null(),
            reserved: 0,
        });
        self.names.push(name);
        self.size += size;
    }

    /// The tool shows these entries beside the user's, so their names are unlike a field's.
    fn add_batch_header(&mut self, clock: Clock) {
        for (name, edge) in
            [("_begin", PAYLOAD_ENTRY_FLAG_RANGE_BEGIN), ("_end", PAYLOAD_ENTRY_FLAG_RANGE_END)]
        {
            self.add(name, PAYLOAD_ENTRY_TYPE_INT64, PAYLOAD_ENTRY_FLAG_TIMESTAMP | edge, 8);
        }
        self.entries.iter_mut().for_each(|entry| entry.semantics = clock.semantics());
        self.add(
            "_label",
            PAYLOAD_ENTRY_TYPE_NVTX_REGISTERED_STRING_HANDLE,
            PAYLOAD_ENTRY_FLAG_EVENT_MESSAGE,
            8,
        );
        self.add("_color", PAYLOAD_ENTRY_TYPE_COLOR_ARGB, 0, 4);
        self.add("_category", PAYLOAD_ENTRY_TYPE_CATEGORY, 0, 4);
        debug_assert_eq!(self.size, batch::HEADER_WORDS * 8);
    }

    fn register(mut self, domain: Handle, role: Role, last_string: Option<&str>) -> Option<u64> {
        let (r#type, size_field) = match last_string {
            Some(name) => {
                self.add(name, entry_type(Kind::Text), PAYLOAD_ENTRY_FLAG_ARRAY_ZERO_TERMINATED, 0);
                (PAYLOAD_SCHEMA_TYPE_DYNAMIC, 0)
            }
            None => (PAYLOAD_SCHEMA_TYPE_STATIC, PAYLOAD_SCHEMA_ATTR_FIELD_STATIC_SIZE),
        };
        let schema = abi::PayloadSchemaAttr {
            field_mask: PAYLOAD_SCHEMA_ATTR_FIELD_TYPE
                | PAYLOAD_SCHEMA_ATTR_FIELD_FLAGS
                | PAYLOAD_SCHEMA_ATTR_FIELD_ENTRIES
                | PAYLOAD_SCHEMA_ATTR_FIELD_NUM_ENTRIES
                | size_field,
            name: 0,
            r#type,
            flags: if role == Role::Batched { PAYLOAD_SCHEMA_FLAG_RANGE_PUSHPOP } else { 0 },
            entries: self.entries.as_ptr(),
            num_entries: self.entries.len(),
            payload_static_size: if size_field == 0 { 0 } else { self.size },
            pack_align: 0,
            schema_id: 0,
            extension: 0,
        };
        // SAFETY: the description and its entries outlive the call.
        let id = unsafe { table::register_schema()?(domain, &schema) };
        (id != 0).then_some(id)
    }
}

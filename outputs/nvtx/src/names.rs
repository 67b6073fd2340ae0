//! What the tool is told once: domains, categories, labels and the like.

use crate::{abi::Handle, table};
use gpu_range_core::{
    sys::Once,
    text::{Text, mix, stable_hash},
};
use gpu_range_support::Table;
use std::{
    ffi::c_char,
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    Domain,
    Category,
    Label,
    IntegerCounter,
    FloatCounter,
    Schema,
}

struct Entry {
    domain: Handle,
    purpose: Purpose,
    name: String,
    answer: Once<u64>,
    /// Counts the schemas.
    index: usize,
}

/// A schema that the tool took.
#[derive(Clone, Copy)]
pub(crate) struct Schema {
    pub(crate) domain: Handle,
    pub(crate) id: u64,
    /// Small, and different for each schema.
    pub(crate) index: usize,
}

static ENTRIES: Table<Entry> = Table::new();

/// What the tool answered when `register` told it of this name. Zero is a refusal.
#[inline(never)]
pub(crate) fn once(
    domain: Handle,
    purpose: Purpose,
    name: &str,
    register: &dyn Fn() -> u64,
) -> u64 {
    let answer = &entry(domain, purpose, name).answer;
    // Where another thread is stuck in the tool, a second handle is better than a lost event.
    answer.get_or_make(register).copied().unwrap_or_else(register)
}

#[inline(never)]
fn entry(domain: Handle, purpose: Purpose, name: &str) -> &'static Entry {
    static SCHEMAS: AtomicUsize = AtomicUsize::new(0);
    ENTRIES.find_or_add(
        mix(stable_hash(name), domain as u64),
        |entry| (entry.domain, entry.purpose, &*entry.name) == (domain, purpose, name),
        || {
            let index = SCHEMAS.fetch_add(usize::from(purpose == Purpose::Schema), Relaxed);
            Entry { domain, purpose, name: name.to_owned(), answer: Once::new(), index }
        },
    )
}

/// Sites whose schemas have the same description share one.
pub(crate) fn schema(
    domain: Handle,
    description: &str,
    register: &dyn Fn() -> u64,
) -> Option<Schema> {
    let id = once(domain, Purpose::Schema, description, register);
    (id != 0).then(|| Schema {
        domain,
        id,
        index: entry(domain, Purpose::Schema, description).index,
    })
}

/// A forked child's tool knows none of its parent's names.
pub(crate) fn forget() {
    ENTRIES.forget();
}

#[inline(never)]
fn once_as_text(
    domain: Handle,
    purpose: Purpose,
    name: &str,
    register: &dyn Fn(*const c_char) -> Option<Handle>,
) -> Handle {
    once(domain, purpose, name, &|| register(Text::new(name).as_ptr()).unwrap_or(0) as u64)
        as Handle
}

pub(crate) fn domain(name: &str) -> Handle {
    // SAFETY: the name is a C string.
    once_as_text(0, Purpose::Domain, name, &|name| Some(unsafe { table::create_domain()?(name) }))
}

/// The id comes from the name, so that two copies of this crate agree on it.
pub(crate) fn category(domain: Handle, name: &str) -> u32 {
    let id = ((stable_hash(name) >> 33) as u32).max(1);
    once_as_text(domain, Purpose::Category, name, &|name| {
        // SAFETY: the domain is the tool's, and the name is a C string.
        unsafe { table::name_category()?(domain, id, name) };
        None
    });
    id
}

pub(crate) fn label(domain: Handle, label: &str) -> Handle {
    once_as_text(domain, Purpose::Label, label, &|label| {
        // SAFETY: the domain is the tool's, and the label is a C string.
        Some(unsafe { table::register_string()?(domain, label) })
    })
}

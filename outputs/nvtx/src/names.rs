//! What the tool is told once: domains, categories, labels, counters and schemas.

use crate::{abi::Handle, table};
use gpu_range_core::{
    Table,
    hash::{mix, stable_hash},
    sys::Once,
    text::Text,
};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    Domain,
    Category,
    Label,
    IntegerCounter,
    FloatCounter,
    /// The name describes it, so that sites which agree share one.
    Schema,
}

/// The tool's answer to a name.
pub(crate) struct Registration {
    pub(crate) domain: Handle,
    /// The handle or id.
    pub(crate) id: u64,
    /// Counts the schemas.
    pub(crate) index: usize,
}

struct Entry {
    domain: Handle,
    purpose: Purpose,
    name: String,
    registration: Once<Registration>,
}

static ENTRIES: Table<Entry> = Table::new();

/// Has `register` tell the tool of this name, unless that has been done. Zero is a refusal.
pub(crate) fn once(
    domain: Handle,
    purpose: Purpose,
    name: &str,
    register: &dyn Fn() -> u64,
) -> Option<&'static Registration> {
    static SCHEMAS: AtomicUsize = AtomicUsize::new(0);
    let Entry { registration, .. } = ENTRIES.find_or_add(
        mix(stable_hash(name), domain as u64),
        |entry| (entry.domain, entry.purpose, &*entry.name) == (domain, purpose, name),
        || Entry { domain, purpose, name: name.into(), registration: Once::new() },
    );
    let make = || {
        let index = SCHEMAS.fetch_add(usize::from(purpose == Purpose::Schema), Relaxed);
        Registration { domain, id: register(), index }
    };
    // Where another thread is stuck in the tool, a second handle is better than a lost event.
    let made =
        registration.get_or_make(make).unwrap_or_else(|| registration.try_set(Box::new(make())).0);
    (made.id != 0).then_some(made)
}

/// The handle of a domain or a label, or the id of a category. Zero for no name.
pub(crate) fn handle(domain: Handle, purpose: Purpose, name: Option<&str>) -> Handle {
    let tell =
        |name| once(domain, purpose, name, &|| register(domain, purpose, name).unwrap_or(0) as u64);
    name.and_then(tell).map_or(0, |registration| registration.id as Handle)
}

fn register(domain: Handle, purpose: Purpose, name: &str) -> Option<Handle> {
    // A category's id comes from its name, so that two copies of this crate agree on it.
    let (id, name) = (((stable_hash(name) >> 33) as u32).max(1), Text::new(name));
    // SAFETY: the domain is the tool's, and the name is a C string, which the tool copies.
    unsafe {
        match purpose {
            Purpose::Category => {
                if let Some(call) = table::name_category() {
                    call(domain, id, name.as_ptr())
                }
                Some(id as Handle)
            }
            Purpose::Label => Some(table::register_string()?(domain, name.as_ptr())),
            _ => Some(table::create_domain()?(name.as_ptr())),
        }
    }
}

/// A forked child's tool knows none of its parent's names.
pub(crate) fn forget() {
    ENTRIES.forget();
}

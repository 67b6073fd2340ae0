//! What the tool is told once: domains, categories, labels, counters and schemas.

use crate::{abi::Handle, table};
use gpu_range_core::{
    Table,
    hash::{mix, stable_hash},
    sys::RawLock,
    text::Text,
};
use std::sync::atomic::{
    AtomicBool, AtomicU64, AtomicUsize,
    Ordering::{Acquire, Relaxed, Release},
};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    Domain,
    /// The domain for values as text that goes with the one of this name.
    TextDomain,
    Category,
    Label,
    IntegerCounter,
    FloatCounter,
    /// The name describes it, so that sites which agree share one.
    Schema,
}

pub(crate) struct Told {
    pub(crate) domain: Handle,
    purpose: Purpose,
    name: &'static str,
    answer: AtomicU64,
    is_told: AtomicBool,
    telling: RawLock,
    /// Counts the schemas.
    pub(crate) index: usize,
}

impl Told {
    /// The handle or id. Zero is a refusal.
    #[inline]
    pub(crate) fn answer(&self) -> u64 {
        self.answer.load(Relaxed)
    }
}

static TOLD: Table<Told> = Table::new();

/// Has `register` tell the tool of this name, unless that has been done.
#[inline(never)]
pub(crate) fn once(
    domain: Handle,
    purpose: Purpose,
    name: &'static str,
    register: &dyn Fn() -> u64,
) -> &'static Told {
    let told = entry(domain, purpose, name);
    // Where another thread is stuck in the tool, a second handle is better than a lost event.
    let _turn = told.telling.acquire();
    if !told.is_told.load(Acquire) {
        told.answer.store(register(), Relaxed);
        told.is_told.store(true, Release);
    }
    told
}

fn entry(domain: Handle, purpose: Purpose, name: &'static str) -> &'static Told {
    static SCHEMAS: AtomicUsize = AtomicUsize::new(0);
    TOLD.add(
        mix(stable_hash(name), domain as u64),
        |told| (told.domain, told.purpose, told.name) == (domain, purpose, name),
        || {
            let index = SCHEMAS.fetch_add(usize::from(purpose == Purpose::Schema), Relaxed);
            Told {
                domain,
                purpose,
                name,
                answer: AtomicU64::new(0),
                is_told: false.into(),
                telling: RawLock::default(),
                index,
            }
        },
    )
}

/// The handle of a domain or a label, or the id of a category. Zero for no name.
#[inline(never)]
pub(crate) fn handle(domain: Handle, purpose: Purpose, name: Option<&'static str>) -> Handle {
    name.map_or(0, |name| {
        once(domain, purpose, name, &|| tell(domain, purpose, name).unwrap_or(0) as u64).answer()
            as Handle
    })
}

pub(crate) fn tell(domain: Handle, purpose: Purpose, name: &str) -> Option<Handle> {
    // A category's id comes from its name, so that two copies of this crate agree on it.
    let (id, name) = (((stable_hash(name) >> 33) as u32).max(1), Text::new(name));
    // SAFETY: the domain is the tool's, and the name is a C string.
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
    TOLD.forget();
}

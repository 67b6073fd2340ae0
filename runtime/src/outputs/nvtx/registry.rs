//! What the tool is told once: domains, categories, labels and counters.

use super::{
    abi::{self, Handle},
    schema::{Layout, Schema, SiteLayouts},
    table,
};
use crate::{
    event::{
        text::{CText, Text},
        value::Kind,
    },
    site::{Trait, stable_hash},
    sys::{list::List, lock::ColdLock},
};
use std::collections::HashMap;

pub(super) static REGISTRY: ColdLock<Registry> = ColdLock::new();

#[derive(PartialEq, Eq, Hash)]
enum Name {
    Domain,
    Category,
    Label,
    Counter(Kind),
}

#[derive(Default)]
pub(super) struct Registry {
    /// What the tool answered for each name in each domain.
    names: HashMap<(Handle, Name, &'static str), u64>,
    pub(super) layouts: Vec<(Layout, Option<&'static Schema>)>,
}

/// NVTX's part of a site.
#[derive(Default)]
pub(crate) struct Site {
    pub(super) domain: Handle,
    /// Zero if the label varies, or the tool registers no strings.
    pub(super) label: Handle,
    pub(super) category: u32,
    /// It opens a batch or a window, or has a result, so its push and pop take extra steps.
    pub(super) is_special: bool,
    /// Whether its ranges may wait in a batch.
    pub(super) can_wait: bool,
    /// The attributes of a hit that adds nothing, built once.
    pub(super) bare_event: Option<abi::EventAttributes>,
    pub(super) layouts: SiteLayouts,
    counters: List<(Kind, u64)>,
}

impl Site {
    pub(crate) fn register(site: &crate::Site) -> Self {
        let register = |registry: &mut Registry| {
            let domain = site.spec.domain.map_or(0, |name| registry.domain(name));
            let category = site.spec.category.map_or(0, |name| registry.category(domain, name));
            // Registered strings live for ever, so text that varies is never one.
            let varies = site.is(Trait::Formatted) || site.is(Trait::NamedPerHit);
            let label = if varies { 0 } else { registry.label(domain, site.c_label) };
            let is_special =
                [Trait::Batch, Trait::Capture, Trait::Returns].into_iter().any(|t| site.is(t));
            Self {
                domain,
                label,
                category,
                is_special,
                bare_event: Some(super::live::event(label, site.c_label, category, site.color())),
                can_wait: label != 0 && !is_special,
                ..Self::default()
            }
        };
        REGISTRY.with(register).unwrap_or_default()
    }
}

/// The id of the site's track. Sites with the same name share one.
pub(super) fn counter(site: &'static crate::Site, kind: Kind) -> Option<u64> {
    let register = || {
        let counter = abi::CounterAttr {
            struct_size: size_of::<abi::CounterAttr>(),
            schema_id: super::schema::entry_type(kind),
            name: site.c_label.as_ptr(),
            description: 0,
            scope_id: 0,
            semantics: 0,
            counter_id: 0,
        };
        // SAFETY: the description and its name outlive the call.
        table::register_counter()
            .map_or(0, |register| unsafe { register(site.nvtx.domain, &counter) })
    };
    let add = |registry: &mut Registry| {
        Some((kind, registry.once(site.nvtx.domain, Name::Counter(kind), site.label(), &register)))
    };
    let (_, id) = site.nvtx.counters.find_or_add(|(known, _)| *known == kind, &REGISTRY, add)?;
    (*id != 0).then_some(*id)
}

impl Registry {
    fn once(
        &mut self,
        domain: Handle,
        kind: Name,
        name: &'static str,
        register: &dyn Fn() -> u64,
    ) -> u64 {
        *self.names.entry((domain, kind, name)).or_insert_with(register)
    }

    pub(super) fn domain(&mut self, name: &'static str) -> Handle {
        self.once(0, Name::Domain, name, &|| {
            // SAFETY: the name is a C string.
            table::create_domain().map_or(0, |create| unsafe { create(Text::new(name).as_ptr()) })
                as u64
        }) as Handle
    }

    /// The id comes from the name, so that two copies of this crate agree on it.
    fn category(&mut self, domain: Handle, name: &'static str) -> u32 {
        self.once(domain, Name::Category, name, &|| {
            let id = (stable_hash(name) >> 1).max(1);
            if let Some(name_category) = table::name_category() {
                // SAFETY: the domain is the tool's, and the name is a C string.
                unsafe { name_category(domain, id, Text::new(name).as_ptr()) };
            }
            id.into()
        }) as u32
    }

    fn label(&mut self, domain: Handle, label: CText<'static>) -> Handle {
        self.once(domain, Name::Label, label.as_str(), &|| {
            // SAFETY: the domain is the tool's, and the label is a C string.
            table::register_string()
                .map_or(0, |register| unsafe { register(domain, label.as_ptr()) })
                as u64
        }) as Handle
    }
}

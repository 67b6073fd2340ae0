//! ITT's domains, string handles and counters. All live for ever, and cost a lock to make.

use super::calls::{self, Counter, Domain, Name};
use crate::{
    event::{hit::Hit, text::Text, value::Kind},
    site::Trait,
    sys::{list::List, lock::ColdLock},
};
use std::{
    collections::HashMap,
    sync::{LazyLock, PoisonError, RwLock},
};

/// How many names from run time get a handle. Later ones show as metadata.
const RUN_TIME_NAMES: usize = 1024;

/// ITT's part of a site.
#[derive(Default)]
pub(crate) struct Site {
    pub(super) domain: Domain,
    name: Name,
    pub(super) keys: Vec<Name>,
    counters: List<(Kind, Counter)>,
}

impl Site {
    pub(crate) fn register(site: &crate::Site) -> Self {
        Self {
            domain: calls::domain(&Text::new(site.domain().unwrap_or("gpu-range"))),
            name: calls::name(site.label()),
            keys: site.spec.value_names.iter().map(|key| calls::name(key)).collect(),
            counters: List::new(),
        }
    }
}

/// The task's name, and its label if that is something else.
#[inline(always)]
pub(super) fn of<'a>(hit: &Hit<'a>) -> (Name, Option<&'a Text>) {
    let shared = hit.own_label.filter(|_| hit.site.is(Trait::NamedPerHit)).and_then(run_time_name);
    shared.map_or((hit.site.itt.name, hit.own_label), |name| (name, None))
}

fn run_time_name(label: &Text) -> Option<Name> {
    static NAMES: LazyLock<RwLock<HashMap<String, Name>>> = LazyLock::new(RwLock::default);
    let names = NAMES.read().unwrap_or_else(PoisonError::into_inner);
    let known = names.get(label.as_str()).copied();
    if known.is_some() || names.len() >= RUN_TIME_NAMES {
        return known;
    }
    drop(names);
    let name = calls::name(label.as_str());
    NAMES.write().unwrap_or_else(PoisonError::into_inner).insert(label.as_str().into(), name);
    Some(name)
}

pub(super) fn counter(site: &'static crate::Site, kind: Kind) -> Option<Counter> {
    static ADDING: ColdLock<()> = ColdLock::new();
    let add = |(): &mut ()| Some((kind, calls::counter(site.itt.domain, site.c_label, kind)));
    site.itt
        .counters
        .find_or_add(|(known, _)| *known == kind, &ADDING, add)
        .map(|(_, counter)| *counter)
}

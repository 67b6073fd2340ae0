//! ITT's domains, string handles and counters. All live for ever, and cost a lock to make.

use super::calls::{self, Counter, Domain, Name};
use crate::{
    event::{hit::Hit, text::Text, value::Kind},
    site::{Trait, stable_hash},
    sys::{list::List, lock::ColdLock},
};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// How many names from run time get a handle. Later ones show as metadata.
const RUN_TIME_NAMES: usize = 1024;

static ADDING: ColdLock<()> = ColdLock::new();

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
    static BUCKETS: [List<(String, Name)>; 256] = [const { List::new() }; 256];
    static COUNT: AtomicUsize = AtomicUsize::new(0);
    let label = label.as_str();
    let (bucket, matches) =
        (&BUCKETS[stable_hash(label) as usize % BUCKETS.len()], |(known, _): &(String, Name)| {
            known == label
        });
    let add = |(): &mut ()| {
        COUNT.fetch_add(1, Relaxed);
        Some((label.to_owned(), calls::name(label)))
    };
    let is_full = COUNT.load(Relaxed) >= RUN_TIME_NAMES;
    let entry = if is_full {
        bucket.search(matches).ok()
    } else {
        bucket.find_or_add(matches, &ADDING, add)
    };
    entry.map(|(_, name)| *name)
}

pub(super) fn counter(site: &'static crate::Site, kind: Kind) -> Option<Counter> {
    let add = |(): &mut ()| Some((kind, calls::counter(site.itt.domain, site.c_label, kind)));
    site.itt
        .counters
        .find_or_add(|(known, _)| *known == kind, &ADDING, add)
        .map(|(_, counter)| *counter)
}

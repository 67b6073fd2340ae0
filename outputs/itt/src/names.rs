//! ITT's domains, string handles and counters. All live for ever, and cost a lock to make.

use crate::calls::{self, Counter, Domain, Name};
use gpu_range_core::{Flag, Hit, Site, Table, ValueType, hash::stable_hash, text::Text};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// How many names from run time get a handle. Later ones show as metadata.
const RUN_TIME_NAMES: usize = 1024;

/// A site as the collector knows it.
pub(crate) struct Handles {
    pub(crate) domain: Domain,
    name: Name,
    pub(crate) label_key: Name,
    pub(crate) keys: Vec<Name>,
    counters: Table<Counter>,
}

impl Handles {
    /// To the current task.
    #[inline]
    pub(crate) fn add_values(&self, hit: &Hit) {
        for (key, value) in self.keys.iter().zip(hit.values()) {
            value.iter().for_each(|value| self.domain.add_metadata(*key, value));
        }
    }

    pub(crate) fn register(site: &Site) -> Self {
        Self {
            domain: calls::domain(site.domain().unwrap_or("gpu-range")),
            name: calls::name(site.label()),
            label_key: calls::name("label"),
            keys: site.value_names().iter().map(|key| calls::name(key)).collect(),
            counters: Table::new(),
        }
    }

    /// The task's name, and its label if that is something else.
    #[inline]
    pub(crate) fn name<'a>(&self, hit: &Hit<'a>) -> (Name, Option<&'a Text>) {
        let own = hit.own_label().filter(|_| hit.site().has(Flag::NamedPerHit));
        own.and_then(run_time_name).map_or((self.name, hit.own_label()), |name| (name, None))
    }

    pub(crate) fn counter(&self, site: &Site, r#type: ValueType) -> Counter {
        let create = || calls::counter(self.domain, site.c_label(), r#type);
        *self.counters.find_or_add(r#type as u64, |_| true, create)
    }
}

fn run_time_name(label: &Text) -> Option<Name> {
    static NAMES: Table<(String, Name)> = Table::new();
    static COUNT: AtomicUsize = AtomicUsize::new(0);
    let (label, hash) = (label.as_str(), stable_hash(label.as_str()));
    let matches = |(known, _): &(String, Name)| known == label;
    let add = || {
        COUNT.fetch_add(1, Relaxed);
        (label.to_owned(), calls::name(label))
    };
    let entry = match COUNT.load(Relaxed) {
        ..RUN_TIME_NAMES => NAMES.find_or_add(hash, matches, add),
        _ => NAMES.find(hash, matches)?,
    };
    Some(entry.1)
}

//! Sites whose domain and category are known only at run time.

use crate::callsite::Callsite;
use gpu_range_core::{
    Spec, notice_once,
    text::{Text, mix, stable_hash},
    thread,
};
use gpu_range_support::Table;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// How many sites may have a domain or a category from run time. Each is kept for good.
const LIMIT: usize = 4096;
/// The category of the events past the limit, which go in the default domain.
const OVERFLOW: &str = "(too many domains and categories)";

struct Entry {
    place: usize,
    names: [Option<String>; 2],
    callsite: Callsite,
}

pub(super) struct RunTimeSites {
    entries: Table<Entry>,
    with_names: AtomicUsize,
}

impl RunTimeSites {
    pub(super) const fn new() -> Self {
        Self { entries: Table::new(), with_names: AtomicUsize::new(0) }
    }

    /// The site for a `place` in the source. `spec` gives all but its domain and category.
    #[inline]
    pub(super) fn get(
        &self,
        place: usize,
        domain: Option<&str>,
        category: Option<&str>,
        spec: &dyn Fn() -> Spec,
    ) -> &'static Callsite {
        let names = [domain, category];
        let hash = names
            .iter()
            .fold(mix(0, place as u64), |hash, name| mix(hash, name.map_or(0, stable_hash)));
        let matches = |entry: &Entry| {
            entry.place == place && entry.names.iter().map(Option::as_deref).eq(names)
        };
        if let Some(entry) = self.entries.find(hash, matches) {
            return &entry.callsite;
        }
        if names != [None, None] && category != Some(OVERFLOW) && !self.take_room() {
            return self.overflow(place, spec);
        }
        let new = || Entry {
            place,
            names: names.map(|name| name.map(str::to_owned)),
            callsite: Callsite::new(with_names(spec(), domain, category)),
        };
        &thread::unrecorded(|| self.entries.find_or_add(hash, matches, new)).callsite
    }

    fn take_room(&self) -> bool {
        self.with_names.load(Relaxed) < LIMIT && self.with_names.fetch_add(1, Relaxed) < LIMIT
    }

    #[cold]
    #[inline]
    fn overflow(&self, place: usize, spec: &dyn Fn() -> Spec) -> &'static Callsite {
        notice_once!(
            "over {LIMIT} domains and categories come from run time: further events go in the \
             category {OVERFLOW:?}; record text that varies as a field"
        );
        self.get(place, None, Some(OVERFLOW), spec)
    }
}

#[inline]
pub(super) fn with_names(spec: Spec, domain: Option<&str>, category: Option<&str>) -> Spec {
    let spec = domain.map_or(spec, |name| spec.domain(keep(name)));
    category.map_or(spec, |name| spec.category(keep(name)))
}

/// A copy within the limits, for the rest of the run.
#[inline]
pub(super) fn keep(name: &str) -> &'static str {
    Text::new(name).as_str().to_owned().leak()
}

//! Sites whose names are known only at run time. Each is kept for good, so their number is bounded.

use crate::callsite::Callsite;
use gpu_range_core::{
    Spec, Table,
    hash::{mix, stable_hash},
    notice_once,
    text::Text,
    thread,
};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// How many there may be.
const LIMIT: usize = 4096;
/// The category, or the counter, of the events past the limit. They go in the default domain.
const OVERFLOW: &str = "(too many names)";

/// What tells one such site from another.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Names<'a> {
    /// An address that stands for the place in the source.
    pub(super) place: usize,
    /// `None` where each hit brings its own.
    pub(super) label: Option<&'a str>,
    pub(super) domain: Option<&'a str>,
    pub(super) category: Option<&'a str>,
    pub(super) fields: &'a [&'a str],
}

/// Makes a spec of the names, once they have been kept.
pub(super) type MakeSpec<'a> = &'a dyn Fn(Names<'static>) -> Spec;

static SITES: Table<(Names<'static>, Callsite)> = Table::new();

impl Names<'_> {
    fn hash(&self) -> u64 {
        let names = [self.label, self.domain, self.category].into_iter().flatten();
        names
            .chain(self.fields.iter().copied())
            .map(stable_hash)
            .fold(mix(0, self.place as u64), mix)
    }

    #[inline]
    pub(super) fn site(self, spec: MakeSpec) -> &'static Callsite {
        self.find().unwrap_or_else(|| thread::unrecorded(|| self.add_or_overflow(spec)))
    }

    fn find(&self) -> Option<&'static Callsite> {
        SITES.find(self.hash(), |(known, _)| known == self).map(|(_, callsite)| callsite)
    }

    #[cold]
    #[inline]
    fn add_or_overflow(self, spec: MakeSpec) -> &'static Callsite {
        static COUNT: AtomicUsize = AtomicUsize::new(0);
        let has_room = |limit| {
            COUNT
                .fetch_update(Relaxed, Relaxed, |count| (count < limit).then_some(count + 1))
                .is_ok()
        };
        let is_constant =
            self == Names { label: None, domain: None, category: None, fields: &[], ..self };
        if is_constant || has_room(LIMIT) {
            return self.add(spec);
        }
        notice_once!(
            "over {LIMIT} domains, categories, counters and sets of fields come from run time: further \
             events go under {OVERFLOW:?}; record text that varies as the value of a field"
        );
        // The fields' names are seldom what varies, so they get room of their own.
        let shared = Names {
            label: self.label.and(Some(OVERFLOW)),
            domain: None,
            category: Some(OVERFLOW),
            ..self
        };
        let last = Names { fields: &[], ..shared };
        let with_fields = shared.find().or_else(|| has_room(2 * LIMIT).then(|| shared.add(spec)));
        with_fields.or_else(|| last.find()).unwrap_or_else(|| last.add(spec))
    }

    #[inline]
    fn add(self, spec: MakeSpec) -> &'static Callsite {
        // The key is whole, so that a name past the limit on text is found again.
        let new =
            || (self.copied(|name| name.to_owned().leak()), Callsite::new(spec(self.copied(keep))));
        &SITES.find_or_add(self.hash(), |(known, _)| *known == self, new).1
    }

    #[inline]
    pub(super) fn copied(self, copy: fn(&str) -> &'static str) -> Names<'static> {
        Names {
            place: self.place,
            label: self.label.map(copy),
            domain: self.domain.map(copy),
            category: self.category.map(copy),
            fields: self.fields.iter().copied().map(copy).collect::<Vec<_>>().leak(),
        }
    }
}

/// A copy within the limits on text, for the rest of the run.
#[inline]
pub(super) fn keep(name: &str) -> &'static str {
    Text::new(name).leak().as_str()
}

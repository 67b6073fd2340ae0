//! Sends events to the outputs that record now.

use crate::{
    binding::Binding,
    hit::Hit,
    owned::OwnedValue,
    site::Site,
    thread::{Entered, defer, enter},
    value::Value,
};

pub use crate::stack::{Key, Serial};

/// Whether the site's arguments are worth evaluating now.
#[inline]
pub fn is_wanted(site: &'static Site) -> bool {
    site.is_admitted() && enter().is_some_and(|_thread| Binding::all(site).any(Binding::wants))
}

#[inline]
fn enter_for(hit: &Hit) -> Option<Entered> {
    hit.is_admitted().then(enter)?
}

/// Opens a push/pop range.
#[inline]
pub fn push(hit: &Hit) -> Serial {
    enter_for(hit).map_or(0, |mut thread| thread.stack().push(hit))
}

/// Ends a push/pop range of the calling thread.
#[inline]
pub fn pop(serial: Serial) {
    match enter() {
        Some(mut thread) => thread.stack().pop(serial, None),
        None => defer(move || pop(serial)),
    }
}

/// Ends a push/pop range with the result of the function that it covers.
#[inline]
pub fn pop_with(serial: Serial, returned: Option<&Value>) {
    match enter() {
        Some(mut thread) => thread.stack().pop(serial, returned),
        None => {
            let returned = returned.copied().map(OwnedValue::new);
            defer(move || pop_with(serial, returned.as_ref().map(OwnedValue::get).as_ref()));
        }
    }
}

/// Opens a range that is filed under a key, with a note. With no hit it files an empty one, so that
/// each pop finds its own push. Says whether it could: not on a busy thread.
#[inline]
pub fn push_filed(hit: Option<&Hit>, key: Key, note: u64) -> bool {
    let hit = hit.filter(|hit| hit.is_admitted());
    enter().map(|mut thread| thread.stack().push_filed(hit, key, note)).is_some()
}

/// Ends the latest range filed under this key, and gives its note. Not on a busy thread.
#[inline]
pub fn pop_filed(key: Key) -> Option<u64> {
    enter()?.stack().pop_filed(key)
}

/// A start/end range, which ends when this is dropped.
pub struct Started {
    binding: &'static Binding,
    note: u64,
    /// The same range in the output that took it before this one.
    _previous: Option<Box<Self>>,
}

/// Opens a start/end range, if any output takes it.
#[inline]
pub fn start(hit: &Hit) -> Option<Box<Started>> {
    let (_thread, mut range) = (enter_for(hit)?, None);
    for binding in Binding::all(hit.site) {
        if let Some(note) = binding.start(hit) {
            range = Some(Box::new(Started { binding, note, _previous: range }));
        }
    }
    range
}

impl Started {
    /// The annotation that made it.
    pub fn site(&self) -> &'static Site {
        self.binding.site
    }
}

impl Drop for Started {
    #[inline]
    fn drop(&mut self) {
        #[inline]
        fn end(binding: &'static Binding, note: u64) {
            match enter() {
                Some(_thread) => binding.end(note),
                None => defer(move || end(binding, note)),
            }
        }
        end(self.binding, self.note);
    }
}

/// An instant.
pub fn mark(hit: &Hit) {
    if let Some(_thread) = enter_for(hit) {
        Binding::all(hit.site).for_each(|binding| binding.mark(hit));
    }
}

/// A counter's sample, which is the hit's one value.
pub fn counter(hit: &Hit) {
    if let ([Some(sample)], Some(_thread)) = (hit.values, enter_for(hit)) {
        Binding::all(hit.site).for_each(|binding| binding.counter(hit, sample));
    }
}

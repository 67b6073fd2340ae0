//! Sends events to the outputs that record now.

use crate::{
    added_fields,
    binding::Binding,
    gate,
    hit::Hit,
    named::Named,
    output::OpenRange,
    parent::Parent,
    plug,
    site::Site,
    text::Text,
    thread::{defer, enter, is_busy},
    value::Value,
};

use std::iter;

pub use crate::stack::{Key, Serial};

/// Whether the site's arguments are worth evaluating now.
#[inline]
pub fn is_wanted(site: &'static Site) -> bool {
    #[inline(never)]
    fn ask(site: &'static Site) -> bool {
        enter().is_some_and(|_thread| Binding::all(site).any(|binding| binding.output.wants()))
    }
    site.is_admitted()
        && if gate::any_recording_chooses() {
            ask(site)
        } else {
            gate::is_recording() && !is_busy()
        }
}

/// Opens a push/pop range.
#[inline(always)]
pub fn push(hit: &Hit) -> Serial {
    let Some(mut thread) = enter() else { return 0 };
    match Binding::sole(hit.site) {
        Some(sole) => thread.stack().push_sole(sole, hit),
        None => thread.stack().push(hit),
    }
}

/// Ends a push/pop range of the calling thread.
#[cold]
#[inline(never)]
pub fn pop(serial: Serial) {
    pop_with(serial, None);
}

/// Ends a push/pop range with the result of the function that it covers.
#[inline(always)]
pub fn pop_with(serial: Serial, returned: Option<&Value>) {
    let Some(mut thread) = enter() else { return defer(move || pop(serial)) };
    match thread.stack().take_sole(serial) {
        Some((binding, note)) => binding.pop(note, returned),
        None => thread.stack().pop(serial, returned),
    }
}

/// Opens a range whose nested events carry `id`, and that is filed under a key with a note. With no
/// hit, outputs hear nothing and the rest still holds. Gives zero only on a busy thread.
#[inline]
pub fn push_with(hit: Option<&Hit>, id: Option<u64>, key: Option<(Key, u64)>) -> Serial {
    enter().map_or(0, |mut thread| thread.stack().push_with(hit, id, key))
}

/// Until the pop, the calling thread's events have the parent's path and id. `site` stands for that.
pub fn adopt(site: &'static Site, parent: &Parent) -> Serial {
    enter().map_or(0, |mut thread| {
        thread.stack().adopt(site, parent.correlation, |plug| parent.path_in(plug))
    })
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
    previous: Option<Box<Self>>,
}

/// Opens a start/end range, if any output takes it.
#[inline]
pub fn start(hit: &Hit) -> Option<Started> {
    let (_thread, mut range) = (enter()?, None);
    for binding in Binding::all(hit.site) {
        if let Some(note) = binding.output.start(hit) {
            range = Some(Started { binding, note, previous: range.map(Box::new) });
        }
    }
    range
}

impl Started {
    /// The annotation that made it.
    pub fn site(&self) -> &'static Site {
        self.binding.site
    }

    fn in_each_output(&self) -> impl Iterator<Item = (&'static Binding, u64)> {
        let all = iter::successors(Some(self), |range| range.previous.as_deref());
        all.map(|range| (range.binding, range.note))
    }

    /// Until the pop, it is the calling thread's innermost range for [`add_fields`].
    ///
    /// # Safety
    /// It must not end before the pop.
    #[cold]
    #[inline(never)]
    pub unsafe fn count_as_open(&self) -> Serial {
        enter().map_or(0, |mut thread| thread.stack().poll(self.in_each_output()))
    }

    /// Gives it the hit's values.
    pub fn add_fields(&self, hit: &Hit) {
        if let Some(_thread) = enter() {
            for (binding, note) in self.in_each_output() {
                added_fields::send(hit, binding, OpenRange::Started(note));
            }
        }
    }
}

impl Drop for Started {
    #[inline]
    fn drop(&mut self) {
        #[inline]
        fn end(binding: &'static Binding, note: u64) {
            match enter() {
                Some(_thread) if binding.is_current() => binding.output.end(note),
                Some(_) => {}
                None => defer(move || end(binding, note)),
            }
        }
        end(self.binding, self.note);
    }
}

/// Whether `add_fields` has a range to give them to.
pub fn has_open_range() -> bool {
    enter().is_some_and(|mut thread| thread.stack().innermost().next().is_some())
}

/// Gives the hit's values to the calling thread's innermost recorded range.
pub fn add_fields(hit: &Hit) {
    if let Some(mut thread) = enter() {
        thread
            .stack()
            .innermost()
            .for_each(|(binding, range)| added_fields::send(hit, binding, range));
    }
}

/// An instant.
pub fn mark(hit: &Hit) {
    if let Some(_thread) = enter() {
        Binding::all(hit.site).for_each(|binding| binding.output.mark(hit));
    }
}

/// A counter's sample, which is the hit's one value.
pub fn counter(hit: &Hit) {
    if let ([Some(sample)], Some(_thread)) = (hit.values, enter()) {
        Binding::all(hit.site).for_each(|binding| binding.output.counter(hit, sample));
    }
}

/// Tells the attached outputs of a name, even while recording is off. Not on a busy thread.
#[inline]
pub fn name(named: Named, name: &Text) {
    if let Some(_thread) = enter() {
        plug::attached().for_each(|plug| (plug.name)(named, name));
    }
}

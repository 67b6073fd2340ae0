//! Values that a range gets after it has opened.

use crate::{
    binding::Binding, flag::Flag, hash::mix, hit::Hit, output::OpenRange, site::Site, table::Table,
};
use std::ptr;

/// Gives the hit's values to a range of the binding's, if its output still records.
pub(crate) fn send(hit: &Hit, binding: &Binding, range: OpenRange) {
    let site = joined(binding.site, hit.site);
    let is_same_output =
        |other: &&Binding| ptr::eq(other.plug, binding.plug) && binding.is_current();
    if let Some(joined) = Binding::all(site).find(is_same_output) {
        joined.output.add_fields(&Hit::new(site, hit.values), range);
    }
}

/// A site that is the range's, but for the names of its values.
fn joined(range: &'static Site, fields: &'static Site) -> &'static Site {
    static JOINED: Table<([u32; 2], Site)> = Table::new();
    let ids = [range.id(), fields.id()];
    let make = || {
        let spec = range.spec.without_flags().values(fields.value_names()).with(Flag::Instant);
        (ids, Site::new(&if fields.has(Flag::Payload) { spec.with(Flag::Payload) } else { spec }))
    };
    &JOINED.find_or_add(mix(ids[0].into(), ids[1].into()), |(known, _)| *known == ids, make).1
}

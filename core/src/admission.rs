//! Keeps each site's answer from the filter up to date, so that no event has to ask.

use crate::{filter::Filter, plug, site::Site, sys::ColdLock, thread::unrecorded};

static SITES: ColdLock<Vec<&'static Site>> = ColdLock::new();

/// Has a new site follow any later filter.
pub(crate) fn follow(site: &'static Site) {
    SITES.with(|sites| {
        sites.push(site);
        site.ask_filter();
    });
}

/// Replaces the process's filter. Ranges that are open still close.
pub fn set_filter(filter: &'static Filter) {
    let replace = |sites: &mut Vec<&'static Site>| {
        if !std::ptr::eq(filter, Filter::get()) {
            plug::attached().for_each(|plug| (plug.filter_changes)());
            filter.put_in_force();
            sites.iter().for_each(|site| site.ask_filter());
            plug::attached().for_each(|plug| (plug.enabled_changed)());
        }
    };
    unrecorded(|| SITES.with(replace));
    plug::announce();
}

//! Values for a tool that takes no typed ones. They go in a domain of their own, where label
//! filters do not look.

use crate::{
    abi::{EventAttributes, Handle},
    handles::Handles,
    live,
    names::{self, Purpose},
};
use gpu_range_core::{Hit, text::Text};

/// One for each of the user's, so that its pops come in that one's order.
#[inline(never)]
fn domain(site: &Handles) -> Handle {
    let create = || {
        let (of, name) = site.site.domain().map_or(("", ""), |name| (" of ", name));
        let name = Text::format(format_args!("gpu-range fields{of}{name}"));
        names::tell(0, Purpose::Domain, name.as_str()).unwrap_or(0) as u64
    };
    names::once(0, Purpose::TextDomain, site.site.domain().unwrap_or(""), &create).answer()
        as Handle
}

#[inline(never)]
fn spelt_out(site: &Handles, hit: &Hit, send: live::Call) -> Option<u64> {
    let text = hit.describe();
    send(
        domain(site),
        &EventAttributes { category: 0, ..site.attributes(&hit.with_label(Some(&text))) },
    )
}

/// Opens a second range inside the hit's own, if the tool has domains.
#[cold]
pub(super) fn push(site: &Handles, hit: &Hit) -> Option<u64> {
    (domain(site) != 0).then(|| spelt_out(site, hit, live::push))?
}

#[cold]
pub(super) fn pop(site: &Handles) {
    live::pop(domain(site));
}

#[cold]
pub(super) fn mark(site: &Handles, hit: &Hit) {
    spelt_out(site, hit, live::mark);
}

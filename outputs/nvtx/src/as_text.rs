//! Values for a tool that takes no typed ones. They go in a domain of their own, where label
//! filters do not look.

use crate::{
    abi::{EventAttributes, Handle},
    handles::Handles,
    live,
    names::{self, Purpose},
};
use gpu_range_core::Hit;

/// One for each of the user's, so that its pops come in that one's order.
fn domain(site: &Handles) -> Handle {
    let create = || {
        let (of, name) = site.site.domain().map_or(("", ""), |name| (" of ", name));
        names::handle(0, Purpose::Domain, Some(&format!("gpu-range fields{of}{name}")))
    };
    *site.text_domain.get().unwrap_or_else(|| site.text_domain.try_set(Box::new(create())).0)
}

fn spelt_out(site: &Handles, hit: &Hit, send: live::SendEvent) -> Option<u64> {
    let text = hit.describe();
    send(
        domain(site),
        &EventAttributes { category: 0, ..site.attributes(&hit.with_label(Some(&text))) },
    )
}

/// Opens a second range inside the hit's own, if the tool has domains.
pub(crate) fn push(site: &Handles, hit: &Hit) -> Option<u64> {
    (domain(site) != 0).then(|| spelt_out(site, hit, live::push))?
}

pub(crate) fn pop(site: &Handles) {
    live::pop(domain(site));
}

pub(crate) fn mark(site: &Handles, hit: &Hit) {
    spelt_out(site, hit, live::mark);
}

//! Calls that give the tool an event at once. Each does nothing if the tool left its slot empty.

use crate::{
    abi::{EventAttributes, Handle},
    table,
};

/// `push`, `start` or `mark`.
pub(crate) type SendEvent = fn(Handle, &EventAttributes) -> Option<u64>;

/// The note of a plain live range, unless the tool could not pop it.
#[inline]
pub(crate) fn push(domain: Handle, event: &EventAttributes) -> Option<u64> {
    // SAFETY: the domain is the tool's, and the attributes outlive the call.
    table::pop().and(table::push()).map(|push| unsafe { push(domain, event) }).and(Some(0))
}

#[inline]
pub(crate) fn pop(domain: Handle) {
    // SAFETY: the domain is the tool's.
    table::pop().map(|pop| unsafe { pop(domain) });
}

/// The range's id, unless the tool could not end it.
#[inline]
pub(crate) fn start(domain: Handle, event: &EventAttributes) -> Option<u64> {
    // SAFETY: as for `push`.
    table::end().and(table::start()).map(|start| unsafe { start(domain, event) })
}

#[inline]
pub(crate) fn end(domain: Handle, id: u64) {
    if let Some(end) = table::end() {
        // SAFETY: the domain and the id are the tool's.
        unsafe { end(domain, id) };
    }
}

#[inline]
pub(crate) fn mark(domain: Handle, event: &EventAttributes) -> Option<u64> {
    // SAFETY: as for `push`.
    unsafe { table::mark()?(domain, event) };
    Some(0)
}

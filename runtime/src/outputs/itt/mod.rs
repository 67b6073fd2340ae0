//! Intel's tools.

mod calls;
mod names;

pub(crate) use calls::attach;
pub(crate) use names::Site;

use super::Output;
use crate::{
    Value,
    control::gate,
    device::Named,
    event::{hit::Hit, text::Text},
    forms::range::Started,
    stack::Frame,
};
use calls::Name;
use std::sync::LazyLock;

static LABEL_KEY: LazyLock<Name> = LazyLock::new(|| calls::name("label"));

/// Calls `begin` with the hit's name, then gives the values to `owner` if `begin` says it exists.
#[inline(always)]
fn send(hit: &Hit, owner: u64, begin: impl FnOnce(calls::Domain, Name) -> bool) -> bool {
    let Site { domain, keys, .. } = &hit.site.itt;
    let (name, label) = names::of(hit);
    if !domain.is_enabled() || !begin(*domain, name) {
        return false;
    }
    if let Some(label) = label {
        domain.add_metadata(owner, *LABEL_KEY, &Value::Str(label.as_str()));
    }
    for (key, value) in keys.iter().zip(hit.values) {
        value.iter().for_each(|value| domain.add_metadata(owner, *key, value));
    }
    true
}

pub(crate) struct Itt;

impl Itt {
    pub(crate) const NEW: Self = Self;
}

impl Output for Itt {
    #[inline(always)]
    fn bit(&self) -> u8 {
        gate::ITT
    }

    #[inline(always)]
    fn push(&mut self, hit: &Hit, _: &mut Frame) -> bool {
        send(hit, 0, |domain, name| {
            domain.begin(name);
            true
        })
    }

    #[inline(always)]
    fn pop(&mut self, frame: &Frame, returned: Option<&Value>) {
        let Site { domain, keys, .. } = &frame.site.itt;
        if let Some((value, key)) = returned.zip(keys.last()) {
            domain.add_metadata(0, *key, value);
        }
        domain.end();
    }

    fn start(&mut self, hit: &Hit, range: &mut Started) -> bool {
        send(hit, range.address(), |domain, name| domain.begin_overlapped(range.address(), name))
    }

    fn end(&mut self, range: &Started) {
        range.site.itt.domain.end_overlapped(range.address());
    }

    fn mark(&mut self, hit: &Hit) {
        // Without an id of the marker's own, its values would land on the current task.
        let id = std::ptr::from_ref(hit).addr() as u64;
        send(hit, id, |domain, name| domain.marker(id, name));
    }

    fn counter(&mut self, hit: &Hit, sample: Value) {
        let (kind, bits) = sample.sample();
        if hit.site.itt.domain.is_enabled()
            && let Some(counter) = names::counter(hit.site, kind)
        {
            counter.set(bits);
        }
    }

    fn name(&mut self, named: Named, name: &Text) {
        if let Named::Thread = named {
            calls::name_thread(name);
        }
    }

    fn set_collecting(&mut self, is_collecting: bool) {
        calls::set_collecting(is_collecting);
    }
}

//! ITT as an output.

use crate::{
    calls::{self, Domain, Name},
    names::Handles,
};
use gpu_range_core::{Attachment, Hit, Named, Output, Site, Value, sys::env, text::Text};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Calls `begin` with the hit's name, then gives the values to `owner` if `begin` says it exists.
#[inline]
fn send(
    site: &Handles,
    hit: &Hit,
    owner: u64,
    begin: impl FnOnce(Domain, Name) -> bool,
) -> Option<u64> {
    let (name, label) = site.name(hit);
    if !site.domain.is_enabled() || !begin(site.domain, name) {
        return None;
    }
    if let Some(label) = label {
        site.domain.add_metadata(owner, site.label_key, &Value::Str(label.as_str()));
    }
    for (key, value) in site.keys.iter().zip(hit.values()) {
        value.iter().for_each(|value| site.domain.add_metadata(owner, *key, value));
    }
    Some(owner)
}

pub(crate) struct Itt;

impl Output for Itt {
    type Site = Handles;

    fn detect() -> Result<(), &'static str> {
        if env::is_set(calls::VARIABLE) {
            Ok(())
        } else {
            Err("no Intel profiler started this program")
        }
    }

    fn attach() -> Option<Attachment> {
        calls::attach()
    }

    fn register(site: &'static Site) -> Handles {
        Handles::register(site)
    }

    fn push(site: &Handles, hit: &Hit) -> Option<u64> {
        send(site, hit, 0, |domain, name| {
            domain.begin(name);
            true
        })
    }

    fn pop(site: &Handles, _: u64, returned: Option<&Value>) {
        if let Some((value, key)) = returned.zip(site.keys.last()) {
            site.domain.add_metadata(0, *key, value);
        }
        site.domain.end();
    }

    fn start(site: &Handles, hit: &Hit) -> Option<u64> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(1);
        let id = NEXT_ID.fetch_add(1, Relaxed);
        send(site, hit, id, |domain, name| domain.begin_overlapped(id, name))
    }

    fn end(site: &Handles, id: u64) {
        site.domain.end_overlapped(id);
    }

    fn mark(site: &Handles, hit: &Hit) {
        // Without an id of the marker's own, its values would land on the current task.
        let id = std::ptr::from_ref(hit).addr() as u64;
        send(site, hit, id, |domain, name| domain.marker(id, name));
    }

    fn counter(site: &Handles, hit: &Hit, sample: &Value) {
        let (r#type, bits) = sample.sample();
        if site.domain.is_enabled() {
            site.counter(hit.site(), r#type).set(bits);
        }
    }

    fn name(named: Named, name: &Text) {
        if let Named::Thread = named {
            calls::name_thread(name);
        }
    }

    fn window(is_open: bool) {
        calls::set_collecting(is_open);
    }
}

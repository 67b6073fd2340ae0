//! A hit, as the `name`, `cat` and `args` of a trace event.

use super::json::Json;
use crate::{details, record};
use gpu_range_core::Site;

const CORRELATION: &[u8] = br#""correlation":"#;

#[derive(Default)]
struct KnownSite {
    /// Its `name` and `cat` members. Empty until the site is first seen.
    members: Vec<u8>,
    categories: Vec<u8>,
    /// Each value's name, as a key.
    keys: Vec<Vec<u8>>,
}

/// Each site's JSON, escaped once.
#[derive(Default)]
pub(crate) struct Members(Vec<KnownSite>);

impl Members {
    /// Writes the rest of an event. `is_open` marks a range that had not ended, for readers and people.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn write(
        &mut self,
        text: &mut Vec<u8>,
        site: &Site,
        details: &[u64],
        is_open: bool,
    ) {
        let index = site.id() as usize;
        if self.0.get(index).is_none_or(|known| known.members.is_empty()) {
            self.learn(site);
        }
        if details.is_empty() && !is_open {
            text.raw(&self.0[index].members);
        } else {
            self.0[index].write(text, details, is_open);
        }
        text.push(b'}');
    }

    #[cold]
    fn learn(&mut self, site: &Site) {
        let (mut known, index) = (KnownSite::default(), site.id() as usize);
        // The format takes a list of categories, and has no domains.
        let names: Vec<_> = [site.domain(), site.category()].into_iter().flatten().collect();
        if !names.is_empty() {
            known.categories.raw(r#","cat":"#).string(&names.join(","));
        }
        known.members.raw(r#""name":"#).string(site.label()).raw(&known.categories);
        known.keys.extend(site.value_names().iter().copied().map(key));
        self.0.resize_with(self.0.len().max(index + 1), KnownSite::default);
        self.0[index] = known;
    }
}

fn key(name: &str) -> Vec<u8> {
    Vec::new().string(name).raw(":").clone()
}

impl KnownSite {
    fn write(&self, text: &mut Vec<u8>, details: &[u64], is_open: bool) {
        match details::label(details) {
            Some(label) => text.raw(r#""name":"#).string(label).raw(&self.categories),
            None => text.raw(&self.members),
        };
        let (mut separator, mut has_id) = (r#","args":{"#, false);
        for detail in details::each(details) {
            let added = detail.added_name().map(key);
            let key = match detail.index() {
                record::CORRELATION => Some(CORRELATION),
                index => added.as_ref().or(self.keys.get(index)).map(Vec::as_slice),
            };
            // A field of that name stands, and the key is not repeated.
            let key =
                key.filter(|key| *key != CORRELATION || !std::mem::replace(&mut has_id, true));
            if let Some((key, value)) = key.and_then(|key| Some((key, detail.value()?))) {
                text.raw(std::mem::replace(&mut separator, ",")).raw(key).value(value);
            }
        }
        if is_open {
            text.raw(separator).raw(r#""still open":true},"open":true"#);
        } else if separator == "," {
            text.raw("}");
        }
    }
}

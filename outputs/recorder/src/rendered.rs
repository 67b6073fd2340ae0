//! What a record is about, as the `name`, `cat` and `args` of a trace event.

use crate::{json::Json, record, ring::Unread, summary::Table};
use gpu_range_core::{Flag, Site, Value};

#[derive(Clone, Copy)]
pub(crate) struct Rendered {
    site: usize,
    /// Its row in the summary.
    pub(crate) row: usize,
    /// Where its members lie in its thread's text, unless they are its site's.
    own: Option<(usize, usize)>,
    /// Whether the members stop inside an open `args`.
    has_args: bool,
}

impl Rendered {
    /// Frees its members, which must be the last in `text`.
    #[inline(always)]
    pub(crate) fn release(self, text: &mut Vec<u8>) {
        if let Some((start, _)) = self.own {
            text.truncate(start);
        }
    }
}

#[derive(Default)]
struct KnownSite {
    row: usize,
    /// Its `name` and `cat` members. Empty until the site is first seen.
    members: Vec<u8>,
    categories: Vec<u8>,
    /// Each value's name, as a key.
    keys: Vec<Vec<u8>>,
}

/// Each site's JSON, escaped once.
#[derive(Default)]
pub(crate) struct Renderer {
    sites: Vec<KnownSite>,
    buffer: Vec<u8>,
}

impl Renderer {
    /// Reads a record's site and details. Members of its own are added to `text`.
    #[inline(always)]
    pub(crate) fn read(
        &mut self,
        words: &mut Unread,
        text: &mut Vec<u8>,
        table: &mut Table,
    ) -> Option<Rendered> {
        let (site, details) = record::read_site(words)?;
        let index = site.id() as usize;
        if self.sites.get(index).is_none_or(|known| known.members.is_empty()) {
            self.learn(site, table);
        }
        let known = &self.sites[index];
        let mut rendered = Rendered { site: index, row: known.row, own: None, has_args: false };
        let start = text.len();
        for position in 0..details {
            match record::read_detail(words, &mut self.buffer)? {
                (record::LABEL, Value::Str(label)) => {
                    text.raw(r#""name":"#).string(label).raw(&known.categories);
                    if site.has(Flag::NamedPerHit) {
                        rendered.row = table.run_time_row(label).unwrap_or(known.row);
                    }
                }
                (index, value) => {
                    if position == 0 {
                        text.raw(&known.members);
                    }
                    text.raw(next_argument(rendered.has_args)).raw(&known.keys[index]).value(value);
                    rendered.has_args = true;
                }
            }
            rendered.own = Some((start, text.len()));
        }
        Some(rendered)
    }

    #[cold]
    fn learn(&mut self, site: &Site, table: &mut Table) {
        let (mut known, index) = (
            KnownSite { row: table.row(site.label()), ..KnownSite::default() },
            site.id() as usize,
        );
        // The format takes a list of categories, and has no domains.
        let names: Vec<_> = [site.domain(), site.category()].into_iter().flatten().collect();
        if !names.is_empty() {
            known.categories.raw(r#","cat":"#).string(&names.join(","));
        }
        known.members.raw(r#""name":"#).string(site.label()).raw(&known.categories);
        known
            .keys
            .extend(site.value_names().iter().map(|name| Vec::new().string(name).raw(":").clone()));
        self.sites.resize_with(self.sites.len().max(index + 1), KnownSite::default);
        self.sites[index] = known;
    }

    pub(crate) fn has_categories(&self, rendered: &Rendered) -> bool {
        !self.sites[rendered.site].categories.is_empty()
    }

    /// Writes the rest of an event: the rendered's members, with `result` among its `args`.
    #[inline(always)]
    pub(crate) fn write(
        &self,
        out: &mut Vec<u8>,
        rendered: &Rendered,
        text: &[u8],
        result: Option<Value>,
    ) {
        out.raw(
            rendered
                .own
                .map_or(&self.sites[rendered.site].members[..], |(start, end)| &text[start..end]),
        );
        if let Some(value) = result {
            out.raw(next_argument(rendered.has_args)).raw(r#""return":"#).value(value);
        }
        if rendered.has_args || result.is_some() {
            out.push(b'}');
        }
        out.push(b'}');
    }
}

fn next_argument(has_args: bool) -> &'static str {
    if has_args { "," } else { r#","args":{"# }
}

//! What a record is about, as the `name`, `cat` and `args` of a trace event.

use super::{json::Json, record, ring::Unread, summary::Table};
use crate::{Site, Value, site::Trait};

#[derive(Clone, Copy)]
pub(super) struct Subject {
    site: usize,
    /// Its row in the summary.
    pub(super) row: usize,
    /// Where its members lie in its thread's text, unless they are its site's.
    own: Option<(usize, usize)>,
    /// Whether the members stop inside an open `args`.
    has_args: bool,
}

impl Subject {
    /// Frees its members, which must be the last in `text`.
    #[inline(always)]
    pub(super) fn release(self, text: &mut Vec<u8>) {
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
pub(super) struct Subjects {
    sites: Vec<KnownSite>,
    buffer: Vec<u8>,
}

impl Subjects {
    /// Reads a record's site and details. Members of its own are added to `text`.
    #[inline(always)]
    pub(super) fn read(
        &mut self,
        words: &mut Unread,
        text: &mut Vec<u8>,
        table: &mut Table,
    ) -> Option<Subject> {
        let (site, details) = record::read_site(words)?;
        let index = site.id() as usize;
        if self.sites.get(index).is_none_or(|known| known.members.is_empty()) {
            self.learn(site, table);
        }
        let known = &self.sites[index];
        let mut subject = Subject { site: index, row: known.row, own: None, has_args: false };
        let start = text.len();
        for position in 0..details {
            match record::read_detail(words, &mut self.buffer)? {
                (record::LABEL, Value::Str(label)) => {
                    text.raw(r#""name":"#).string(label).raw(&known.categories);
                    if site.is(Trait::NamedPerHit) {
                        subject.row = table.run_time_row(label).unwrap_or(known.row);
                    }
                }
                (index, value) => {
                    if position == 0 {
                        text.raw(&known.members);
                    }
                    text.raw(next_argument(subject.has_args)).raw(&known.keys[index]).value(value);
                    subject.has_args = true;
                }
            }
            subject.own = Some((start, text.len()));
        }
        Some(subject)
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
        known.keys.extend(
            site.spec.value_names.iter().map(|name| Vec::new().string(name).raw(":").clone()),
        );
        self.sites.resize_with(self.sites.len().max(index + 1), KnownSite::default);
        self.sites[index] = known;
    }

    pub(super) fn has_categories(&self, subject: &Subject) -> bool {
        !self.sites[subject.site].categories.is_empty()
    }

    /// Writes the rest of an event: the subject's members, with `result` among its `args`.
    #[inline(always)]
    pub(super) fn write(
        &self,
        out: &mut Vec<u8>,
        subject: &Subject,
        text: &[u8],
        result: Option<Value>,
    ) {
        out.raw(
            subject
                .own
                .map_or(&self.sites[subject.site].members[..], |(start, end)| &text[start..end]),
        );
        if let Some(value) = result {
            out.raw(next_argument(subject.has_args)).raw(r#""return":"#).value(value);
        }
        if subject.has_args || result.is_some() {
            out.push(b'}');
        }
        out.push(b'}');
    }
}

fn next_argument(has_args: bool) -> &'static str {
    if has_args { "," } else { r#","args":{"# }
}

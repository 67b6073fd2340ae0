//! A record's hit, as the `name`, `cat` and `args` of a trace event, and as a row of the table.

use super::json::Json;
use crate::{record, ring::Unread};
use gpu_range_core::{Flag, Site, Value};
use gpu_range_trace::{Key, Kind, RowId, Table};
use std::collections::HashMap;

/// How many names from run time get a row. The rest are counted under their site's label.
const RUN_TIME_ROWS: usize = 1024;

#[derive(Clone, Copy)]
pub(super) struct Rendered {
    pub(super) site: &'static Site,
    /// Meaningless for a mark or a counter.
    pub(super) row: RowId,
    pub(super) correlation: Option<u64>,
    /// Its fields `flops` and `bytes`.
    #[cfg(feature = "work")]
    pub(super) amounts: [f64; 2],
    /// Where its members lie in its thread's text, unless they are its site's.
    own: Option<(usize, usize)>,
    /// Whether the members stop inside an open `args`.
    has_args: bool,
}

impl Rendered {
    #[cfg(feature = "work")]
    fn note_amount(&mut self, index: usize, value: Value) {
        let name = self.site.value_names().get(index).copied().unwrap_or_default();
        let place = ["flops", "bytes"].iter().position(|known| known.eq_ignore_ascii_case(name));
        let Some(place) = place else { return };
        let amount = match value {
            Value::I64(number) => number as f64,
            Value::U64(number) => number as f64,
            Value::F32(number) => number.into(),
            Value::F64(number) => number,
            // A number past 64 bits comes as text.
            Value::Str(text) => text.parse().unwrap_or(0.0),
            _ => 0.0,
        };
        self.amounts[place] = if amount.is_finite() { amount.max(0.0) } else { 0.0 };
    }

    /// Frees its members, which must be the last in `text`.
    #[inline(always)]
    pub(super) fn release(&self, text: &mut Vec<u8>) {
        if let Some((start, _)) = self.own {
            text.truncate(start);
        }
    }
}

#[derive(Default)]
struct KnownSite {
    /// Its `name` and `cat` members. Empty until the site is first seen.
    members: Vec<u8>,
    categories: Vec<u8>,
    /// Each value's name, as a key.
    keys: Vec<Vec<u8>>,
    /// For each kind of range that it makes.
    rows: [SiteRows; 2],
}

#[derive(Default)]
struct SiteRows {
    own: Option<RowId>,
    by_name: HashMap<String, RowId>,
}

/// Each site's JSON, escaped once.
#[derive(Default)]
pub(super) struct Renderer {
    sites: Vec<KnownSite>,
    run_time_rows: usize,
    buffer: Vec<u8>,
}

fn key(site: &Site, label: &str, kind: Kind) -> Key {
    // The path is that of a type declared in the function, perhaps in its async block.
    let function = site.function_marker().and_then(|path| path.rsplit_once("::"));
    let function = function.map(|(path, _)| path.trim_end_matches("::{{closure}}"));
    let function =
        function.or(site.category().filter(|_| site.has(Flag::InModule))).map(str::to_owned);
    Key { label: label.to_owned(), domain: site.domain().map(str::to_owned), kind, function }
}

impl Renderer {
    /// Reads a hit, which is a range's if it has a `kind`. Members of its own are added to `text`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn read(
        &mut self,
        words: &mut Unread,
        kind: Option<Kind>,
        text: &mut Vec<u8>,
        table: &mut Table,
    ) -> Option<Rendered> {
        let (site, details) = record::read_site(words)?;
        let index = site.id() as usize;
        if self.sites.get(index).is_none_or(|known| known.members.is_empty()) {
            self.learn(site);
        }
        let row = kind.map_or(0, |kind| {
            let own = &mut self.sites[index].rows[usize::from(kind == Kind::StartEnd)].own;
            *own.get_or_insert_with(|| table.row(key(site, site.label(), kind)))
        });
        let rendered = Rendered {
            site,
            row,
            correlation: None,
            #[cfg(feature = "work")]
            amounts: [0.0; 2],
            own: None,
            has_args: false,
        };
        if details == 0 {
            return Some(rendered);
        }
        self.read_details(rendered, details, words, kind, text, table)
    }

    fn read_details(
        &mut self,
        mut rendered: Rendered,
        details: usize,
        words: &mut Unread,
        kind: Option<Kind>,
        text: &mut Vec<u8>,
        table: &mut Table,
    ) -> Option<Rendered> {
        const CORRELATION: &[u8] = br#""correlation":"#;
        let (site, start, mut has_own_id) = (rendered.site, text.len(), false);
        let known = &mut self.sites[site.id() as usize];
        for position in 0..details {
            let (index, value) = record::read_detail(words, &mut self.buffer)?;
            if let (record::LABEL, Value::Str(label)) = (index, value) {
                text.raw(r#""name":"#).string(label).raw(&known.categories);
                if let Some(kind) = kind.filter(|_| site.has(Flag::NamedPerHit)) {
                    let rows = &mut known.rows[usize::from(kind == Kind::StartEnd)];
                    let row = rows.named(site, label, kind, &mut self.run_time_rows, table);
                    rendered.row = row.unwrap_or(rendered.row);
                }
                continue;
            }
            #[cfg(feature = "work")]
            rendered.note_amount(index, value);
            if position == 0 {
                text.raw(&known.members);
            }
            let key = match (index, value) {
                (record::CORRELATION, Value::U64(id)) => {
                    rendered.correlation = Some(id);
                    CORRELATION
                }
                _ => known.keys.get(index)?,
            };
            // A field of that name stands, and the key is not repeated.
            if key != CORRELATION || !std::mem::replace(&mut has_own_id, true) {
                text.raw(next_argument(rendered.has_args)).raw(key).value(value);
                rendered.has_args = true;
            }
        }
        Some(Rendered { own: Some((start, text.len())), ..rendered })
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
        let key = |name: &&str| Vec::new().string(name).raw(":").clone();
        known.keys.extend(site.value_names().iter().map(key));
        self.sites.resize_with(self.sites.len().max(index + 1), KnownSite::default);
        self.sites[index] = known;
    }

    /// Writes the rest of an event: the members, with `last` as one more of its `args`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn write(
        &self,
        out: &mut Vec<u8>,
        rendered: &Rendered,
        text: &[u8],
        last: Option<(&str, Value)>,
    ) {
        out.raw(match rendered.own {
            Some((start, end)) => &text[start..end],
            None => &self.sites[rendered.site.id() as usize].members,
        });
        if let Some((name, value)) = last {
            out.raw(next_argument(rendered.has_args)).string(name).raw(":").value(value);
        }
        if rendered.has_args || last.is_some() {
            out.push(b'}');
        }
        out.push(b'}');
    }
}

impl SiteRows {
    fn named(
        &mut self,
        site: &Site,
        label: &str,
        kind: Kind,
        count: &mut usize,
        table: &mut Table,
    ) -> Option<RowId> {
        if let Some(row) = self.by_name.get(label) {
            return Some(*row);
        }
        let key = key(site, label, kind);
        let row = table.find(&key).or_else(|| {
            *count = count.saturating_add(1);
            (*count <= RUN_TIME_ROWS).then(|| table.row(key))
        })?;
        self.by_name.insert(label.to_owned(), row);
        Some(row)
    }
}

/// Adds to the event that `text` ends with that its range had not ended: for readers, and for people.
#[cold]
pub(super) fn mark_as_open(text: &mut Vec<u8>) {
    let has_args = text.ends_with(b"}}");
    text.truncate(text.len() - 1 - usize::from(has_args));
    text.raw(next_argument(has_args)).raw(r#""still open":true},"open":true}"#);
}

fn next_argument(has_args: bool) -> &'static str {
    if has_args { "," } else { r#","args":{"# }
}

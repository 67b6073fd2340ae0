//! Finds a hit's row of the table.

use crate::details;
use gpu_range_core::{Flag, Site};
use gpu_range_trace::{Key, Kind, RowId, Table};
use std::collections::HashMap;

/// How many names from run time get a row. The rest are counted under their site's label.
const RUN_TIME_ROWS: usize = 1024;

#[derive(Default)]
struct SiteRows {
    own: Option<RowId>,
    by_name: HashMap<String, RowId>,
}

#[derive(Default)]
pub(super) struct Rows {
    /// Each site has a place for each kind of range.
    places: Vec<SiteRows>,
    run_time_rows: usize,
}

fn key(site: &Site, label: &str, kind: Kind) -> Key {
    // The path is that of a type declared in the function, perhaps in its async block.
    let function = site.function_marker().and_then(|path| path.rsplit_once("::"));
    let function = function.map(|(path, _)| path.trim_end_matches("::{{closure}}"));
    let function =
        function.or(site.category().filter(|_| site.has(Flag::InModule))).map(str::to_owned);
    Key { label: label.to_owned(), domain: site.domain().map(str::to_owned), kind, function }
}

impl Rows {
    #[inline(always)]
    pub(super) fn of(
        &mut self,
        site: &Site,
        details: &[u64],
        kind: Kind,
        table: &mut Table,
    ) -> RowId {
        let place = 2 * site.id() as usize + usize::from(kind == Kind::StartEnd);
        match self.places.get(place).and_then(|rows| rows.own) {
            Some(row) if details.is_empty() || !site.has(Flag::NamedPerHit) => row,
            _ => self.look_up(place, site, details, kind, table),
        }
    }

    fn look_up(
        &mut self,
        place: usize,
        site: &Site,
        details: &[u64],
        kind: Kind,
        table: &mut Table,
    ) -> RowId {
        if place >= self.places.len() {
            self.places.resize_with(place + 1, SiteRows::default);
        }
        let SiteRows { own, by_name } = &mut self.places[place];
        let own = *own.get_or_insert_with(|| table.row(key(site, site.label(), kind)));
        let Some(label) = details::label(details).filter(|_| site.has(Flag::NamedPerHit)) else {
            return own;
        };
        if let Some(row) = by_name.get(label) {
            return *row;
        }
        let key = key(site, label, kind);
        let row = table.find(&key).or_else(|| {
            self.run_time_rows = self.run_time_rows.saturating_add(1);
            (self.run_time_rows <= RUN_TIME_ROWS).then(|| table.row(key))
        });
        row.inspect(|row| _ = by_name.insert(label.to_owned(), *row)).unwrap_or(own)
    }
}

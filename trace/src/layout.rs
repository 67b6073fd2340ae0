//! How tables look in a terminal.

use crate::key::{Key, Kind};
use gpu_range_core::sys::terminal::Printable;
use std::{collections::HashMap, fmt, time::Duration};

const LABEL_COLUMNS: usize = 60;

/// A column's heading, and its cell for an item. One with no cell at all is left out.
pub type Column<T> = (&'static str, fn(&T) -> Option<String>);

/// A cell that holds a time.
pub fn time(time: Duration) -> Option<String> {
    Some(format!("{time:.2?}"))
}

/// Writes a line for each item. Its title goes last, where its width cannot disturb the columns.
pub fn write_table<T>(
    out: &mut dyn fmt::Write,
    columns: &[Column<T>],
    items: &[T],
    titles: impl IntoIterator<Item = String>,
) -> fmt::Result {
    let is_filled = |(_, cell): &&Column<T>| items.iter().any(|item| cell(item).is_some());
    let width = |(heading, cell): &Column<T>| {
        let widths = items.iter().filter_map(cell).map(|cell| cell.chars().count());
        widths.fold(heading.len().max(9), usize::max)
    };
    let columns: Vec<_> = columns.iter().filter(is_filled).map(|c| (c.0, c.1, width(c))).collect();
    if columns.is_empty() {
        return writeln!(out, "No range was recorded.");
    }
    columns.iter().try_for_each(|(heading, _, width)| write!(out, "{heading:>width$} "))?;
    writeln!(out, " label")?;
    for (item, title) in items.iter().zip(titles) {
        for (_, cell, width) in &columns {
            write!(out, "{:>width$} ", cell(item).as_deref().unwrap_or("-"))?;
        }
        writeln!(out, " {title}")?;
    }
    Ok(())
}

/// Text of the program's, made safe and short enough for a line.
pub fn shortened(text: &str) -> String {
    cut_to(LABEL_COLUMNS, text)
}

/// The same at any width.
pub fn cut_to(columns: usize, text: &str) -> String {
    let text = Printable(text).to_string();
    let mark = if text.chars().count() > columns { "…" } else { "" };
    format!("{text:.columns$}{mark}")
}

/// Each key's label, with what tells it from the others that have this label.
pub fn titles(keys: &[Key]) -> Vec<String> {
    let mut namesakes = HashMap::<&str, Vec<&Key>>::new();
    keys.iter().for_each(|key| namesakes.entry(&key.label).or_default().push(key));
    let title = |key: &Key| {
        let others = &namesakes[&*key.label];
        let differs = |differs: &dyn Fn(&Key) -> bool| others.iter().any(|other| differs(other));
        let notes = [
            key.domain.as_deref().filter(|_| differs(&|other| other.domain != key.domain)),
            key.function.as_deref().filter(|_| differs(&|other| other.function != key.function)),
            (key.kind == Kind::StartEnd && differs(&|other| other.kind != key.kind))
                .then_some("start/end"),
        ];
        match notes.into_iter().flatten().collect::<Vec<_>>().join(", ") {
            notes if notes.is_empty() => shortened(&key.label),
            notes => format!("{} ({})", shortened(&key.label), Printable(&notes)),
        }
    };
    keys.iter().map(title).collect()
}

//! How tables look in a terminal.

use crate::key::{Key, Kind};
use gpu_range_core::sys::terminal::Printable;
use std::{collections::HashMap, fmt, iter::zip, time::Duration};

/// Where a label is cut.
pub const LABEL_COLUMNS: usize = 60;
/// How much of what two long texts share is shown before the place where they differ.
const CONTEXT_COLUMNS: usize = 20;

/// A column's heading, and its cell for an item. One with no cell at all is left out.
pub type Column<T> = (&'static str, fn(&T) -> Option<String>);

/// A cell that holds a time.
pub fn time(time: Duration) -> Option<String> {
    Some(format!("{time:.2?}"))
}

/// A cell that holds a rate, to three digits at least.
pub fn rate(rate: f64) -> String {
    match rate {
        0.1..10.0 => format!("{rate:.3}"),
        10.0..1e7 => format!("{rate:.1}"),
        _ => format!("{rate:.2e}"),
    }
}

/// A cell that holds a number of bytes.
pub fn size(bytes: u64) -> String {
    let power = (bytes.max(1).ilog10() / 3).min(4);
    let unit = ["B", "kB", "MB", "GB", "TB"][power as usize];
    format!(
        "{:.*}{unit}",
        if power == 0 { 0 } else { 2 },
        bytes as f64 / 1e3_f64.powi(power as i32)
    )
}

/// `None` for a column with no cell.
pub(crate) fn width_of<T>((heading, cell): &Column<T>, items: &[T]) -> Option<usize> {
    let widest = items.iter().filter_map(cell).map(|cell| cell.chars().count()).max()?;
    Some(widest.max(heading.len()).max(9))
}

/// Writes a line for each item. Its title goes last, where its width cannot disturb the columns.
pub fn write_table<T>(
    out: &mut dyn fmt::Write,
    columns: &[Column<T>],
    items: &[T],
    titles: impl IntoIterator<Item = String>,
) -> fmt::Result {
    let filled = |column: &Column<T>| Some((column.0, column.1, width_of(column, items)?));
    let columns: Vec<_> = columns.iter().filter_map(filled).collect();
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
    cut_apart(LABEL_COLUMNS, [text]).concat()
}

/// The same for several, at any width. Those that would then look alike go on where they differ.
pub fn cut_apart<'a>(columns: usize, texts: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    let printable = |text| Printable(text).to_string().chars().collect::<Vec<_>>();
    let texts: Vec<_> = texts.into_iter().map(printable).collect();
    let mut shown = vec![String::new(); texts.len()];
    // Each group has been shown alike so far: up to a place, from which this many columns follow.
    let mut groups = vec![(Vec::from_iter(0..texts.len()), 0, columns)];
    while let Some((group, from, width)) = groups.pop() {
        let mut alike = HashMap::<&[char], Vec<usize>>::new();
        for index in group {
            let rest = &texts[index][from..];
            let (piece, left_out) = rest.split_at(width.min(rest.len()));
            shown[index].extend(piece);
            if !left_out.is_empty() {
                alike.entry(piece).or_default().push(index);
            }
        }
        for group in alike.into_values() {
            let (first, cut) = (&texts[group[0]], from + width);
            let others = group.iter().map(|index| &texts[*index]).filter(|text| *text != first);
            let shared = |text: &Vec<char>| zip(text, first).take_while(|(a, b)| a == b).count();
            let next =
                others.map(shared).min().map(|at| at.saturating_sub(CONTEXT_COLUMNS).max(cut));
            if next != Some(cut) {
                group.iter().for_each(|index| shown[*index].push('…'));
            }
            groups.extend(next.map(|next| (group, next, 2 * CONTEXT_COLUMNS)));
        }
    }
    shown
}

/// Each key's label, with what tells it from the others that have this label.
pub fn titles(keys: &[Key]) -> Vec<String> {
    let mut namesakes = HashMap::<&str, Vec<&Key>>::new();
    keys.iter().for_each(|key| namesakes.entry(&key.label).or_default().push(key));
    namesakes.values_mut().for_each(Vec::dedup);
    let title = |(key, label): (&Key, String)| {
        let others = &namesakes[&*key.label];
        let differs = |differs: &dyn Fn(&Key) -> bool| others.iter().any(|other| differs(other));
        let notes = [
            key.domain.as_deref().filter(|_| differs(&|other| other.domain != key.domain)),
            key.function.as_deref().filter(|_| differs(&|other| other.function != key.function)),
            (key.kind == Kind::StartEnd && differs(&|other| other.kind != key.kind))
                .then_some("start/end"),
        ];
        match notes.into_iter().flatten().collect::<Vec<_>>().join(", ") {
            notes if notes.is_empty() => label,
            notes => format!("{label} ({})", Printable(&notes)),
        }
    };
    zip(keys, cut_apart(LABEL_COLUMNS, keys.iter().map(|key| &*key.label))).map(title).collect()
}

#[cfg(test)]
mod tests {
    use super::{LABEL_COLUMNS, cut_apart, shortened};
    use proptest::{prelude::*, test_runner::RngSeed};
    use std::collections::HashSet;

    #[test]
    fn long_texts_are_shown_where_they_differ() {
        let stem = "base_model.model.language_model.model.layers.10.self_attn.lora_A.";
        let near = ["q_proj", "k_proj"].map(|end| format!("{stem}{end}"));
        assert_eq!(cut_apart(LABEL_COLUMNS, near.iter().map(|text| &**text)), near);
        let far = ["q", "k"].map(|middle| format!("{0}{middle}{0}", "-".repeat(1000)));
        let shown = cut_apart(LABEL_COLUMNS, far.iter().map(|text| &**text));
        assert_eq!(shown[0], format!("{:-<60}…{:-<20}q{:-<19}…", "", "", ""));
        assert_eq!(cut_apart(LABEL_COLUMNS, [&*far[0]; 2]), [0; 2].map(|_| shortened(&far[0])));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(21), ..Default::default() })]

        #[test]
        fn texts_that_differ_are_shown_so(texts in prop::collection::vec("(a{50}|a{19}|é|\n){0,8}", 1..30)) {
            let shown = cut_apart(LABEL_COLUMNS, texts.iter().map(|text| &**text));
            prop_assert!(!shown.concat().contains('\n'));
            prop_assert_eq!(HashSet::<_>::from_iter(shown).len(), HashSet::<_>::from_iter(texts).len());
        }
    }
}

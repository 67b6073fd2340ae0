//! Which old row is which new one.

use super::{
    evidence::Comparison,
    figures::Measure,
    side::{Series, Side},
};
use gpu_range_trace::{Key, layout::titles};
use std::{
    cmp::Reverse,
    collections::{BTreeMap, HashMap},
    iter::{successors, zip},
};

pub struct Pair<'a> {
    pub title: String,
    pub old: Option<&'a Series>,
    pub new: Option<&'a Series>,
    pub is_renamed: bool,
    /// The nearest row above it that both sides have.
    pub parent: Option<usize>,
}

impl Pair<'_> {
    pub fn is_shared(&self) -> bool {
        self.old.is_some() && self.new.is_some()
    }

    pub fn compare(&self, measure: Measure) -> Option<Comparison<'_>> {
        let run_times = [&*self.old?.run_times, &self.new?.run_times];
        let (old, new) = (self.old?.figures(measure), self.new?.figures(measure));
        (!old.is_empty() && !new.is_empty()).then_some(Comparison { measure, old, new, run_times })
    }
}

/// A row's key on each side.
type Keys<'a> = [Option<&'a Key>; 2];

/// The most GPU work first, and then the largest total.
pub fn pairs<'a>(sides: [&'a Side; 2]) -> Vec<Pair<'a>> {
    let series = |keys: &Keys<'a>| [0, 1].map(|side| sides[side].rows.get(keys[side]?));
    let mut all = with_renamed(by_name(sides), sides);
    all.sort_by_cached_key(|keys| {
        let size = |row: &Series| {
            [Measure::GpuTotal, Measure::Total].map(|size| row.value(size).unwrap_or(0.0) as u64)
        };
        Reverse(series(keys).into_iter().flatten().map(size).max())
    });
    let mut shared = HashMap::new();
    for (index, keys) in all.iter().enumerate() {
        if let [Some(old), Some(new)] = *keys {
            shared.extend([((0, old), index), ((1, new), index)]);
        }
    }
    let named: Vec<_> = all.iter().filter_map(|[old, new]| new.or(*old).cloned()).collect();
    let pair = |(keys, title): (&Keys<'a>, String)| {
        let side = usize::from(keys[1].is_some());
        let above = |key: &&'a Key| sides[side].rows.get(*key)?.place.parent.as_ref();
        // Rows of different runs may each be the other's parent.
        let mut ancestors = successors(keys[side], above).skip(1).take(all.len());
        let parent = ancestors.find_map(|key| shared.get(&(side, key)).copied());
        let former = keys[0].zip(keys[1]).filter(|(old, new)| loose(old) != loose(new));
        let title = match former {
            Some((old, _)) => format!("{title} (was {})", titles(std::slice::from_ref(old))[0]),
            None => title,
        };
        let [old, new] = series(keys);
        Pair { title, old, new, is_renamed: former.is_some(), parent }
    };
    zip(&all, titles(&named)).map(pair).collect()
}

fn loose(key: &Key) -> Key {
    Key { function: None, ..key.clone() }
}

/// A function's path counts only where its label is not enough, so that it may move.
fn by_name(sides: [&Side; 2]) -> Vec<Keys<'_>> {
    let sided = || (0..2).flat_map(|side| sides[side].rows.keys().map(move |key| (side, key)));
    let mut counts = HashMap::<Key, [usize; 2]>::new();
    sided().for_each(|(side, key)| counts.entry(loose(key)).or_default()[side] += 1);
    let mut pairs = BTreeMap::<Key, Keys>::new();
    for (side, key) in sided() {
        let is_alone = counts[&loose(key)].iter().all(|count| *count <= 1);
        pairs.entry(if is_alone { loose(key) } else { key.clone() }).or_default()[side] = Some(key);
    }
    pairs.into_values().collect()
}

/// A new row takes the place of a gone one that has its kind, depth and calls.
fn with_renamed<'a>(all: Vec<Keys<'a>>, sides: [&'a Side; 2]) -> Vec<Keys<'a>> {
    let (mut pairs, lone): (Vec<_>, Vec<_>) =
        all.into_iter().partition(|keys| keys.iter().all(Option::is_some));
    let mut alike = BTreeMap::<_, [Vec<&Key>; 2]>::new();
    for (side, key) in lone.into_iter().flat_map(|keys| zip(0.., keys)) {
        let Some(key) = key else { continue };
        let row = &sides[side].rows[key];
        alike.entry((key.kind, row.place.depth, row.calls() as u64)).or_default()[side].push(key);
    }
    for mut keys in alike.into_values() {
        (0..2).for_each(|side| keys[side].sort_by_key(|key| sides[side].rows[*key].order()));
        let [gone, new] = keys;
        if gone.len() == new.len() {
            pairs.extend(zip(gone, new).map(|(gone, new)| [Some(gone), Some(new)]));
        } else {
            pairs.extend(gone.into_iter().map(|gone| [Some(gone), None]));
            pairs.extend(new.into_iter().map(|new| [None, Some(new)]));
        }
    }
    pairs
}

//! Finds the rank that holds the others up.
//!
//! Behind a barrier all ranks' steps take equally long. One has a range that is longer than the
//! others' and ends later, and they have one that is longer because it begins earlier.

use crate::split::Part;
use gpu_range_trace::{Key, Kind, layout::shortened};
use serde_json::{Value, json};
use std::{collections::BTreeMap, fmt, time::Duration};

/// An excess must be this part of the rank's own time at least.
const LEAST_SHARE: i128 = 20;

pub struct Straggler {
    rank: String,
    /// A row, and how much more self time it has than on the median of the other ranks.
    lost: (String, Duration),
    /// A row in which the others have that much more.
    awaited: Option<(String, Duration)>,
}

#[derive(Clone, Copy, Default)]
struct Figures {
    own_time: i128,
    count: u64,
    timing: i128,
}

/// How far one rank's figure lies above the median of the others'.
fn excess(ranks: &[Figures], rank: usize, figure: fn(&Figures) -> i128) -> i128 {
    let mut others: Vec<_> = ranks.iter().map(figure).collect();
    let (own, middle) = (others.swap_remove(rank), ranks.len() / 2 - 1 + ranks.len() % 2);
    own - *others.select_nth_unstable(middle).1
}

impl Straggler {
    pub fn find(parts: &[Part]) -> Option<Self> {
        let parts: Vec<_> = parts.iter().filter(|part| part.text.is_some()).collect();
        (parts.len() > 1).then_some(())?;
        let mut rows = BTreeMap::<Key, Vec<Figures>>::new();
        for (rank, part) in parts.iter().enumerate() {
            for row in part.table.summary().rows.iter().filter(|row| row.kind == Kind::PushPop) {
                let (own_time, count) =
                    ((row.self_time + row.unseen).as_nanos() as i128, row.calls + row.open);
                let timing = part.timing(&row.key(), count).unwrap_or(0) as i128;
                rows.entry(row.key()).or_insert_with(|| vec![Figures::default(); parts.len()])
                    [rank] = Figures { own_time, count, timing };
            }
        }
        let longer = |ranks: &[Figures], rank| excess(ranks, rank, |figures| figures.own_time);
        let is_late = |ranks: &[Figures], rank| {
            excess(ranks, rank, |figures| figures.count.into()) != 0
                || excess(ranks, rank, |figures| figures.timing) > 0
        };
        let slowest = |(key, ranks): (_, &Vec<Figures>)| {
            let rank = (0..ranks.len()).max_by_key(|rank| ranks[*rank].own_time)?;
            is_late(ranks, rank).then(|| (longer(ranks, rank), rank, key))
        };
        let (lost, rank, key): (_, _, &Key) = rows.iter().filter_map(slowest).max()?;
        (lost * LEAST_SHARE > rows.values().map(|ranks| ranks[rank].own_time).sum())
            .then_some(())?;
        let awaited = rows.iter().map(|(key, ranks)| (-longer(ranks, rank), key)).max();
        let named =
            |(time, key): (i128, &Key)| (key.label.clone(), Duration::from_nanos(time as u64));
        let awaited = awaited.filter(|(time, _)| 2 * time > lost).map(named);
        Some(Self { rank: parts[rank].text.clone()?, lost: named((lost, key)), awaited })
    }

    pub fn to_json(&self) -> Value {
        let (label, awaited) = (&self.lost.0, self.awaited.as_ref().map(|(label, _)| label));
        json!({ "rank": self.rank, "label": label, "excess_ns": self.lost.1.as_nanos() as u64, "awaited_in": awaited })
    }
}

impl fmt::Display for Straggler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (rank, (label, time)) = (&self.rank, &self.lost);
        let noun = if rank.starts_with("process") { "" } else { "rank " };
        write!(
            f,
            "The straggler is {noun}{rank}: it spent {time:.2?} longer in `{}` than the others",
            shortened(label)
        )?;
        if let Some((label, time)) = &self.awaited {
            write!(f, ", which spent {time:.2?} longer in `{}`", shortened(label))?;
        }
        writeln!(f, ".")
    }
}

//! Publishes the table's rows through the `metrics` crate, whose exporters take them from there.

use crate::{hub, session};
use gpu_range_core::{hash::mix, os_thread, sys::ColdLock, thread::unrecorded};
use gpu_range_trace::{Histogram, Key, Kind, Row, Rule, Summary};
use metrics::{Label, Unit};
use std::{collections::HashMap, io, process, thread, time::Duration};

const INTERVAL: Duration = Duration::from_secs(1);
/// Rows after this many share one series, since an exporter keeps each for good.
const SERIES_LIMIT: usize = 500;
const OTHER_RANGES: &str = "(other ranges)";
const METRICS: [(&str, &str); 2] = [
    ("gpu_range_seconds", "The time of each range on the host"),
    ("gpu_range_gpu_seconds", "The time of each range on its GPU stream"),
];

#[derive(Default)]
struct Publisher {
    /// The process and the epoch of the recording, while that runs.
    recording: Option<(u32, u64)>,
    published: Summary,
    series: HashMap<Key, Vec<Label>>,
}

static PUBLISHER: ColdLock<Publisher> = ColdLock::new();

/// A recording has begun. An exporter may be slow, so it is called from a thread of its own.
pub(crate) fn start() -> io::Result<()> {
    let recording = Some((process::id(), hub::epoch()));
    PUBLISHER.with(|publisher| {
        (publisher.recording, publisher.published) = (recording, Summary::default())
    });
    os_thread::spawn(c"gpu-range stats", move || {
        while recording.is_some_and(|(_, epoch)| epoch == hub::epoch()) {
            thread::sleep(INTERVAL);
            let summary = session::snapshot();
            PUBLISHER.with(|publisher| {
                // Else the snapshot may be of no recording, or of the next.
                if publisher.recording == recording
                    && recording == Some((process::id(), hub::epoch()))
                {
                    publisher.publish(summary);
                }
            });
        }
    })
}

/// Publishes the rest. A forked child leaves its parent's exporter alone.
pub(crate) fn finish(summary: &Summary) {
    let finish = |publisher: &mut Publisher| {
        if publisher.recording.take().is_some_and(|(owner, _)| owner == process::id()) {
            publisher.publish(summary.clone());
        }
    };
    unrecorded(|| PUBLISHER.with(finish));
}

impl Publisher {
    fn publish(&mut self, summary: Summary) {
        let mut rows = summary.since(&self.published).rows;
        rows.sort_by_cached_key(Row::key);
        let every = summary.selections.iter().find_map(|selection| match selection.rule {
            Rule::Every(every) => Some(Label::new("one_in", every.to_string())),
            Rule::Slow(_) => None,
        });
        for row in &rows {
            for ((name, help), lengths) in METRICS.into_iter().zip(row.histograms()) {
                let samples = mixed(lengths);
                if !samples.is_empty() {
                    let labels: Vec<_> =
                        self.labels(row.key()).into_iter().chain(every.clone()).collect();
                    metrics::describe_histogram!(name, Unit::Seconds, help);
                    let histogram = metrics::histogram!(name, labels);
                    samples.into_iter().for_each(|(seconds, count)| {
                        histogram.record_many(seconds, count as usize)
                    });
                }
            }
        }
        self.published = summary;
    }

    /// A row that finds its labels taken has its function too.
    fn labels(&mut self, key: Key) -> Vec<Label> {
        let label = |name, value: Option<&str>| Label::new(name, value.unwrap_or("").to_owned());
        if let Some(labels) = self.series.get(&key) {
            return labels.clone();
        }
        if self.series.len() == SERIES_LIMIT {
            return vec![label("range", Some(OTHER_RANGES)), label("domain", None)];
        }
        let mut labels =
            vec![label("range", Some(&key.label)), label("domain", key.domain.as_deref())];
        labels.extend((key.kind == Kind::StartEnd).then(|| label("kind", Some(key.kind.name()))));
        if self.series.values().any(|known| *known == labels) {
            labels.push(label("function", key.function.as_deref()));
        }
        self.series.insert(key, labels.clone());
        labels
    }
}

/// The lengths, in an order of which any stretch is a fair sample. The exporter for Prometheus
/// leaves the earliest values of a new series out of its quantiles.
fn mixed(lengths: &Histogram) -> Vec<(f64, u64)> {
    const PIECES: u64 = 4096;
    let size = lengths.samples().map(|(_, count)| count).sum::<u64>().div_ceil(PIECES);
    let cut = |(seconds, count): (f64, u64)| {
        (0..count).step_by(size as usize).map(move |start| (seconds, size.min(count - start)))
    };
    let mut pieces: Vec<_> = (0..).zip(lengths.samples().flat_map(cut)).collect();
    pieces.sort_unstable_by_key(|(place, _)| mix(0, *place));
    pieces.into_iter().map(|(_, piece)| piece).collect()
}

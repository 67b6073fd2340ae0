//! Reads the traces, for all that the options ask.

use super::options::Options;
use crate::{
    analysis::{Analysis, Views},
    explain::{Explain, Explanation},
    instants::Instants,
    kernels::Kernels,
    slice::Slice,
    slowest::{Single, Slowest},
    split::{By, Split},
    straggler::Straggler,
};
use anyhow::{Result, bail, ensure};
use gpu_range_core::sys::terminal::notice;
use gpu_range_trace::{Row, Summary, Table};

/// How many ranges of one id are listed.
const LISTED: usize = 10_000;

/// What was not asked for is `None`.
pub struct Answers {
    pub table: Table,
    pub summary: Summary,
    pub slice: Slice,
    pub instants: Instants,
    pub kernels: Option<Kernels>,
    pub slowest: Option<Vec<Single>>,
    pub explanation: Option<Explanation>,
    /// What the rows are split by, and each part with its value.
    pub parts: Option<(By, Vec<Part>)>,
    pub straggler: Option<Straggler>,
}

type Part = (Row, Option<String>);

impl Answers {
    pub fn to(options: &Options) -> Result<Self> {
        ensure!(
            options.from.zip(options.to).is_none_or(|(from, to)| from < to),
            "--to must be later than --from"
        );
        let count = options.slowest.map(usize::from).or(options.correlation.and(Some(LISTED)));
        let views = Views {
            slice: Slice::new(options.from, options.to),
            slowest: Slowest::new(
                count.unwrap_or(0),
                options.label.as_deref(),
                options.correlation,
            ),
            split: options.by.clone().map(Split::new),
            explain: options.explain.as_deref().map(Explain::new),
            ..Views::default()
        };
        let (table, Views { slice, slowest, split, explain, kernels, instants, .. }) =
            Analysis::of(&options.traces, views)?;
        let summary = table.summary();
        ensure!(
            slice.is_all() || options.json || !summary.rows.is_empty(),
            "no range lies wholly between --from and --to, and {} lie partly there",
            slice.crossing
        );
        let by_rank = split.as_ref().filter(|split| split.by == By::Rank);
        Ok(Self {
            slowest: count.map(|_| listed(slowest, options)).transpose()?,
            explanation: explain.map(|explain| explain.finish(&table)).transpose()?,
            straggler: by_rank.and_then(|split| Straggler::find(&split.parts)),
            parts: split
                .map(|split| split.rows(&summary.rows).map(|rows| (split.by, rows)))
                .transpose()?,
            kernels: options.kernels.then_some(kernels),
            table,
            summary,
            slice,
            instants,
        })
    }

    /// The lines that hold for anything that is shown.
    pub fn scope(&self) -> String {
        self.summary
            .selections
            .iter()
            .map(ToString::to_string)
            .chain([self.slice.to_string()])
            .collect()
    }
}

fn listed(slowest: Slowest, options: &Options) -> Result<Vec<Single>> {
    let mut ranges = slowest.into_list();
    if options.slowest.is_none() {
        ranges.sort_by_key(|range| (range.process, range.begin));
        if ranges.len() == LISTED {
            notice(format_args!(
                "only the {LISTED} longest ranges are listed; --slowest N sets the number"
            ));
        }
    }
    match (options.correlation, &options.label) {
        _ if options.json || !ranges.is_empty() => Ok(ranges),
        (Some(id), _) => {
            bail!("no such range has the correlation id {id}; `--slowest N` shows ids")
        }
        (_, Some(label)) => bail!("no row has the label `{label}`; `gpu-range report` lists them"),
        _ => Ok(ranges),
    }
}

//! What `gpu-range report` takes.

use crate::split::By;
use clap::builder::{PathBufValueParser, TypedValueParser};
use std::{num::NonZeroUsize, path::PathBuf, time::Duration};

#[derive(clap::Args)]
pub struct Options {
    /// Files, folders, or - for standard input
    #[arg(required = true, value_name = "TRACE")]
    pub traces: Vec<PathBuf>,
    /// Show each range under those that it was nested in
    #[arg(long)]
    pub tree: bool,
    /// Show every column, however wide the table gets
    #[arg(long)]
    pub wide: bool,
    /// Show the GPU's kernels, copies and sets, under the ranges that launched them
    #[arg(long)]
    pub kernels: bool,
    /// Show the N longest ranges, with their fields
    #[arg(long, value_name = "N")]
    pub slowest: Option<NonZeroUsize>,
    /// Pick the slowest from the rows with this label alone
    #[arg(long, requires = "slowest")]
    pub label: Option<String>,
    /// Show the ranges with this correlation id in order, or with --slowest the longest of them
    #[arg(long, value_name = "ID")]
    pub correlation: Option<u64>,
    /// Show where this label's slowest call spent its time, beside a typical one
    #[arg(long, value_name = "LABEL")]
    pub explain: Option<String>,
    /// Split each row by rank, by thread, or by a field's value
    #[arg(long, value_name = "rank|thread|FIELD", value_parser = By::parse, conflicts_with = "tree")]
    pub by: Option<By>,
    /// Leave out what began earlier, such as 5s
    #[arg(long, value_name = "TIME", value_parser = time)]
    pub from: Option<Duration>,
    /// Leave out what ended later
    #[arg(long, value_name = "TIME", value_parser = time)]
    pub to: Option<Duration>,
    /// Read the traces again whenever they change, until interrupted
    #[arg(long)]
    pub watch: bool,
    /// Print JSON, with times in nanoseconds
    #[arg(long)]
    pub json: bool,
    /// Print one of the JSON's lists as CSV
    #[arg(long, conflicts_with = "json")]
    pub csv: bool,
    /// Draw a flame graph of host time too
    #[arg(long, value_name = "FILE.svg", value_parser = PathBufValueParser::new().try_map(picture))]
    pub flame: Option<PathBuf>,
    /// Draw GPU time instead
    #[arg(long, requires = "flame")]
    pub gpu: bool,
}

fn time(text: &str) -> Result<Duration, &'static str> {
    gpu_range_trace::parse_time(text)?.ok_or("write a time, such as 5s")
}

/// `--flame *.json` would else replace a trace.
fn picture(path: PathBuf) -> Result<PathBuf, &'static str> {
    let is_svg = path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("svg"));
    is_svg.then_some(path).ok_or("the picture's name must end in .svg")
}

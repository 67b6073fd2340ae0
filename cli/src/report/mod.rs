//! `gpu-range report`.

mod answers;
mod json;
mod options;
mod text;

pub use options::Options;

use crate::{flame, spreadsheet};
use answers::Answers;
use anyhow::{Result, ensure};
use gpu_range_core::sys::terminal::notice;

pub fn run(options: &Options) -> Result<String> {
    let asked = [
        ("tree", options.tree),
        ("kernels", options.kernels),
        ("explain", options.explain.is_some()),
        ("slowest", options.slowest.is_some() || options.correlation.is_some()),
        ("rows", options.by.is_some()),
    ];
    let lists: Vec<_> =
        asked.into_iter().filter_map(|(list, is_asked)| is_asked.then_some(list)).collect();
    ensure!(
        !options.csv || lists.len() < 2,
        "--csv prints one list, and {} are asked for",
        lists.join(" and ")
    );
    let answers = Answers::to(options)?;
    if let Some(path) = &options.flame {
        flame::write(
            &answers.table.tree(),
            options.gpu,
            &answers.scope().replace('\n', " "),
            path,
        )?;
    }
    if options.csv {
        let mut notes = answers.slice.to_string();
        answers.summary.write_notes(&mut notes)?;
        notes.lines().for_each(|line| notice(format_args!("{line}")));
        let report = json::to_json(&answers, options.tree);
        return spreadsheet::write(
            report[lists.first().unwrap_or(&"rows")].as_array().map_or(&[], Vec::as_slice),
        );
    }
    if options.json {
        return Ok(format!("{:#}\n", json::to_json(&answers, options.tree)));
    }
    let mut text = String::new();
    text::write(&mut text, &answers, options)?;
    Ok(text)
}

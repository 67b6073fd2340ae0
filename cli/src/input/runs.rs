//! Which processes belong to one run.

use super::{events, files::files};
use crate::event::Header;
use anyhow::{Result, ensure};
use std::{
    collections::{BTreeMap, HashMap},
    ops::ControlFlow,
    path::{Path, PathBuf},
};

/// The files of each run. A file is one run, and so is each folder in a folder. The files beside
/// those are grouped by their headers.
pub fn runs_in(path: &Path) -> Result<Vec<Vec<PathBuf>>> {
    if !path.is_dir() {
        return Ok(vec![vec![path.to_owned()]]);
    }
    let (mut folders, mut loose) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
    for file in files(path)? {
        let mut header = None;
        let holds_any = events::read(&file, |event, _| {
            header = event.header()?;
            Ok(ControlFlow::Break(()))
        })?;
        match file.ancestors().find(|folder| folder.parent() == Some(path)) {
            _ if !holds_any => {}
            Some(folder) if folder != file => {
                folders.entry(folder.to_owned()).or_default().push(file);
            }
            _ => loose.push((file, header)),
        }
    }
    ensure!(folders.len() + loose.len() != 0, "the traces in {} are empty", path.display());
    let runs = runs(&loose.iter().map(|(_, header)| header.as_ref()).collect::<Vec<_>>());
    let files = |run: Vec<usize>| run.into_iter().map(|index| loose[index].0.clone()).collect();
    Ok(runs.into_iter().map(files).chain(folders.into_values()).collect())
}

/// Groups processes by their places in `headers`, the earliest first. One with no header is a run
/// of its own.
pub fn runs(headers: &[Option<&Header>]) -> Vec<Vec<usize>> {
    let mut order: Vec<_> = (0..headers.len()).collect();
    order.sort_by_key(|index| headers[*index].map(|header| header.origin_ns));
    let (mut runs, mut by_id) = (Vec::<Vec<usize>>::new(), HashMap::new());
    for index in order {
        let id = headers[index].and_then(|header| header.run.as_ref());
        let by_rank = || {
            let header = headers[index].filter(|header| header.rank.is_some())?;
            runs.iter().rposition(|run| {
                is_further_rank(header, run.iter().filter_map(|other| headers[*other]))
            })
        };
        let run = id.and_then(|id| by_id.get(id).copied()).or_else(by_rank).unwrap_or(runs.len());
        by_id.extend(id.map(|id| (id, run)));
        runs.resize(runs.len().max(run + 1), Vec::new());
        runs[run].push(index);
    }
    runs
}

/// Ranks may have an id each, and each host a launcher. A rank that comes again starts a new run.
fn is_further_rank<'a>(header: &Header, run: impl Iterator<Item = &'a Header>) -> bool {
    let ranks: Vec<_> = run.filter(|other| other.rank.is_some()).collect();
    let is_new_host = !ranks.is_empty() && ranks.iter().all(|other| other.host != header.host);
    ranks.iter().all(|other| other.rank != header.rank)
        && (is_new_host || ranks.iter().any(|other| other.launcher == header.launcher))
}

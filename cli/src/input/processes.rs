//! Reads files as the processes in them, each of them once.

use super::{events, files::files, runs::runs, shape::Shape};
use crate::event::{Event, Header};
use anyhow::{Result, ensure};
use gpu_range_core::{notice_once, sys::terminal::notice};
use std::{
    collections::{BTreeMap, HashMap},
    ops::ControlFlow,
    path::{Path, PathBuf},
};

pub struct Process {
    pub id: u64,
    /// Version 1 has none.
    pub header: Option<Header>,
    pub file: PathBuf,
    /// The file that it had been read from already. Its events are not visited.
    pub copy_of: Option<PathBuf>,
    has_timed_event: bool,
    shape: Shape,
}

/// What is the same in every copy of a process.
#[derive(PartialEq, Eq, Hash)]
enum Identity {
    Header {
        id: u64,
        origin: u64,
    },
    /// `merge` changes ids and origins, but neither threads nor wall clocks.
    FirstEvent {
        thread: u64,
        wall_clock: u64,
        length: u64,
    },
}

#[derive(Default)]
struct Processes {
    list: Vec<Process>,
    /// With its host, and the file that it was first seen in.
    seen: HashMap<(Identity, Option<String>), PathBuf>,
}

/// Calls `visit` with each event of these files and folders, its JSON, and its process's place in
/// the result. Those places come in rising order at first. Unlike ids, they do not repeat.
pub fn read(
    paths: &[impl AsRef<Path>],
    mut visit: impl FnMut(&Event, &str, usize) -> Result<()>,
) -> Result<Vec<Process>> {
    let (mut processes, mut has_read_any) = (Processes::default(), false);
    let files = paths.iter().map(|path| files(path.as_ref())).collect::<Result<Vec<_>>>()?;
    for file in files.iter().flatten() {
        let (first, mut places) = (processes.list.len(), BTreeMap::new());
        has_read_any |= events::read(file, |event, json| {
            let header = if event.ph == 'M' { event.header()? } else { None };
            let place = match places.get(&event.pid) {
                Some(place) if header.is_none() => *place,
                _ => {
                    places.insert(event.pid, processes.list.len());
                    processes.add(event.pid, header, file)
                }
            };
            if processes.admits(place, event)? {
                visit(event, json, place)?;
            }
            Ok(ControlFlow::Continue(()))
        })?;
        let copy = |process: &Process| Some((process.id, process.copy_of.clone()?));
        let copies: Vec<_> = processes.list[first..].iter().filter_map(copy).collect();
        if let [(id, original), more @ ..] = &copies[..] {
            let (file, original) = (file.display(), original.display());
            let more = if more.is_empty() { "" } else { ", as are others" };
            notice(format_args!(
                "process {id} of {file} was read from {original} already, and is counted once{more}"
            ));
        }
    }
    ensure!(has_read_any, "there is no trace to read");
    processes.name_runs();
    Ok(processes.list)
}

impl Processes {
    fn add(&mut self, id: u64, header: Option<Header>, file: &Path) -> usize {
        let (place, identity) = (
            self.list.len(),
            header.as_ref().map(|header| Identity::Header { id, origin: header.origin_ns }),
        );
        let (file, shape) = (file.to_owned(), Shape::default());
        self.list.push(Process { id, header, file, copy_of: None, has_timed_event: false, shape });
        identity.into_iter().for_each(|identity| self.identify(place, identity));
        place
    }

    #[cold]
    fn identify(&mut self, place: usize, identity: Identity) {
        let process = &mut self.list[place];
        let key = (identity, process.header.as_ref().map(|header| header.host.clone()));
        process.copy_of = process.copy_of.take().or(self.seen.get(&key).cloned());
        self.seen.entry(key).or_insert_with(|| process.file.clone());
    }

    #[inline]
    fn admits(&mut self, place: usize, event: &Event) -> Result<bool> {
        let process = &mut self.list[place];
        if process.header.is_none() {
            process.shape.check(event)?;
        }
        if !process.has_timed_event && event.ph != 'M' {
            process.has_timed_event = true;
            let origin = process.header.as_ref().map_or(0, |header| header.origin_ns);
            let (wall_clock, length) = (origin.saturating_add(event.ts.0), event.dur.0);
            self.identify(place, Identity::FirstEvent { thread: event.tid, wall_clock, length });
        }
        Ok(self.list[place].copy_of.is_none())
    }

    fn name_runs(&self) {
        let mut counted: Vec<_> = self.list.iter().filter(|p| p.copy_of.is_none()).collect();
        counted.dedup_by(|a, b| a.header.is_none() && b.header.is_none() && a.file == b.file);
        let runs = runs(&counted.iter().map(|process| process.header.as_ref()).collect::<Vec<_>>());
        if let [first, .., last] = &runs[..] {
            let [first, last] = [first, last].map(|run| counted[run[0]]);
            let doubt = if first.header.is_none() { "may be" } else { "are" };
            let (count, first, last) = (runs.len(), first.file.display(), last.file.display());
            notice_once!(
                "the traces {doubt} of {count} runs, which are taken together: \
                the first is in {first}, and the last in {last}"
            );
        }
    }
}

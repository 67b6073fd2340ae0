//! `gpu-range merge`.

use crate::{
    event::{Event, Name},
    input::{self, Process},
};
use anyhow::{Context, Result, ensure};
use flate2::{Compression, write::GzEncoder};
use gpu_range_core::sys::terminal::notice;
use gpu_range_trace::format;
use serde_json::{
    Value, json,
    value::{RawValue, to_raw_value},
};
use std::{
    borrow::Cow,
    collections::{BTreeMap, HashSet},
    fs::{self, File},
    io::{self, BufRead, BufReader, BufWriter, Seek, Write},
    path::{Path, PathBuf},
};

/// Where the ids start for processes whose own is taken: above any that Linux gives.
const FIRST_SPARE_ID: u64 = 1 << 22;
const BUFFER: usize = 1 << 18;

#[derive(clap::Args)]
pub struct Options {
    /// Files, folders, or - for standard input
    #[arg(required = true, value_name = "TRACE")]
    traces: Vec<PathBuf>,
    /// The trace to write, compressed if its name ends in .gz, or - for standard output
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
}

pub fn run(Options { traces, output }: &Options) -> Result<()> {
    let cannot_write = || format!("cannot write {}", output.display());
    let target = fs::canonicalize(output).unwrap_or_else(|_| Path::new(".").join(output));
    let is_input =
        traces.iter().any(|path| fs::canonicalize(path).is_ok_and(|path| path == target));
    ensure!(!is_input, "{} is one of the traces: name another output", output.display());
    if output == Path::new("-") {
        return Merged::read(traces, &std::env::temp_dir())?.write(io::stdout().lock());
    }
    let write = |merged: Merged, file: &File| {
        if output.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz")) {
            let mut encoder = GzEncoder::new(file, Compression::default());
            merged.write(&mut encoder)?;
            Ok(encoder.try_finish()?)
        } else {
            merged.write(file)
        }
    };
    // A device or a pipe must not be replaced.
    if target.exists() && !target.is_file() {
        let file = File::create(output).with_context(cannot_write)?;
        let merged = Merged::read(traces, &std::env::temp_dir())?;
        return write(merged, &file).with_context(cannot_write);
    }
    let folder = target.parent().unwrap_or(&target);
    let draft = tempfile::Builder::new().make_in(folder, |path| File::create_new(path));
    let draft = draft.with_context(cannot_write)?;
    write(Merged::read(traces, folder)?, draft.as_file()).with_context(cannot_write)?;
    draft.persist(&target).map(drop).with_context(cannot_write)
}

type Members<'a> = BTreeMap<Cow<'a, str>, Cow<'a, RawValue>>;

fn set(members: &mut Members, name: &'static str, value: impl serde::Serialize) -> Result<()> {
    members.insert(name.into(), Cow::Owned(to_raw_value(&value)?));
    Ok(())
}

struct Merged {
    /// A line for each event, after its process's place. A pipe can be read only once, and no
    /// event can be written until the earliest origin is known.
    events: File,
    processes: Vec<Process>,
    /// Each process's id in the result.
    ids: Vec<u64>,
    origin: u64,
    shows_hosts: bool,
}

impl Merged {
    fn read(traces: &[PathBuf], scratch: &Path) -> Result<Self> {
        let no_room = || format!("cannot keep a temporary file in {}", scratch.display());
        let events = tempfile::tempfile_in(scratch).with_context(no_room)?;
        let mut events = BufWriter::with_capacity(BUFFER, events);
        let processes = input::read(traces, |_, json, place| {
            write!(events, "{place} ")
                .and_then(|()| json.lines().try_for_each(|l| events.write_all(l.trim().as_bytes())))
                .and_then(|()| writeln!(events))
                .with_context(no_room)
        })?;
        for Process { file, .. } in processes.iter().filter(|process| process.header.is_none()) {
            notice(format_args!(
                "{} has version 1, which holds no clock: it starts with the earliest trace",
                file.display()
            ));
        }
        let headers = || processes.iter().filter_map(|process| process.header.as_ref());
        Ok(Self {
            events: events.into_inner().with_context(no_room)?,
            ids: distinct_ids(&processes),
            origin: headers().map(|header| header.origin_ns).min().unwrap_or(0),
            shows_hosts: headers().map(|header| &header.host).collect::<HashSet<_>>().len() > 1,
            processes,
        })
    }

    fn write(mut self, out: impl Write) -> Result<()> {
        let (mut out, mut separator) = (BufWriter::with_capacity(BUFFER, out), "\n");
        self.events.rewind()?;
        out.write_all(b"[")?;
        for line in BufReader::with_capacity(BUFFER, &self.events).lines() {
            let line = line?;
            let (place, json) = line.split_once(' ').unwrap_or_default();
            let place: usize = place.parse()?;
            if self.processes[place].copy_of.is_none() {
                out.write_all(std::mem::replace(&mut separator, ",\n").as_bytes())?;
                serde_json::to_writer(&mut out, &self.rewrite(json, place)?)?;
            }
        }
        out.write_all(b"\n]\n")?;
        Ok(out.flush()?)
    }

    fn rewrite<'a>(&self, json: &'a str, place: usize) -> Result<Members<'a>> {
        let event: Event = serde_json::from_str(json)?;
        let members: BTreeMap<Cow<str>, &RawValue> = serde_json::from_str(json)?;
        let mut members = members.into_iter().map(|(key, raw)| (key, Cow::Borrowed(raw))).collect();
        set(&mut members, "pid", self.ids[place])?;
        let Some(header) = &self.processes[place].header else {
            return upgrade(&event, &mut members).map(|()| members);
        };
        if event.header()?.is_some() {
            let mut header: Value = event.args()?;
            header["origin_ns"] = json!(self.origin.to_string());
            set(&mut members, "args", header)?;
        } else if event.ph != 'M' || format::TIMED_METADATA.contains(&&*event.name) {
            let time = event.ts.0.saturating_add(header.origin_ns - self.origin);
            let time = RawValue::from_string(format!("{}.{:03}", time / 1000, time % 1000))?;
            members.insert("ts".into(), Cow::Owned(time));
        } else if event.name == "process_name" && self.shows_hosts {
            let Name { name } = event.args()?;
            set(&mut members, "args", json!({ "name": format!("{name} on {}", header.host) }))?;
        }
        // Unlike those of ranges, the ids of arrows are not their process's own.
        if let ('s' | 'f', Some(arrow)) = (event.ph, members.get("id")) {
            let arrow: u64 = serde_json::from_str(arrow.get())?;
            let arrow = arrow.wrapping_mul(self.ids.len() as u64).wrapping_add(place as u64);
            set(&mut members, "id", arrow)?;
        }
        Ok(members)
    }
}

/// Ids repeat across hosts, across `exec`, and for each copy of gpu-range in a process.
fn distinct_ids(processes: &[Process]) -> Vec<u64> {
    let mut taken = HashSet::new();
    let free_id = |&Process { id, .. }: &Process| {
        let spare = FIRST_SPARE_ID + taken.len() as u64..;
        [id].into_iter().chain(spare).find(|id| taken.insert(*id)).unwrap_or(id)
    };
    processes.iter().map(free_id).collect()
}

/// Writes an event of version 1 so that Perfetto shows its text, numbers and tracks right.
fn upgrade(event: &Event, members: &mut Members) -> Result<()> {
    for name in ["name", "cat", "args"] {
        let Some(raw) = members.get(name) else { continue };
        let mut value: Value = serde_json::from_str(raw.get())?;
        for argument in value.as_object_mut().into_iter().flat_map(|args| args.values_mut()) {
            if let Some(large) = argument.as_u64().filter(|_| !argument.is_i64()) {
                *argument =
                    if event.ph == 'C' { json!(large as f64) } else { json!(large.to_string()) };
            }
        }
        set(members, name, value)?;
    }
    match event.cat.split(',').next() {
        Some(domain) if event.ph == 'C' && !domain.is_empty() => set(members, "id", domain),
        _ => Ok(()),
    }
}

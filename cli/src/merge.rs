//! `gpu-range merge`.

use crate::{
    event::{Event, Header, Name},
    lines,
};
use anyhow::{Context, Result, ensure};
use gpu_range_core::sys::terminal::notice;
use serde_json::{
    Value, json,
    value::{RawValue, to_raw_value},
};
use std::{
    borrow::Cow,
    collections::{BTreeMap, HashMap, HashSet},
    fs::{self, File},
    io::{BufWriter, Write},
    ops::ControlFlow,
    path::{Path, PathBuf},
};

/// Where the ids start for processes whose own is taken: above any that Linux gives.
const FIRST_SPARE_ID: u64 = 1 << 22;

#[derive(clap::Args)]
pub struct Options {
    #[arg(required = true, value_name = "TRACE")]
    traces: Vec<PathBuf>,
    /// The trace to write
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
}

struct Input<'a> {
    path: &'a Path,
    /// Its wall clock at zero, and its host. Version 1 has neither.
    origin: Option<(u64, String)>,
}

impl<'a> Input<'a> {
    fn open(path: &'a Path) -> Result<Self> {
        let mut origin = None;
        lines::read(path, |line| {
            match serde_json::from_str::<Event>(line)?.header()? {
                Some(Header { origin_ns, host }) => origin = Some((origin_ns.parse()?, host)),
                None => notice(format_args!(
                    "{} has version 1, which holds no clock: it starts with the earliest trace",
                    path.display()
                )),
            }
            Ok(ControlFlow::Break(()))
        })?;
        Ok(Self { path, origin })
    }
}

type Members<'a> = BTreeMap<Cow<'a, str>, Cow<'a, RawValue>>;

fn set(members: &mut Members, name: &'static str, value: impl serde::Serialize) -> Result<()> {
    members.insert(name.into(), Cow::Owned(to_raw_value(&value)?));
    Ok(())
}

struct Merged {
    out: BufWriter<File>,
    separator: &'static str,
    /// The earliest origin.
    origin: u64,
    shows_hosts: bool,
    inputs: u64,
    taken_ids: HashSet<u64>,
}

pub fn run(Options { traces, output }: &Options) -> Result<()> {
    let is_output = |path| fs::canonicalize(output).is_ok_and(|output| output == path);
    let is_input = traces.iter().filter_map(|path| fs::canonicalize(path).ok()).any(is_output);
    ensure!(!is_input, "{} is one of the traces: name another output", output.display());
    let mut inputs = traces.iter().map(|path| Input::open(path)).collect::<Result<Vec<_>>>()?;
    // The result starts with a header, so that it can be merged in turn.
    inputs.sort_by_key(|input| input.origin.as_ref().map_or(u64::MAX, |(origin, _)| *origin));
    let origins = || inputs.iter().filter_map(|input| input.origin.as_ref());
    let cannot_write = || format!("cannot write {}", output.display());
    let mut merged = Merged {
        out: BufWriter::with_capacity(1 << 18, File::create(output).with_context(cannot_write)?),
        separator: "\n",
        origin: origins().next().map_or(0, |(origin, _)| *origin),
        shows_hosts: origins().map(|(_, host)| host).collect::<HashSet<_>>().len() > 1,
        inputs: inputs.len() as u64,
        taken_ids: HashSet::new(),
    };
    merged.out.write_all(b"[")?;
    for (index, input) in (0..).zip(&inputs) {
        let mut ids = HashMap::new();
        lines::read(input.path, |line| {
            let members = merged.rewrite(line, input, index, &mut ids)?;
            merged.write(&members).with_context(cannot_write).map(ControlFlow::Continue)
        })?;
    }
    merged.out.write_all(b"\n]\n").and_then(|()| merged.out.flush()).with_context(cannot_write)
}

impl Merged {
    fn write(&mut self, members: &Members) -> std::io::Result<()> {
        self.out.write_all(std::mem::replace(&mut self.separator, ",\n").as_bytes())?;
        Ok(serde_json::to_writer(&mut self.out, members)?)
    }

    /// Ids repeat across hosts, across `exec`, and for each copy of gpu-range in a process.
    fn free_id(&mut self, own: u64) -> u64 {
        let spare = FIRST_SPARE_ID + self.taken_ids.len() as u64..;
        [own].into_iter().chain(spare).find(|id| self.taken_ids.insert(*id)).unwrap_or(own)
    }

    fn rewrite<'a>(
        &mut self,
        line: &'a str,
        input: &Input,
        index: u64,
        ids: &mut HashMap<u64, u64>,
    ) -> Result<Members<'a>> {
        let event: Event = serde_json::from_str(line)?;
        let members: BTreeMap<Cow<str>, &RawValue> = serde_json::from_str(line)?;
        let mut members = members.into_iter().map(|(key, raw)| (key, Cow::Borrowed(raw))).collect();
        let id = *ids.entry(event.pid).or_insert_with(|| self.free_id(event.pid));
        set(&mut members, "pid", id)?;
        let Some((origin, host)) = &input.origin else {
            return upgrade(&event, &mut members).map(|()| members);
        };
        if event.header()?.is_some() {
            let mut header: Value = event.args()?;
            header["origin_ns"] = json!(self.origin.to_string());
            set(&mut members, "args", header)?;
        } else if event.ph != 'M' {
            let time = event.ts.0.saturating_add(origin - self.origin);
            let time = RawValue::from_string(format!("{}.{:03}", time / 1000, time % 1000))?;
            members.insert("ts".into(), Cow::Owned(time));
        } else if event.name == "process_name" && self.shows_hosts {
            let Name { name } = event.args()?;
            set(&mut members, "args", json!({ "name": format!("{name} on {host}") }))?;
        }
        // Unlike those of ranges, the ids of arrows are not their process's own.
        if let ('s' | 'f', Some(arrow)) = (event.ph, members.get("id")) {
            let arrow: u64 = serde_json::from_str(arrow.get())?;
            set(&mut members, "id", arrow.wrapping_mul(self.inputs).wrapping_add(index))?;
        }
        Ok(members)
    }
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

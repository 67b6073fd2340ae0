//! Streams a trace: a JSON array with one event on a line, which may stop anywhere.

use crate::progress::Progress;
use anyhow::{Context, Result, anyhow, bail};
use gpu_range_core::sys::terminal::notice;
use std::{
    fs::File,
    io::{BufRead, BufReader, Read},
    ops::ControlFlow,
    path::Path,
};

/// More than the largest event, and the spaces that follow the last one of a running trace.
const LINE_LIMIT: u64 = 16 << 20;
const NO_TRACE: &str = "this is not a trace of gpu-range's";

/// Calls `visit` with each event's JSON. Its errors get the file's name and line. A last line that
/// is cut short is named on stderr, and is no error.
pub fn read(path: &Path, visit: impl FnMut(&str) -> Result<ControlFlow<()>>) -> Result<()> {
    let file = File::open(path).with_context(|| format!("cannot read {}", path.display()))?;
    let length = file.metadata().map_or(0, |file| file.len());
    let (source, mut number) = (Progress::new(file, path, length), 0);
    let is_cut = scan(BufReader::with_capacity(1 << 18, source), &mut number, visit);
    let place = format!("{}:{number}", path.display());
    if is_cut.context(place.clone())? {
        notice(format_args!("{place}: the trace is cut in this line, and is read up to it"));
    }
    Ok(())
}

/// Says whether line `number` was cut.
fn scan(
    mut source: impl BufRead,
    number: &mut u64,
    mut visit: impl FnMut(&str) -> Result<ControlFlow<()>>,
) -> Result<bool> {
    let (mut line, mut has_begun, mut events) = (Vec::new(), false, 0_u64);
    loop {
        *number += 1;
        if !next_line(&mut source, &mut line)? {
            return if has_begun { Ok(false) } else { Err(anyhow!("{NO_TRACE}: it is empty")) };
        }
        let mut event = line.trim_ascii();
        if !has_begun && !event.is_empty() {
            let rest = event.strip_prefix(b"[");
            event = rest.ok_or_else(|| anyhow!("{NO_TRACE}: it does not start with `[`"))?;
            has_begun = true;
        }
        let event = event.strip_suffix(b",").or(event.strip_suffix(b"]")).unwrap_or(event);
        if event.is_empty() {
            continue;
        }
        events += 1;
        let error = match str::from_utf8(event).map_err(Into::into).and_then(&mut visit) {
            Ok(ControlFlow::Continue(())) => continue,
            Ok(ControlFlow::Break(())) => return Ok(false),
            Err(error) => error,
        };
        // A store that a kill interrupts may leave any part of its line.
        let is_cut = match (error.downcast_ref::<serde_json::Error>(), error.downcast_ref()) {
            (Some(json), _) => json.is_eof() || events > 1,
            (_, Some(text @ std::str::Utf8Error { .. })) => {
                text.error_len().is_none() || events > 1
            }
            _ => return Err(error),
        };
        if is_cut && is_at_end(source, line)? {
            return Ok(true);
        }
        // The parser saw this line alone, so its own count of lines would mislead.
        let why = error.to_string().replace(" at line 1 column", " at column");
        bail!("{NO_TRACE}, with one event on a line: {why}");
    }
}

fn next_line(source: &mut impl BufRead, line: &mut Vec<u8>) -> Result<bool> {
    line.clear();
    if source.take(LINE_LIMIT).read_until(b'\n', line)? as u64 == LINE_LIMIT {
        bail!("{NO_TRACE}: this line is longer than {} MiB", LINE_LIMIT >> 20);
    }
    Ok(!line.is_empty())
}

fn is_at_end(mut source: impl BufRead, mut line: Vec<u8>) -> Result<bool> {
    while next_line(&mut source, &mut line)? {
        if !matches!(line.trim_ascii(), b"" | b"]") {
            return Ok(false);
        }
    }
    Ok(true)
}

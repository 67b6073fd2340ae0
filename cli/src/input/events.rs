//! Streams the events of one file, however its JSON is laid out and wherever it stops.

use super::text::Text;
use crate::event::Event;
use anyhow::{Context, Result, anyhow, bail, ensure};
use gpu_range_core::sys::terminal::notice;
use serde::Deserialize;
use serde_json::{Deserializer, Value};
use std::{ops::ControlFlow, path::Path};

/// More than the largest event, and the spaces that follow the last one of a running trace.
const VALUE_LIMIT: usize = 16 << 20;
pub const NO_TRACE: &str = "this is not a trace of gpu-range's";

/// Calls `visit` with each event and its JSON. Its errors get the file's name and line. A file that
/// is empty, or cut in its last line, is named on stderr. Says whether the file held anything.
pub fn read(
    path: &Path,
    visit: impl FnMut(&Event, &str) -> Result<ControlFlow<()>>,
) -> Result<bool> {
    let name = path.display();
    let text = Text::open(path).with_context(|| format!("cannot read {name}"))?;
    let mut reader = Reader { text, visit, first_line: None };
    let ending = reader.file();
    let place = format!("{name}:{}", reader.text.line());
    match ending.context(place.clone())? {
        Ending::Empty => {
            notice(format_args!("{name} is empty, and is passed over"));
            return Ok(false);
        }
        Ending::Cut => {
            notice(format_args!("{place}: the trace is cut in this line, and is read up to it"));
        }
        Ending::Whole | Ending::Stopped => {}
    }
    Ok(true)
}

#[derive(PartialEq)]
enum Ending {
    Empty,
    Whole,
    Cut,
    Stopped,
}

struct Reader<F> {
    text: Text,
    visit: F,
    /// The line of the first event.
    first_line: Option<usize>,
}

/// The value that `text` starts with, and its length.
#[inline]
fn parse<'a, T: Deserialize<'a>>(text: &'a str) -> serde_json::Result<(T, usize)> {
    let mut values = Deserializer::from_str(text).into_iter();
    let value = values.next().unwrap_or_else(|| serde_json::from_str(""))?;
    Ok((value, values.byte_offset()))
}

/// The parser saw one value alone, so its own count of lines would mislead.
fn cause(error: &serde_json::Error) -> String {
    let place = format!(" at line {} column {}", error.line(), error.column());
    error.to_string().replace(&place, "")
}

impl<F: FnMut(&Event, &str) -> Result<ControlFlow<()>>> Reader<F> {
    fn file(&mut self) -> Result<Ending> {
        let ending = match self.text.skip(b"")? {
            None => return Ok(Ending::Empty),
            Some(b'{') if parse::<Event>(self.text.rest()).is_err() => self.object()?,
            // Several lists may follow each other, as from `cat`, or from processes on one pipe.
            Some(b'[' | b'{') => self.events(b",[]")?,
            Some(_) => bail!("{NO_TRACE}: it does not start with `[` or `{{`"),
        };
        Ok(if self.text.is_cut && ending == Ending::Whole { Ending::Cut } else { ending })
    }

    /// Reads the form that has the list in its member `traceEvents`.
    fn object(&mut self) -> Result<Ending> {
        let mut has_events = false;
        while self.text.skip(b"{,}")?.is_some() {
            let name = self.value()?;
            self.text.skip(b":")?;
            if name == "traceEvents" {
                has_events = true;
                match self.events(b",[")? {
                    Ending::Whole => _ = self.text.skip(b"]")?,
                    ending => return Ok(ending),
                }
            } else {
                self.value()?;
            }
        }
        ensure!(has_events, "{NO_TRACE}: it is an object with no `traceEvents`");
        Ok(Ending::Whole)
    }

    fn value(&mut self) -> Result<Value> {
        loop {
            match parse(self.text.rest()) {
                // A number may go on in the next piece.
                Ok((value, length)) if length < self.text.rest().len() || self.text.has_ended => {
                    self.text.advance(length);
                    return Ok(value);
                }
                Err(error) if !self.may_read_more() => bail!("{NO_TRACE}: {}", cause(&error)),
                _ => _ = self.text.read_more()?,
            }
        }
    }

    fn may_read_more(&self) -> bool {
        !self.text.has_ended && self.text.rest().len() < VALUE_LIMIT
    }

    /// Reads up to the end, or to a `]` that is not among the marks `between` events.
    #[inline]
    fn events(&mut self, between: &[u8]) -> Result<Ending> {
        while !matches!(self.text.skip(between)?, None | Some(b']')) {
            let rest = self.text.rest();
            match parse(rest) {
                Ok((ref event, length)) => {
                    if (self.visit)(event, &rest[..length])?.is_break() {
                        return Ok(Ending::Stopped);
                    }
                    self.first_line.get_or_insert_with(|| self.text.line());
                    self.text.advance(length);
                }
                Err(_) if self.may_read_more() => _ = self.text.read_more()?,
                Err(error) => return self.judge(&error),
            }
        }
        Ok(Ending::Whole)
    }

    /// Tells a trace that a kill has cut from one that is wrong.
    #[cold]
    fn judge(&self, error: &serde_json::Error) -> Result<Ending> {
        // A store that is interrupted may leave any part of its line, and the bracket after it.
        let mut later_lines = self.text.rest().lines().skip(1);
        let is_torn = self.first_line.is_some_and(|first| first < self.text.line())
            && later_lines.all(|line| matches!(line.trim(), "" | "]"));
        let is_unfinished = error.is_eof() || self.text.rest().len() == error.column();
        match (self.text.has_ended, error.is_eof()) {
            (true, _) if is_torn || is_unfinished && !error.is_data() => Ok(Ending::Cut),
            (false, true) => Err(anyhow!("{NO_TRACE}: an event is over {} MiB", VALUE_LIMIT >> 20)),
            _ => Err(anyhow!("{NO_TRACE}: {}", cause(error))),
        }
    }
}

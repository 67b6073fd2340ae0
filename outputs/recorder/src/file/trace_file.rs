//! Takes a trace's text. Each write to a file ends in the closing bracket, and the next starts on it.

use super::{
    descriptor::{Descriptor, write_at},
    destination::{Claim, Destination},
    gzip,
};
use gpu_range_core::sys::terminal::notice;
use std::{
    fs::{self, File},
    io::{self, Seek, Write},
    mem,
    path::PathBuf,
};

const CLOSING: &[u8] = b"\n]\n";
const LARGE_BYTES: u64 = 1_000_000_000;
/// Past this, the writer's thread has fallen behind, and whoever adds more text compresses it.
const MOST_PENDING: usize = 16 << 20;

pub(crate) struct TraceFile {
    pub(crate) destination: Destination,
    pub(crate) path: PathBuf,
    descriptor: Descriptor,
    pub(crate) is_stream: bool,
    is_new: bool,
    is_gzip: bool,
    is_large: bool,
    /// A file's first and last bytes.
    opening: Vec<u8>,
    closing: Vec<u8>,
    /// Where the events end.
    end: u64,
    /// Text that waits to be compressed, or a stream's opening: a pipe may make the caller wait.
    pending: Vec<u8>,
    /// How much of that is in the file meanwhile, uncompressed, and where it starts.
    stored: Option<(usize, u64)>,
}

impl TraceFile {
    /// Takes a file, which `begin` then empties.
    pub(crate) fn claim(destination: &Destination) -> io::Result<Box<Self>> {
        let failed = |error| destination.cannot_write(&destination.path(), &error);
        let (path, claim) = destination.claim().map_err(failed)?;
        let is_stream = matches!(claim, Claim::Stream(_));
        let is_new = matches!(claim, Claim::Created(_));
        let (Claim::Created(file) | Claim::Replaced(file) | Claim::Stream(file)) = claim;
        Ok(Box::new(Self {
            destination: destination.clone(),
            descriptor: Descriptor::new(file, &path),
            is_stream,
            is_new,
            is_gzip: gzip::is_named(&path),
            is_large: false,
            opening: Vec::new(),
            closing: Vec::new(),
            end: 0,
            pending: Vec::new(),
            stored: None,
            path,
        }))
    }

    /// Starts the trace, or starts it again. `opening` ends with an event.
    pub(crate) fn begin(&mut self, opening: Vec<u8>) -> io::Result<()> {
        if self.is_stream {
            self.pending = opening;
            return Ok(());
        }
        // Other processes read the header, so it is never compressed.
        let opening = self.uncompressed(&opening);
        (self.closing, self.end) = (self.uncompressed(CLOSING), 0);
        self.write(&mut opening.clone(), true)?;
        self.opening = opening;
        Ok(())
    }

    fn uncompressed(&self, text: &[u8]) -> Vec<u8> {
        if self.is_gzip { gzip::stored(text) } else { text.into() }
    }

    /// Adds events, each of which starts with a comma and a new line, and may change `events`.
    pub(crate) fn append(&mut self, events: &mut Vec<u8>) -> io::Result<()> {
        if !self.is_gzip && self.pending.is_empty() {
            return self.write(events, false);
        }
        self.pending.append(events);
        if self.is_gzip && self.pending.len() < MOST_PENDING { Ok(()) } else { self.flush() }
    }

    /// Puts what is pending in the file at once, for a thread of the program's. It stays
    /// uncompressed until the next `flush`.
    pub(crate) fn store(&mut self) -> io::Result<()> {
        let (length, start) = self.stored.unwrap_or((0, self.end));
        if self.pending.len() == length {
            return Ok(());
        }
        self.write(&mut self.uncompressed(&self.pending[length..]), false)?;
        if self.is_stream {
            self.pending.clear();
        } else {
            self.stored = Some((self.pending.len(), start));
        }
        Ok(())
    }

    /// Compresses what is pending, and writes it.
    pub(crate) fn flush(&mut self) -> io::Result<()> {
        if self.pending.is_empty() {
            return self.check();
        }
        let text = &mut self.pending;
        let mut bytes = if self.is_gzip { gzip::compressed(text)? } else { mem::take(text) };
        self.pending.clear();
        let stored = self.stored.take().inspect(|(_, start)| self.end = *start);
        self.write(&mut bytes, stored.is_some())
    }

    /// Takes the file and its lock again if the program has closed them.
    fn check(&mut self) -> io::Result<()> {
        let result = self.descriptor.with(&self.opening, |_| Ok(()));
        result.map_err(|error| self.destination.cannot_write(&self.path, &error))
    }

    /// Writes after the events. With `truncates`, the file may be longer than it will be.
    fn write(&mut self, bytes: &mut Vec<u8>, truncates: bool) -> io::Result<()> {
        let (start, closing) = (self.end, &self.closing);
        self.end += bytes.len() as u64;
        let result = self.descriptor.with(&self.opening, |file| {
            if self.is_stream {
                return write_to_stream(file, bytes);
            }
            bytes.extend_from_slice(closing);
            if let Err(error) = write_at(file, start, bytes) {
                // On a full disk, what was there before still fits.
                _ = file.set_len(start).and_then(|()| write_at(file, start, closing));
                return Err(error);
            }
            if truncates { file.set_len(start + bytes.len() as u64) } else { Ok(()) }
        });
        if self.end > LARGE_BYTES && !mem::replace(&mut self.is_large, true) {
            notice(format_args!(
                "the trace in {} has passed 1 GB; GPU_RANGE_WINDOW records a part of the run, and \
                 GPU_RANGE_FILTER a part of the ranges",
                self.destination.shown(&self.path).display()
            ));
        }
        result.map_err(|error| self.destination.cannot_write(&self.path, &error))
    }

    /// Gives the path to show.
    pub(crate) fn finish(mut self) -> io::Result<PathBuf> {
        if self.is_stream {
            self.pending.extend_from_slice(CLOSING);
        }
        self.flush()?;
        if !self.is_stream {
            self.descriptor.unlock();
        }
        Ok(self.destination.shown(&self.descriptor.path().unwrap_or(self.path)))
    }

    /// Whether the file is still there, and still this trace's.
    pub(crate) fn is_intact(&mut self) -> bool {
        self.check().is_ok() && self.descriptor.path().is_some()
    }

    /// Gives up a file in which nothing was recorded, and removes it unless it replaced one.
    pub(crate) fn abandon(mut self) {
        if self.is_new && self.is_intact() {
            _ = self.descriptor.path().map(fs::remove_file);
        }
        self.descriptor.unlock();
    }
}

/// Other processes may write to it too, and a pipe keeps only short writes in one piece.
fn write_to_stream(mut stream: &File, mut bytes: &[u8]) -> io::Result<()> {
    const PIPE_BUF: usize = 4096;
    let is_pipe = stream.stream_position().is_err();
    while is_pipe && bytes.len() > PIPE_BUF {
        let last_event = bytes[1..PIPE_BUF].windows(2).rposition(|pair| pair == b",\n");
        let (whole_events, rest) = bytes.split_at(last_event.map_or(PIPE_BUF, |index| index + 1));
        stream.write_all(whole_events)?;
        bytes = rest;
    }
    stream.write_all(bytes)
}

//! Takes a trace's events, whatever kind of file it has.

use super::{
    claim::{Claim, Destination},
    descriptor::Descriptor,
    valid::{CLOSING, ValidFile},
};
use gpu_range_core::sys::terminal::notice;
use std::{
    io::{self, Write},
    mem,
    path::PathBuf,
};

const LARGE_BYTES: u64 = 1_000_000_000;

pub(crate) struct TraceFile {
    destination: Destination,
    pub(crate) path: PathBuf,
    target: Target,
    length: u64,
}

enum Target {
    File {
        file: ValidFile,
        _lock: Option<Descriptor>,
    },
    /// With the opening, until that is written: a pipe may make the caller wait.
    Stream(Descriptor, Vec<u8>),
}

impl TraceFile {
    /// With `is_mapped`, an `append` to a file seldom takes a system call.
    pub(crate) fn create(
        destination: &Destination,
        opening: Vec<u8>,
        has_parent: bool,
        is_mapped: bool,
    ) -> io::Result<Self> {
        let (path, claim) = destination.claim(has_parent)?;
        let target = match claim {
            Claim::Stream(stream) => Target::Stream(stream, opening),
            Claim::File(file, _lock) => {
                let file = ValidFile::new(file, &opening, is_mapped);
                let file = file.map_err(|error| destination.cannot_write(&path, &error))?;
                Target::File { file, _lock }
            }
        };
        Ok(Self { destination: destination.clone(), path, target, length: 0 })
    }

    pub(crate) fn is_file(&self) -> bool {
        matches!(self.target, Target::File { .. })
    }

    #[inline]
    pub(crate) fn append(&mut self, events: &[u8]) -> io::Result<()> {
        let before = self.length;
        self.length += events.len() as u64;
        if before <= LARGE_BYTES && LARGE_BYTES < self.length {
            notice(format_args!(
                "the trace in {} has passed 1 GB; GPU_RANGE_WINDOW records a part of the run, and \
                 GPU_RANGE_FILTER a part of the ranges",
                self.destination.shown(&self.path).display()
            ));
        }
        let written = match &mut self.target {
            Target::File { file, .. } => file.append(events),
            Target::Stream(stream, opening) => stream.with(|mut stream| {
                stream.write_all(&mem::take(opening)).and_then(|()| stream.write_all(events))
            }),
        };
        written.map_err(|error| self.destination.cannot_write(&self.path, &error))
    }

    /// Gives the path to show.
    pub(crate) fn finish(mut self) -> io::Result<PathBuf> {
        if !self.is_file() {
            self.append(CLOSING)?;
        }
        if let Target::File { file, _lock } = self.target {
            file.finish().map_err(|error| self.destination.cannot_write(&self.path, &error))?;
        }
        Ok(self.destination.shown(&self.path))
    }
}

//! Writes a trace from a thread of its own, so that no other waits for the disk.

use super::trace_file::TraceFile;
use gpu_range_core::{os_thread, sys::lock};
use std::{
    collections::VecDeque,
    io,
    path::PathBuf,
    sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

/// With this much text waiting, events are dropped.
const MOST_BYTES: usize = 8 << 20;
/// Text waits for this much more, or this long, since small pieces compress badly.
const WRITE_BYTES: usize = 1 << 20;
const WRITE_INTERVAL: Duration = Duration::from_millis(100);
/// How long the end of a recording waits for any one write.
const PATIENCE: Duration = Duration::from_secs(5);

#[derive(Default)]
struct Queue {
    pieces: VecDeque<Vec<u8>>,
    /// With those that are being written.
    bytes: usize,
    is_closed: bool,
    /// Set as the thread ends.
    outcome: Option<io::Result<PathBuf>>,
}

#[derive(Default)]
struct Shared {
    queue: Mutex<Queue>,
    changed: Condvar,
}

pub(crate) struct Spool {
    shared: Arc<Shared>,
    /// What its error would say if the disk never answered.
    stalled: io::Error,
}

impl Spool {
    pub(crate) fn start(file: Box<TraceFile>) -> io::Result<Self> {
        let stall = io::Error::new(io::ErrorKind::TimedOut, "the disk does not answer");
        let (shared, stalled) =
            (Arc::<Shared>::default(), file.destination.cannot_write(&file.path, &stall));
        let theirs = shared.clone();
        os_thread::spawn(c"gpu-range disk", move || {
            let outcome = theirs.write_all(file);
            lock(&theirs.queue).outcome = Some(outcome);
            theirs.changed.notify_all();
        })?;
        Ok(Self { shared, stalled })
    }

    /// Says whether there is room for more.
    pub(crate) fn add(&self, text: &[u8]) -> io::Result<bool> {
        let mut queue = lock(&self.shared.queue);
        queue.outcome.take().transpose()?;
        queue.pieces.extend((!text.is_empty()).then(|| text.into()));
        queue.bytes += text.len();
        if queue.bytes >= WRITE_BYTES {
            self.shared.changed.notify_all();
        }
        Ok(queue.bytes < MOST_BYTES)
    }

    /// Gives the path to show.
    pub(crate) fn finish(self) -> io::Result<PathBuf> {
        let mut queue = lock(&self.shared.queue);
        queue.is_closed = true;
        self.shared.changed.notify_all();
        loop {
            let before = queue.bytes;
            queue = self
                .shared
                .wait(queue, PATIENCE, |queue| queue.bytes == before && queue.outcome.is_none());
            match queue.outcome.take() {
                Some(outcome) => return outcome,
                None if queue.bytes == before => return Err(self.stalled),
                None => {}
            }
        }
    }
}

impl Shared {
    fn wait<'a>(
        &self,
        queue: MutexGuard<'a, Queue>,
        limit: Duration,
        goes_on: impl FnMut(&mut Queue) -> bool,
    ) -> MutexGuard<'a, Queue> {
        self.changed
            .wait_timeout_while(queue, limit, goes_on)
            .unwrap_or_else(PoisonError::into_inner)
            .0
    }

    fn write_all(&self, mut file: Box<TraceFile>) -> io::Result<PathBuf> {
        loop {
            let is_early = |queue: &mut Queue| queue.bytes < WRITE_BYTES && !queue.is_closed;
            let (mut queue, mut text) =
                (self.wait(lock(&self.queue), WRITE_INTERVAL, is_early), Vec::new());
            while text.len() < WRITE_BYTES
                && let Some(piece) = queue.pieces.pop_front()
            {
                text.extend(piece);
            }
            let (length, is_closed) = (text.len(), queue.is_closed);
            drop(queue);
            match length {
                0 if is_closed => return file.finish(),
                0 => {}
                _ => file.append(&mut text)?,
            }
            file.flush()?;
            lock(&self.queue).bytes -= length;
            self.changed.notify_all();
        }
    }
}

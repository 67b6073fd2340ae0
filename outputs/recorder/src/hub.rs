//! What the threads of one process share while it records. A forked child starts with a new one.
//!
//! A thread of the recorder's own does the writing, but nobody depends on it: a thread that needs
//! the trace brought up to date takes the lock and does that itself. Locks and condition variables
//! leave a thread's park token alone, and need no thread-local.

use crate::{
    file::TraceFile,
    record,
    ring::Ring,
    writer::{Arrival, Trace},
};
use gpu_range_core::{
    Plug, os_thread,
    sys::{Once, lock, terminal::notice},
    thread::is_busy,
};
use gpu_range_trace::Summary;
use std::{
    io,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{
        Arc, Condvar, Mutex, MutexGuard, PoisonError, RwLock,
        atomic::{
            AtomicBool, AtomicU64, AtomicUsize,
            Ordering::{Acquire, Relaxed, Release},
        },
        mpsc::Sender,
    },
    time::{Duration, Instant},
};

/// The longest that an event waits before it is in the file.
const FLUSH_INTERVAL: Duration = Duration::from_millis(100);
/// Ended threads may leave this many words of rings behind before the next one frees them.
const LEFT_WORDS: usize = 1 << 20;
/// How many of a recording's first records may go straight to the file.
const EARLY_RECORDS: usize = 256;

static HUB: Once<Hub> = Once::new();
/// Changes whenever threads must connect anew: at a start, an end and a fork.
static EPOCH: AtomicU64 = AtomicU64::new(0);

#[inline(always)]
pub(crate) fn epoch() -> u64 {
    EPOCH.load(Relaxed)
}

/// When a thread writes its own events, because `_exit` and `exec` run no handler.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum SelfFlush {
    Never,
    /// At first, whenever none of its ranges is open: a launcher or a wrapper soon calls `exec`.
    AtFirst,
    /// A forked child usually ends in `_exit`.
    Always,
}

/// What a thread needs to know of the running recording.
#[derive(Clone, Copy)]
pub(crate) struct Recording {
    pub(crate) epoch: u64,
    pub(crate) zero: Instant,
    pub(crate) self_flush: SelfFlush,
    plug: &'static Plug,
}

/// A recording that has failed, and its table up to then.
struct Stopped(io::Error, Summary);

type Held<'a> = MutexGuard<'a, Option<Result<Trace, Stopped>>>;

#[derive(Default)]
pub(crate) struct Hub {
    trace: Mutex<Option<Result<Trace, Stopped>>>,
    /// Whether the table goes on if the file fails.
    outlives_file: AtomicBool,
    /// New threads only read this, so they wait neither for each other nor for the disk.
    admission: RwLock<Option<(Recording, Sender<Arrival>)>>,
    asleep: Mutex<()>,
    wakeup: Condvar,
    is_wanted: AtomicBool,
    left_words: AtomicUsize,
    early_records: AtomicUsize,
}

fn unless_panicked<R>(work: impl FnOnce() -> R) -> io::Result<R> {
    catch_unwind(AssertUnwindSafe(work))
        .map_err(|_| io::Error::other("the trace's writer panicked"))
}

/// The parent's locks may be held by threads that the child lacks.
pub(crate) fn forked() {
    HUB.forget();
    EPOCH.fetch_add(1, Relaxed);
}

impl Hub {
    pub(crate) fn get() -> &'static Self {
        HUB.get().unwrap_or_else(|| HUB.try_set(Box::default()).0)
    }

    /// Starts feeding `trace`. `keep_time` is called often, and says how soon it wants to be again.
    pub(crate) fn open(
        &'static self,
        (trace, arrivals): (Trace, Sender<Arrival>),
        self_flush: SelfFlush,
        plug: &'static Plug,
        keep_time: impl Fn() -> Option<Duration> + Send + 'static,
    ) -> io::Result<()> {
        let (epoch, zero) = (EPOCH.fetch_add(1, Relaxed) + 1, trace.zero());
        self.outlives_file.store(trace.picks_calls(), Relaxed);
        *lock(&self.trace) = Some(Ok(trace));
        self.early_records.store(0, Relaxed);
        *self.admission() = Some((Recording { epoch, zero, self_flush, plug }, arrivals));
        let started = os_thread::spawn(c"gpu-range trace", move || {
            while self::epoch() == epoch {
                self.rest(keep_time().map_or(FLUSH_INTERVAL, |soon| soon.min(FLUSH_INTERVAL)));
                if self::epoch() == epoch {
                    keep_time();
                    self.write_all();
                    self.work(lock(&self.trace), |trace| trace.with_file(TraceFile::flush));
                }
            }
        });
        started.inspect_err(|_| _ = self.close())
    }

    fn admission(&self) -> std::sync::RwLockWriteGuard<'_, Option<(Recording, Sender<Arrival>)>> {
        self.admission.write().unwrap_or_else(PoisonError::into_inner)
    }

    fn rest(&self, time: Duration) {
        let asleep = lock(&self.asleep);
        if !self.is_wanted.load(Acquire) {
            drop(self.wakeup.wait_timeout(asleep, time));
        }
        self.is_wanted.store(false, Relaxed);
    }

    /// Asks the recorder's thread for a pass.
    pub(crate) fn wake(&self) {
        if !self.is_wanted.swap(true, Release) {
            drop(lock(&self.asleep));
            self.wakeup.notify_all();
        }
    }

    /// Takes the calling thread's first ring, and gives it a number, if a recording is running.
    pub(crate) fn admit(&self, ring: Arc<Ring>) -> Option<(Recording, u64)> {
        // A forked child counts on, so that its parent's paths mean nothing to it.
        static ADMITTED: AtomicU64 = AtomicU64::new(0);
        let (admission, number) =
            (self.admission.read().ok()?, ADMITTED.fetch_add(1, Relaxed) % record::RING_NUMBERS);
        let (recording, arrivals) = admission.as_ref()?;
        arrivals.send(Arrival { number, thread: os_thread::id(), ring }).ok()?;
        Some((*recording, number))
    }

    /// A thread has ended, and left a ring of this size.
    pub(crate) fn release(&self, words: usize) {
        match self.left_words.fetch_add(words, Relaxed) {
            left if left > LEFT_WORDS => self.write_all(),
            left if left > LEFT_WORDS / 4 => self.wake(),
            _ => {}
        }
    }

    /// Counts a record, and says whether it is among the first.
    pub(crate) fn is_early(&self) -> bool {
        self.early_records.fetch_add(1, Relaxed) < EARLY_RECORDS
    }

    pub(crate) fn write_all(&self) {
        self.write_all_if(|| true);
    }

    /// Asks `is_needed` once any pass that is under way has ended.
    pub(crate) fn write_all_if(&self, is_needed: impl FnOnce() -> bool) {
        self.work(lock(&self.trace), |trace| {
            if is_needed() {
                self.left_words.store(0, Relaxed);
                trace.write_all();
            }
        });
    }

    /// Writes the events of the thread with this number. Unless it `waits`, only if nobody is writing.
    pub(crate) fn write_one(&self, number: u64, waits: bool) {
        let held = if waits { Some(lock(&self.trace)) } else { self.trace.try_lock().ok() };
        let Some(held) = held else { return };
        self.work(held, |trace| {
            trace.write_one(number);
            trace.with_file(TraceFile::store);
        });
    }

    /// Writes GPU work, after the events of the threads that launched it.
    #[cfg(feature = "work")]
    pub(crate) fn write_work(&self, batch: &gpu_range_device::cupti::Batch) {
        self.work(lock(&self.trace), |trace| trace.write_work(batch));
        // In a compressed trace, they are not in the file yet.
        self.wake();
    }

    /// Whether a recording is running, and has not failed.
    pub(crate) fn is_open(&self) -> bool {
        self.admission.read().is_ok_and(|admission| admission.is_some())
    }

    /// Has the table go on if the file fails.
    pub(crate) fn outlive_file(&self) {
        self.outlives_file.store(true, Relaxed);
    }

    /// The table, with every record that has been published.
    pub(crate) fn snapshot(&self) -> Summary {
        let mut summary = None;
        self.work(lock(&self.trace), |trace| {
            trace.write_all();
            summary = Some(trace.summary());
        });
        summary.unwrap_or_else(|| match &*lock(&self.trace) {
            Some(Err(Stopped(_, summary))) => summary.clone(),
            _ => Summary::default(),
        })
    }

    /// After a failure, threads run on.
    #[inline]
    fn work(&self, mut held: Held, work: impl FnOnce(&mut Trace)) {
        let Some(Ok(trace)) = &mut *held else { return };
        let had_failed = trace.failure().is_some();
        let outcome = unless_panicked(|| work(trace));
        if outcome.is_err() || !had_failed && trace.failure().is_some() {
            self.fail(held, outcome.err());
        }
    }

    #[cold]
    fn fail(&self, mut held: Held, panic: Option<io::Error>) {
        let Some(Ok(trace)) = &mut *held else { return };
        let Stopped(error, summary) = match (panic, trace.failure()) {
            (Some(panic), _) => Stopped(panic, Summary::default()),
            (_, Some(error)) if self.outlives_file.load(Relaxed) => {
                return notice(format_args!("{error}; the trace ends here, and the table goes on"));
            }
            (_, Some(error)) => {
                Stopped(io::Error::new(error.kind(), error.to_string()), trace.summary())
            }
            (None, None) => return,
        };
        notice(format_args!("{error}; recording has stopped"));
        self.stop_admitting();
        *held = Some(Err(Stopped(error, summary)));
    }

    fn stop_admitting(&self) {
        self.admission()
            .take()
            .into_iter()
            .for_each(|(recording, _)| recording.plug.set_attached(false));
        EPOCH.fetch_add(1, Relaxed);
        self.wake();
    }

    /// Ends the recording, and writes what is left. Gives the table unless that had stopped, and
    /// whether the file is whole.
    pub(crate) fn close(&self) -> (Option<Summary>, io::Result<()>) {
        let Some(trace) = lock(&self.trace).take() else { return (None, Ok(())) };
        self.stop_admitting();
        let (has_failed, (summary, path)) = match trace {
            Ok(trace) => {
                let has_failed = trace.failure().is_some();
                let ending = unless_panicked(|| trace.finish());
                (
                    has_failed,
                    ending.map_or_else(
                        |panic| (None, Err(panic)),
                        |(table, path)| (Some(table), path),
                    ),
                )
            }
            Err(Stopped(error, _)) => (true, (None, Err(error))),
        };
        path.as_ref()
            .err()
            .filter(|_| !has_failed)
            .inspect(|error| notice(format_args!("{error}")));
        let with_path = |mut summary: Summary| {
            summary.path = path.as_ref().cloned().unwrap_or_default();
            summary
        };
        (summary.map(with_path), path.map(drop))
    }

    /// Whether `close` would wait for the calling thread itself, because that was interrupted in
    /// the recorder, as by a signal handler that exits.
    pub(crate) fn is_stuck(&self) -> bool {
        let is_held = |_| {
            std::thread::sleep(Duration::from_millis(1));
            self.trace.try_lock().is_err() || self.admission.try_write().is_err()
        };
        is_busy() && (0..1000).all(is_held)
    }
}

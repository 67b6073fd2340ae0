//! The one running recording: its start, its writer thread, and its end.

use crate::{Summary, clock::Clock, file, ring::Ring, ring_writer::RingWriter, trace::Trace};
use gpu_range_core::{
    Attachment,
    sys::{
        ColdLock,
        terminal::{self, notice},
    },
    text::keep,
    thread::unrecorded,
};
use gpu_range_support::os_thread;
use std::{
    ffi::{OsStr, c_int},
    fs::File,
    io, mem,
    path::PathBuf,
    sync::{
        Arc, OnceLock,
        atomic::{
            AtomicBool, AtomicU64,
            Ordering::{Acquire, Relaxed, Release},
        },
        mpsc::{self, Receiver, SyncSender},
    },
    thread::{self, JoinHandle},
    time::Duration,
};

/// The longest that an event waits before it is in the file.
const FLUSH_INTERVAL: Duration = Duration::from_millis(100);
/// New threads wait for the writer once this many rings are queued, which bounds memory.
const NEW_RINGS: usize = 16;

static SESSION: ColdLock<Option<Session>> = ColdLock::new();
/// Changes whenever threads must connect anew: at a start, a finish and a fork.
static EPOCH: AtomicU64 = AtomicU64::new(0);
static BEFORE_FINISHING: OnceLock<fn()> = OnceLock::new();

unsafe extern "C" {
    safe fn atexit(callback: extern "C" fn()) -> c_int;
}

struct Session {
    pattern: PathBuf,
    path: PathBuf,
    /// Whether `GPU_RANGE_TRACE` started it, so that the summary is printed.
    is_until_exit: bool,
    process: u32,
    is_forked: bool,
    clock: Clock,
    new_rings: SyncSender<Arc<Ring>>,
    is_finishing: Arc<AtomicBool>,
    writer: JoinHandle<io::Result<Summary>>,
    _claim: Option<File>,
}

#[inline(always)]
pub(crate) fn epoch() -> u64 {
    EPOCH.load(Relaxed)
}

impl Session {
    fn start(pattern: PathBuf, is_until_exit: bool) -> io::Result<Self> {
        let file::TraceFile { file, path, claim } = file::create(&pattern)?;
        let (clock, is_finishing) = (Clock::start(), Arc::new(AtomicBool::new(false)));
        let (new_rings, arrivals) = mpsc::sync_channel(NEW_RINGS);
        let (trace, finishing) = (Trace::new(file, path.clone(), clock), is_finishing.clone());
        let writer = thread::Builder::new()
            .name("gpu-range trace".into())
            .spawn(move || unrecorded(|| write(trace, &arrivals, &finishing)))?;
        let process = std::process::id();
        Ok(Self {
            pattern,
            path,
            is_until_exit,
            process,
            is_forked: false,
            clock,
            new_rings,
            is_finishing,
            writer,
            _claim: claim,
        })
    }

    /// Takes the session out, unless it is the parent's: that one's thread did not survive the fork.
    fn take_own(slot: &mut Option<Self>) -> Option<Self> {
        let session = slot.take()?;
        if session.process == std::process::id() {
            return Some(session);
        }
        mem::forget(session);
        None
    }
}

fn write(
    mut trace: Trace,
    arrivals: &Receiver<Arc<Ring>>,
    is_finishing: &AtomicBool,
) -> io::Result<Summary> {
    loop {
        let is_last_pass = is_finishing.load(Acquire);
        arrivals.try_iter().take(NEW_RINGS).for_each(|ring| trace.add_thread(ring));
        trace.read_rings();
        if is_last_pass {
            return trace.finish();
        }
        thread::park_timeout(FLUSH_INTERVAL);
    }
}

pub(crate) fn start(pattern: PathBuf, is_until_exit: bool) -> io::Result<()> {
    let started = SESSION.with(|slot| {
        *slot = Session::take_own(slot);
        if let Some(session) = slot {
            let message = format!("a recording is running already, to {}", session.path.display());
            return Err(io::Error::new(io::ErrorKind::AlreadyExists, message));
        }
        *slot = Some(Session::start(pattern, is_until_exit)?);
        install_hooks();
        EPOCH.fetch_add(1, Relaxed);
        crate::PLUG.set_attached(true);
        Ok(())
    });
    started.unwrap_or_else(|| Err(io::ErrorKind::Unsupported.into()))
}

pub(crate) fn start_until_exit(pattern: &OsStr) -> Attachment {
    let started = start(pattern.into(), true).inspect_err(|error| notice(format_args!("{error}")));
    started.map(|()| "").map_err(|error| keep(format_args!("{error}")).as_str())
}

pub(crate) fn forked() {
    EPOCH.fetch_add(1, Relaxed);
}

/// Gives the calling thread a ring. In a forked child, it first starts the child's own trace.
pub(crate) fn connect() -> Option<RingWriter> {
    let (new_rings, is_forked, epoch, clock, writer) = SESSION.with(|slot| {
        if let Some(parent) = slot.take_if(|session| session.process != std::process::id()) {
            let parent = mem::ManuallyDrop::new(parent);
            let own = Session::start(parent.pattern.clone(), parent.is_until_exit)
                .map(|own| Session { is_forked: true, ..own });
            *slot = own.map_err(|error| notice(format_args!("{error}"))).ok();
        }
        crate::PLUG.set_attached(slot.is_some());
        let session = slot.as_ref()?;
        Some((
            session.new_rings.clone(),
            session.is_forked,
            epoch(),
            session.clock,
            session.writer.thread().clone(),
        ))
    })??;
    let ring = Arc::new(Ring::new(os_thread::id(), is_forked)?);
    writer.unpark();
    new_rings.send(ring.clone()).ok()?;
    Some(RingWriter::new(ring, epoch, clock, writer))
}

pub(crate) fn finish() -> io::Result<Summary> {
    run_hook();
    let session = SESSION.with(|slot| {
        crate::PLUG.set_attached(false);
        Session::take_own(slot)
    });
    let Some(session) = session.flatten() else { return Ok(Summary::default()) };
    session.is_finishing.store(true, Release);
    session.writer.thread().unpark();
    let summary =
        session.writer.join().unwrap_or_else(|_| Err(io::Error::other("the writer panicked")));
    EPOCH.fetch_add(1, Relaxed);
    if let Ok(summary) = &summary
        && session.is_until_exit
    {
        terminal::print(&format!("{summary}\n"));
    }
    summary
}

/// Has `hook` hand over what it still holds before any recording ends.
pub fn before_finishing(hook: fn()) {
    extern "C" fn at_exit() {
        run_hook();
    }
    _ = BEFORE_FINISHING.set(hook);
    // Handlers run last to first, so this one runs while the GPU's driver is still up.
    atexit(at_exit);
}

fn run_hook() {
    BEFORE_FINISHING.get().into_iter().for_each(|hook| hook());
}

fn install_hooks() {
    extern "C" fn at_exit() {
        _ = finish();
    }
    static ARE_INSTALLED: AtomicBool = AtomicBool::new(false);
    if ARE_INSTALLED.swap(true, Relaxed) {
        return;
    }
    // This runs after every `atexit` handler, so what those annotate is recorded too.
    #[cfg(target_os = "linux")]
    #[used]
    #[unsafe(link_section = ".fini_array")]
    static AT_EXIT: extern "C" fn() = at_exit;
    #[cfg(not(target_os = "linux"))]
    atexit(at_exit);
    // An abort runs no exit handler.
    if cfg!(panic = "abort") && !thread::panicking() {
        let report = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            report(panic);
            at_exit();
        }));
    }
}

/// The file that is being written, or why none is.
pub fn status() -> Result<String, String> {
    let path = SESSION.with(|slot| Some(slot.as_ref()?.path.display().to_string()));
    path.flatten()
        .ok_or_else(|| "no recording is running; GPU_RANGE_TRACE=file.json starts one".into())
}

//! The one running recording: its start, its copy in a forked child, and its end.

use crate::{
    file::{Destination, TraceFile},
    hub::{self, Hub, SelfFlush},
    process::Stat,
    run::Run,
    window::{self, Window},
    writer::{self, Trace},
};
use gpu_range_core::{
    Plug,
    sys::{
        ColdLock, atexit,
        terminal::{self, notice},
    },
    thread::unrecorded,
};
use gpu_range_trace::Summary;
use std::{
    io,
    path::PathBuf,
    process,
    sync::{
        OnceLock,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
    time::{Instant, UNIX_EPOCH},
};

/// With its heading and notes, the table at exit fits a terminal of 24 lines.
const ROWS_AT_EXIT: usize = 20;

static SESSION: ColdLock<Option<Session>> = ColdLock::new();
/// The file that was taken as the program was loaded, until a recording starts.
static RESERVED: ColdLock<Option<Box<TraceFile>>> = ColdLock::new();
static HAS_RESERVED: AtomicBool = AtomicBool::new(false);
/// Whether the session may be a parent's.
static HAS_FORKED: AtomicBool = AtomicBool::new(false);
static BEFORE_FINISHING: OnceLock<fn()> = OnceLock::new();

struct Session {
    destination: Destination,
    path: PathBuf,
    /// With the moment that its span counts from, which forked children keep.
    window: (Window, Instant),
    process: u32,
    plug: &'static Plug,
}

impl Session {
    fn start(to: Destination, parent: Option<&Self>, plug: &'static Plug) -> io::Result<Self> {
        let file = claim(&to)?;
        let path = file.path.clone();
        let is_forked =
            parent.is_some() || to.is_from_variable && Stat::own().is_some_and(|own| own.is_forked);
        let self_flush = match (is_forked, to.is_from_variable && !file.is_stream) {
            (true, _) => SelfFlush::Always,
            (false, true) => SelfFlush::AtFirst,
            (false, false) => SelfFlush::Never,
        };
        let (window, start) =
            parent.map_or_else(|| (Window::from_environment(), Instant::now()), |p| p.window);
        window.follow(plug, start);
        Hub::get().open(Trace::create(file)?, self_flush, plug, move || window.keep_time(start))?;
        plug.set_attached(true);
        // A capture window may have changed while the plug could not hear of it.
        window::settle();
        Ok(Self { destination: to, path, window: (window, start), process: process::id(), plug })
    }

    fn is_own(&self) -> bool {
        self.process == process::id()
    }

    fn shown_path(&self) -> String {
        self.destination.shown(&self.path).display().to_string()
    }
}

/// Empties the named file and holds it. Then a run that records nothing leaves no older trace to
/// pass for its own, and whatever starts meanwhile finds the name taken.
#[cfg_attr(not(target_os = "linux"), allow(dead_code))]
pub(crate) fn reserve(run: &Run) {
    let destination = Destination::of_run(run);
    let claim = || {
        // The program may yet make the folder. If it does not, its first annotation says so.
        let mut file = TraceFile::claim(&destination).ok()?;
        let now = UNIX_EPOCH.elapsed().unwrap_or_default();
        file.begin(writer::header(&destination, now)).ok().map(|()| file)
    };
    if destination.is_replaceable() && !HAS_RESERVED.swap(true, SeqCst) {
        RESERVED.with(|slot| *slot = claim());
    }
}

/// A forked child has a copy of its parent's.
fn take_reserved() -> Option<Box<TraceFile>> {
    RESERVED.with(|slot| slot.take().filter(|file| file.destination.is_first_process()))?
}

fn claim(destination: &Destination) -> io::Result<Box<TraceFile>> {
    if let Some(mut file) = take_reserved() {
        if file.destination == *destination && file.is_intact() {
            return Ok(file);
        }
        file.abandon();
    }
    TraceFile::claim(destination)
}

pub(crate) fn start(destination: Destination, plug: &'static Plug) -> io::Result<()> {
    let start = |slot: &mut Option<Session>| {
        if let Some(session) = slot.as_ref().filter(|session| session.is_own()) {
            let message = format!("a recording is running already, to {}", session.shown_path());
            return Err(io::Error::new(io::ErrorKind::AlreadyExists, message));
        }
        *slot = Some(Session::start(destination, None, plug)?);
        finish_at_exit();
        Ok(())
    };
    unrecorded(|| SESSION.with(start)).unwrap_or_else(|| Err(io::ErrorKind::Unsupported.into()))
}

pub(crate) fn forked() {
    hub::forked();
    window::forked();
    HAS_FORKED.store(true, SeqCst);
}

/// In a forked child, starts the child's own trace. Says whether its first event belongs in it.
pub(crate) fn follow_fork() -> bool {
    if !HAS_FORKED.load(SeqCst) {
        return true;
    }
    SESSION.with(|slot| {
        if let Some(parent) = slot.take_if(|session| !session.is_own()) {
            let own = Session::start(parent.destination.clone(), Some(&parent), parent.plug);
            *slot = own.map_err(|error| notice(format_args!("{error}"))).ok();
            parent.plug.set_attached(slot.is_some());
        }
        HAS_FORKED.store(false, SeqCst);
    });
    window::is_open()
}

pub(crate) fn finish() -> io::Result<Summary> {
    run_hook();
    #[cfg(feature = "work")]
    gpu_range_device::cupti::finish();
    if Hub::get().is_stuck() {
        return Ok(Summary::default());
    }
    let finish = |slot: &mut Option<Session>| {
        let session = slot.take().filter(Session::is_own)?;
        let summary = Hub::get().close();
        if !window::has_opened() {
            notice(format_args!("GPU_RANGE_WINDOW never opened, so the trace is empty"));
        }
        if let (Ok(summary), true) = (&summary, session.destination.is_from_variable) {
            terminal::print(&format!("{summary:.ROWS_AT_EXIT$}\n"));
        }
        Some(summary)
    };
    unrecorded(|| SESSION.with(finish)).flatten().unwrap_or_else(|| Ok(Summary::default()))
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

fn finish_at_exit() {
    static IS_WANTED: AtomicBool = AtomicBool::new(false);
    extern "C" fn at_exit() {
        if IS_WANTED.load(SeqCst) {
            _ = finish();
        } else if HAS_RESERVED.load(SeqCst) {
            unrecorded(|| take_reserved().map(|file| file.abandon()));
        }
    }
    if IS_WANTED.swap(true, SeqCst) {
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
    if cfg!(panic = "abort") && !std::thread::panicking() {
        let report = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            report(panic);
            at_exit();
        }));
    }
}

/// The file that is being written, or why none is.
pub fn status() -> Result<String, String> {
    let path = unrecorded(|| SESSION.with(|slot| slot.as_ref().map(Session::shown_path)));
    path.flatten()
        .ok_or_else(|| "no recording is running; GPU_RANGE_TRACE=file.json starts one".into())
}

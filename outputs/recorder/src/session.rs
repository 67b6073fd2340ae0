//! The one running recording: its start, its copy in a forked child, and its end.

use crate::{
    file::{Destination, TraceFile},
    hub::{self, Hub, SelfFlush},
    process::Stat,
    run::Run,
    sampling,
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

/// So that the table at exit is about one screen.
const ROWS_AT_EXIT: usize = 20;

static SESSION: ColdLock<Option<Session>> = ColdLock::new();
/// The file that was taken as the program was loaded, until a recording starts.
static RESERVED: ColdLock<Option<Box<TraceFile>>> = ColdLock::new();
static HAS_RESERVED: AtomicBool = AtomicBool::new(false);
/// Whether the session may be a parent's.
static HAS_FORKED: AtomicBool = AtomicBool::new(false);
static STREAM_TIMES: OnceLock<fn(bool)> = OnceLock::new();

struct Session {
    /// What was asked for and the file that it became, unless the recording is in memory.
    file: Option<(Destination, PathBuf)>,
    /// With the moment that its span counts from, which forked children keep.
    window: (Window, Instant),
    process: u32,
    plug: &'static Plug,
}

impl Session {
    fn start(
        to: Option<Destination>,
        parent: Option<&Self>,
        plug: &'static Plug,
    ) -> io::Result<Self> {
        let (window, start) =
            parent.map_or_else(|| (Window::from_environment(), Instant::now()), |p| p.window);
        let file = to.as_ref().map(claim).transpose()?;
        let self_flush = file
            .as_ref()
            .filter(|_| !window.picks_calls())
            .map_or(SelfFlush::Never, |file| self_flush(file, parent.is_some()));
        let named = to.zip(file.as_ref().map(|file| file.path.clone()));
        if parent.is_none() {
            sampling::follow(window);
        }
        window.follow(plug, start);
        Hub::get().open(Trace::create(file, window)?, self_flush, plug, move || {
            window.keep_time(start)
        })?;
        plug.set_attached(true);
        // A capture window may have changed while the plug could not hear of it.
        window::settle();
        Ok(Self { file: named, window: (window, start), process: process::id(), plug })
    }

    fn is_own(&self) -> bool {
        self.process == process::id()
    }

    fn is_from_variable(&self) -> bool {
        self.file.as_ref().is_some_and(|(destination, _)| destination.is_from_variable)
    }

    fn place(&self) -> String {
        let shown = |(to, path): &(Destination, PathBuf)| to.shown(path).display().to_string();
        self.file.as_ref().map_or_else(|| "memory".into(), shown)
    }
}

fn self_flush(file: &TraceFile, has_parent: bool) -> SelfFlush {
    let is_from_variable = file.destination.is_from_variable;
    if has_parent || is_from_variable && Stat::own().is_some_and(|own| own.is_forked) {
        SelfFlush::Always
    } else if is_from_variable && !file.is_stream {
        SelfFlush::AtFirst
    } else {
        SelfFlush::Never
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

pub(crate) fn start(destination: Option<Destination>, plug: &'static Plug) -> io::Result<()> {
    let start = |slot: &mut Option<Session>| {
        if let Some(session) = slot.as_ref().filter(|session| session.is_own()) {
            let message = format!("a recording is running already, to {}", session.place());
            return Err(io::Error::new(io::ErrorKind::AlreadyExists, message));
        }
        *slot = Some(Session::start(destination, None, plug)?);
        finish_at_exit();
        Ok(())
    };
    unrecorded(|| SESSION.with(start)).unwrap_or_else(|| Err(io::ErrorKind::Unsupported.into()))
}

/// Says whether `GPU_RANGE_TRACE`'s recording is running. Its table then outlives its file.
pub(crate) fn share() -> bool {
    let is_running =
        |slot: &mut Option<Session>| slot.as_ref().is_some_and(Session::is_from_variable);
    let is_shared = unrecorded(|| (follow_fork(), SESSION.with(is_running)).1) == Some(true)
        && Hub::get().is_open();
    if is_shared {
        Hub::get().outlive_file();
    }
    is_shared
}

pub(crate) fn snapshot() -> Summary {
    unrecorded(|| {
        follow_fork();
        STREAM_TIMES.get().into_iter().for_each(|hook| hook(false));
        #[cfg(feature = "work")]
        gpu_range_device::cupti::collect();
        Hub::get().snapshot()
    })
}

pub(crate) fn forked() {
    hub::forked();
    window::forked();
    sampling::count_afresh();
    HAS_FORKED.store(true, SeqCst);
}

/// In a forked child, starts the child's own trace. Says whether its first event belongs in it.
pub(crate) fn follow_fork() -> bool {
    if !HAS_FORKED.load(SeqCst) {
        return true;
    }
    SESSION.with(|slot| {
        if let Some(parent) = slot.take_if(|session| !session.is_own()) {
            let own =
                Session::start(parent.file.clone().map(|(to, _)| to), Some(&parent), parent.plug);
            *slot = own.map_err(|error| notice(format_args!("{error}"))).ok();
            parent.plug.set_attached(slot.is_some());
        }
        HAS_FORKED.store(false, SeqCst);
    });
    window::is_open()
}

pub(crate) fn finish() -> io::Result<Summary> {
    STREAM_TIMES.get().into_iter().for_each(|hook| hook(true));
    #[cfg(feature = "work")]
    gpu_range_device::cupti::finish();
    if Hub::get().is_stuck() {
        return Ok(Summary::default());
    }
    let finish = |slot: &mut Option<Session>| {
        let session = slot.take().filter(Session::is_own)?;
        let (summary, outcome) = Hub::get().close();
        if !window::has_opened() {
            notice(format_args!("GPU_RANGE_WINDOW never opened, so the trace is empty"));
        }
        if let Some(summary) = summary.as_ref().filter(|_| session.is_from_variable()) {
            terminal::print(&format!("{summary:.ROWS_AT_EXIT$}\n"));
        }
        Some(outcome.map(|()| summary.unwrap_or_default()))
    };
    unrecorded(|| SESSION.with(finish)).flatten().unwrap_or_else(|| Ok(Summary::default()))
}

/// Has `hook` hand over the times of `stream` ranges, before a snapshot or the end of a recording.
/// Its argument says whether to wait for the GPU.
pub fn collect_with(hook: fn(bool)) {
    extern "C" fn at_exit() {
        STREAM_TIMES.get().into_iter().for_each(|hook| hook(true));
    }
    _ = STREAM_TIMES.set(hook);
    // Handlers run last to first, so this one runs while the GPU's driver is still up.
    atexit(at_exit);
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

/// Where the recording goes, or why there is none.
pub fn status() -> Result<String, String> {
    let path = unrecorded(|| SESSION.with(|slot| slot.as_ref().map(Session::place)));
    path.flatten()
        .ok_or_else(|| "no recording is running; GPU_RANGE_TRACE=file.json starts one".into())
}

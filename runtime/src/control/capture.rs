//! Capture windows: the part of a run that the profiler keeps.

use super::{gate, startup};
use crate::{
    device::{self, profiler::Collecting},
    forms::if_recorded::IfRecorded,
    outputs::{Output, each_output},
    sys::{keeping_errno, terminal::notice_once},
    thread,
};
use std::sync::{
    Arc, Mutex, PoisonError,
    atomic::{AtomicUsize, Ordering::Relaxed},
};

/// The number of open windows. It changes only under `CUDA`'s lock.
static WINDOWS: AtomicUsize = AtomicUsize::new(0);
static CUDA: Mutex<Option<Collecting>> = Mutex::new(None);

#[inline(always)]
pub(crate) fn is_open() -> bool {
    WINDOWS.load(Relaxed) != 0
}

/// Holds the profiler's capture window open until it is dropped.
///
/// It drives `nsys -c cudaProfilerApi`, `ncu --profile-from-start off`, and pause and resume in
/// ROCTx and ITT. Windows may nest, and overlap across threads: the tool hears only of the first
/// to open and the last to close.
///
/// ```
/// # fn step() {}
/// step(); // warm-up
/// let capture = gpu_range::Capture::start()?;
/// step();
/// drop(capture);
/// # Ok::<(), gpu_range::device::Error>(())
/// ```
#[derive(Debug)]
#[must_use = "the window closes when this is dropped"]
pub struct Capture {
    is_counted: bool,
    /// Lets the opening thread go on batching, since it will submit before the window closes.
    _ticket: Option<Arc<()>>,
}

impl Capture {
    /// Opens a window. With no CUDA driver or no GPU there is nothing to open, which is no error.
    ///
    /// # Errors
    /// If the CUDA driver refuses. The error names the call and the driver's code.
    pub fn start() -> Result<Self, device::Error> {
        if startup::settings().is_none() {
            return Ok(Self { is_counted: false, _ticket: None });
        }
        let (capture, outcome) = Self::open(true);
        outcome.map(|()| capture)
    }

    fn open(stays_on_thread: bool) -> (Self, Result<(), device::Error>) {
        keeping_errno(|| {
            let ticket = thread::with(|thread| {
                thread.outputs.nvtx.flush();
                stays_on_thread.then(|| thread.outputs.nvtx.window_ticket())
            });
            let mut cuda = CUDA.lock().unwrap_or_else(PoisonError::into_inner);
            let mut outcome = Ok(());
            if WINDOWS.fetch_add(1, Relaxed) == 0 {
                outcome = Collecting::start().map(|collecting| *cuda = collecting);
                tell_outputs(true);
            }
            (Self { is_counted: true, _ticket: ticket.flatten() }, outcome)
        })
    }
}

impl Drop for Capture {
    fn drop(&mut self) {
        if !self.is_counted {
            return;
        }
        keeping_errno(|| {
            thread::with(|thread| thread.outputs.nvtx.flush());
            let mut cuda = CUDA.lock().unwrap_or_else(PoisonError::into_inner);
            if WINDOWS.fetch_sub(1, Relaxed) == 1 {
                tell_outputs(false);
                *cuda = None;
            }
        });
    }
}

fn tell_outputs(is_open: bool) {
    let mut outputs = crate::outputs::Outputs::NEW;
    each_output!(outputs, gate::attached(), |output| output.set_collecting(is_open));
}

/// The window of the `capture` option. The filter does not apply to it.
pub struct Window(IfRecorded<Capture>);

impl Window {
    pub(crate) const CLOSED: Self = Self(IfRecorded::IDLE);

    /// Opens a window that this thread will close, if the gate is open.
    #[inline]
    pub fn open() -> Self {
        Self::open_for(true)
    }

    #[inline]
    pub(crate) fn open_for(stays_on_thread: bool) -> Self {
        #[cold]
        fn open(stays_on_thread: bool) -> Option<Box<Capture>> {
            if startup::settings().is_none() || !gate::is_open() {
                return None;
            }
            let (capture, outcome) = Capture::open(stays_on_thread);
            if let Err(error) = outcome {
                notice_once!("the capture window did not open: {error}");
            }
            Some(Box::new(capture))
        }
        Self(IfRecorded::new(if gate::is_open() { open(stays_on_thread) } else { None }))
    }

    #[inline]
    pub(crate) fn is_open(&self) -> bool {
        self.0.get().is_some()
    }
}

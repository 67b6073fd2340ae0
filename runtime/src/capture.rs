//! Capture windows: the part of a run that the profiler keeps.

use crate::{control, if_recorded::IfRecorded};
use gpu_range_core::{
    gate, notice_once,
    sys::{ColdLock, keeping_errno},
    window::KeepOpen,
};
use gpu_range_device::{
    Error,
    profiler::{self, Collecting},
};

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
pub struct Capture(Option<KeepOpen>);

impl Capture {
    /// Opens a window. With no CUDA driver or no GPU there is nothing to open, which is no error.
    ///
    /// # Errors
    /// If the CUDA driver refuses. The error names the call and the driver's code.
    #[inline]
    pub fn start() -> Result<Self, Error> {
        if !control::start() {
            return Ok(Self(None));
        }
        let (capture, outcome) = Self::open(true);
        outcome.map(|()| capture)
    }

    #[inline]
    fn open(stays_on_thread: bool) -> (Self, Result<(), Error>) {
        let mut outcome = Ok(());
        let switch = &mut |is_open| outcome = switch_cuda(is_open);
        (Self(Some(keeping_errno(|| KeepOpen::take(stays_on_thread, switch)))), outcome)
    }
}

impl Drop for Capture {
    #[inline]
    fn drop(&mut self) {
        if let Some(kept_open) = self.0.take() {
            keeping_errno(|| kept_open.release(&mut |is_open| _ = switch_cuda(is_open)));
        }
    }
}

#[inline]
fn switch_cuda(is_open: bool) -> Result<(), Error> {
    static COLLECTING: ColdLock<Option<Collecting>> = ColdLock::new();
    let new = if is_open { Collecting::start()? } else { None };
    drop(COLLECTING.with(|collecting| std::mem::replace(collecting, new)));
    Ok(())
}

/// The window of the `capture` option. The filter does not apply to it.
pub struct Window(IfRecorded<Capture>);

impl Window {
    pub(crate) const CLOSED: Self = Self(IfRecorded::IDLE);

    /// Opens a window that this thread will close, if any tool or output is attached.
    #[inline]
    pub fn open() -> Self {
        Self::open_for(true)
    }

    #[inline]
    pub(crate) fn open_for(stays_on_thread: bool) -> Self {
        #[cold]
        fn open(stays_on_thread: bool) -> Option<Capture> {
            let is_wanted =
                control::start() && (profiler::is_attached() || gate::may_have_output());
            if !is_wanted || !control::is_enabled() {
                return None;
            }
            let (capture, outcome) = Capture::open(stays_on_thread);
            if let Err(error) = outcome {
                notice_once!("the capture window did not open: {error}");
            }
            Some(capture)
        }
        let may_be_wanted =
            gate::may_have_output() || gate::COMPILED_IN && profiler::may_be_attached();
        Self(IfRecorded::new(if may_be_wanted { open(stays_on_thread) } else { None }))
    }

    #[inline]
    pub(crate) fn is_open(&self) -> bool {
        self.0.as_ref().is_some()
    }
}

//! HIP's runtime, where the program has loaded it.

use crate::error::Error;
use gpu_range_core::sys::{
    ColdLock, Once,
    library::{Library, loaded_path},
};
use std::{
    ffi::{CStr, c_char, c_int},
    sync::atomic::{AtomicBool, Ordering::SeqCst},
};

const NO_DEVICE: c_int = 100;
const INVALID_DEVICE: c_int = 101;
const STREAM_CAPTURE_IMPLICIT: c_int = 906;

pub(crate) struct Hip {
    synchronize: extern "C" fn() -> c_int,
    is_capturing: Option<unsafe extern "C" fn(usize, &mut c_int) -> c_int>,
    error_name: extern "C" fn(c_int) -> *const c_char,
}

pub(crate) fn lacks_gpu(error: &Error) -> bool {
    matches!(error.code, Some(NO_DEVICE | INVALID_DEVICE))
}

/// The search holds a lock of the loader's, which a fork meanwhile would leave locked for good.
fn search() -> Option<String> {
    static TURN: ColdLock<()> = ColdLock::new();
    static IS_UNDER_WAY: AtomicBool = AtomicBool::new(false);
    TURN.with(|()| {
        (!IS_UNDER_WAY.swap(true, SeqCst)).then(|| {
            let path = loaded_path("libamdhip64.so");
            IS_UNDER_WAY.store(false, SeqCst);
            path
        })?
    })?
}

impl Hip {
    pub(crate) fn loaded() -> Option<&'static Self> {
        static HIP: Once<Option<Hip>> = Once::new();
        HIP.get().or_else(|| Some(HIP.try_set(Box::new(Self::open(&search()?))).0))?.as_ref()
    }

    fn open(path: &str) -> Option<Self> {
        let library = Library::open(path).ok()?;
        // SAFETY: these are the documented signatures.
        Some(unsafe {
            Self {
                synchronize: library.function(c"hipDeviceSynchronize")?,
                is_capturing: library.function(c"hipStreamIsCapturing"),
                error_name: library.function(c"hipGetErrorName")?,
            }
        })
    }

    /// Whether a wait now would break a graph.
    pub(crate) fn is_capturing(&self, stream: usize) -> bool {
        let mut status = 0;
        // SAFETY: the handle is null, or one that the caller of `Stream::from_hip` vouched for.
        match self.is_capturing.map(|ask| unsafe { ask(stream, &mut status) }) {
            Some(0) => status != 0,
            code => code == Some(STREAM_CAPTURE_IMPLICIT),
        }
    }

    pub(crate) fn wait(&self) -> Result<(), Error> {
        let code = (self.synchronize)();
        if code == 0 {
            return Ok(());
        }
        // SAFETY: HIP gives a static C string for every code.
        let name = unsafe { CStr::from_ptr((self.error_name)(code)) }.to_string_lossy();
        Err(Error {
            message: format!("hipDeviceSynchronize failed: {name} ({code})"),
            code: Some(code),
        })
    }
}

//! Why a call to a GPU's driver failed.

use std::fmt;

/// A missing driver or GPU, or a driver's error. Its message names the call and the cause.
///
/// ```
/// if let Err(error) = gpu_range::device::timed(|| {}) {
///     println!("not timed: {error}");
/// }
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    pub(crate) message: String,
    pub(crate) code: Option<i32>,
}

impl Error {
    /// The `CUresult` or `hipError_t`, if a driver returned one.
    pub fn code(&self) -> Option<i32> {
        self.code
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

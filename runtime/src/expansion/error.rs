//! The error of a pop with no push.

use core::{error::Error, fmt};

/// The error of [`pop_range`](crate::pop_range).
///
/// ```
/// let error = gpu_range::pop_range().unwrap_err();
/// assert!(error.to_string().contains("push_range!"));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NoOpenRange(pub(crate) ());

impl fmt::Display for NoOpenRange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("this thread has no `push_range!` open")
    }
}

impl Error for NoOpenRange {}

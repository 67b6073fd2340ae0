//! What the runtime needs from the operating system and the processor.

pub(crate) mod clock;
pub(crate) mod env;
pub(crate) mod library;
pub(crate) mod list;
pub(crate) mod lock;
mod saved_errno;
pub(crate) mod terminal;
pub(crate) mod thread_id;

pub(crate) use saved_errno::{SavedErrno, keeping_errno};

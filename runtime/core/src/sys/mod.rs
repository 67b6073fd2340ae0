//! What core and its outputs need from the operating system. A site may be hit in an allocator, a
//! signal handler, a library's constructor or a forked child, where std's own means would deadlock.

pub mod env;
mod errno;
mod lock;
pub(crate) mod own_library;
pub mod terminal;
pub mod thread_id;

pub(crate) use errno::Errno;
pub use errno::keeping_errno;
pub use lock::{Held, Holder, Once};

unsafe extern "C" {
    /// Has `exit` call the handler, before those that were registered earlier.
    pub safe fn atexit(handler: extern "C" fn()) -> std::ffi::c_int;
}

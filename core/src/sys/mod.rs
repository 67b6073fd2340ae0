//! What core and its outputs need from the operating system. A site may be hit in a library's
//! constructor, a tool's callback or a forked child, where std's own means would deadlock.

pub mod clock;
mod cold_lock;
pub mod env;
mod errno;
pub(crate) mod inherited_env;
pub mod library;
mod mutex;
mod no_drop_local;
mod once;
pub(crate) mod own_library;
mod raw_lock;
pub mod terminal;
pub mod thread_id;

pub use cold_lock::ColdLock;
pub(crate) use errno::Errno;
pub use errno::keeping_errno;
pub use mutex::lock;
pub use no_drop_local::NoDropLocal;
pub use once::Once;
pub use raw_lock::{RawGuard, RawLock};

unsafe extern "C" {
    /// Has `exit` call the handler, before those that were registered earlier.
    pub safe fn atexit(handler: extern "C" fn()) -> std::ffi::c_int;
}

//! What the outputs of `gpu-range` share, and its core does not need.
#![warn(missing_docs)]

pub mod clock;
mod cold_lock;
pub mod file;
mod lasting;
pub mod library;
mod mutex;
pub mod names;
pub mod os_thread;
mod owned;
pub mod process;
mod table;
pub mod tool;
mod word;
pub mod work;

pub use cold_lock::ColdLock;
pub use lasting::Lasting;
pub use mutex::lock;
pub use owned::{OwnedHit, OwnedValue};
pub use table::Table;
pub use word::{AsWord, ValueType};

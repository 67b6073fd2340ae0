//! What the outputs of `gpu-range` share, and its core does not need.
#![warn(missing_docs)]

pub mod clock;
pub mod file;
mod lasting;
pub mod library;
pub mod os_thread;
pub mod process;
mod table;
pub mod work;

pub use lasting::Lasting;
pub use table::Table;

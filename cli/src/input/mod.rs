//! From the command's arguments to events.

mod events;
mod files;
mod processes;
mod progress;
mod runs;
mod shape;
mod text;

pub use files::files;
pub use processes::{Process, read};
pub use runs::runs_in;

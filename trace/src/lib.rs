//! What the recorder of `gpu-range` and the `gpu-range` command share: the names in a trace, the
//! [`Stack`] that shares out a thread's time, and the [`Table`] that sums it up by row and by path.
#![warn(missing_docs)]

mod busy;
mod duration;
mod findings;
pub mod format;
mod gpu_columns;
mod histogram;
mod key;
pub mod layout;
mod pauses;
mod replay;
mod row;
mod selection;
mod stack;
mod streams;
mod summary;
mod summary_text;
mod table;
mod times;
mod tree;
mod usage;
mod work;

pub use duration::parse_time;
pub use findings::Finding;
pub use histogram::Histogram;
pub use key::{Key, Kind};
pub use pauses::Pauses;
pub use replay::Replay;
pub use row::Row;
pub use selection::{Rule, Selection};
pub use stack::{Frame, Stack};
pub use summary::Summary;
pub use table::{NodeId, ROOT, RowId, Table};
pub use times::Times;
pub use tree::{Branch, Tree};
pub use usage::{Figure, GpuUsage};
pub use work::{Device, GpuWork, Gpus, Losses, Piece, WorkTally};

//! What the recorder of `gpu-range` and the `gpu-range` command share: the names in a trace, and
//! the [`Table`] that sums its ranges up by row and by path.
#![warn(missing_docs)]

mod busy;
pub mod format;
mod histogram;
mod key;
pub mod layout;
mod summary;
mod table;
mod tree;
mod work;

pub use key::{Key, Kind};
pub use summary::{Row, Summary};
pub use table::{NodeId, ROOT, RowId, Table};
pub use tree::{Branch, Tree};
pub use work::{Device, GpuWork, Gpus, Piece, WorkTally, rate};

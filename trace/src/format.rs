//! What a trace adds to Chrome's trace event JSON. docs/recorder.md describes it.

/// The version that is written. A trace with no [`HEADER`] has version 1.
pub const VERSION: u32 = 2;

/// The metadata event that gives a process's version, origin and host.
pub const HEADER: &str = "gpu_range";
/// The metadata event that numbers a row of the table.
pub const ROW: &str = "gpu_range_row";
/// The metadata event that numbers a node of the tree.
pub const NODE: &str = "gpu_range_node";

/// The metadata event that names a GPU.
pub const DEVICE: &str = "gpu_range_device";
/// The metadata event that gives the fields `flops` and `bytes` of a range that has GPU work.
pub const AMOUNTS: &str = "gpu_range_amounts";
/// The metadata event that counts GPU work which has no event.
pub const LOST: &str = "gpu_range_lost";
/// The label of the row for GPU work that no range owns.
pub const OUTSIDE: &str = "(outside any range)";

/// The `tid` of the first GPU track, above any real thread's.
pub const FIRST_GPU_TRACK: u64 = 0x7000_0000;
/// The `tid` of the first GPU track that has kernels, copies and sets.
pub const FIRST_WORK_TRACK: u64 = 0x7800_0000;
/// The `cat` of a start/end range that has no domain or category. Viewers need one.
pub const NO_CATEGORY: &str = "range";

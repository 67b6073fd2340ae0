//! What a trace adds to Chrome's trace event JSON. docs/format.md describes it.

/// The version that is written. A trace with no [`HEADER`] has version 1.
pub const VERSION: u32 = 3;

/// The metadata event that gives a process's version, origin and host.
pub const HEADER: &str = "gpu_range";
/// The metadata event that numbers a row of the table.
pub const ROW: &str = "gpu_range_row";
/// The metadata event that numbers a node of the tree.
pub const NODE: &str = "gpu_range_node";
/// The metadata event at which the recording pauses.
pub const PAUSE: &str = "gpu_range_pause";
/// The metadata event at which it resumes.
pub const RESUME: &str = "gpu_range_resume";
/// The metadata event that tells the time. Every range that began before its `ts` has had an event,
/// and it was written `dur` later.
pub const HEARTBEAT: &str = "gpu_range_heartbeat";
/// The metadata event that says which calls a process picked. Its latest holds.
pub const SELECTION: &str = "gpu_range_selection";
/// The metadata events whose `ts` is a time.
pub const TIMED_METADATA: [&str; 4] = [PAUSE, RESUME, HEARTBEAT, USAGE];
/// The name of the event for a time in which the recorder made a thread wait.
pub const WAIT: &str = "(waiting for the recorder)";

/// The metadata event that names a GPU.
pub const DEVICE: &str = "gpu_range_device";
/// The metadata event that gives a kernel's number and full name. A number may be given again.
pub const KERNEL: &str = "gpu_range_kernel";
/// Those numbers are below this.
pub const KERNEL_NAME_LIMIT: usize = 4096;
/// The metadata event that gives the fields `flops` and `bytes` of a range that has GPU work.
pub const AMOUNTS: &str = "gpu_range_amounts";
/// The metadata event that gives what a node's [`GpuUsage`](crate::GpuUsage) gained in a short time.
pub const USAGE: &str = "gpu_range_usage";
/// The name of the counter of live device memory.
pub const MEMORY: &str = "GPU memory";
/// The metadata event that counts GPU work which has no event.
pub const LOST: &str = "gpu_range_lost";
/// The label of the row for GPU work that no range owns.
pub const OUTSIDE: &str = "(outside any range)";

/// The same for the threads that have this name.
pub fn outside_on(thread: &str) -> String {
    format!("(outside any range, on {thread})")
}

/// The `tid` of the first GPU track, above any real thread's.
pub const FIRST_GPU_TRACK: u64 = 0x7000_0000;
/// The `tid` of the first GPU track that has kernels, copies and sets.
pub const FIRST_WORK_TRACK: u64 = 0x7800_0000;
/// The `cat` of a start/end range that has no domain or category. Viewers need one.
pub const NO_CATEGORY: &str = "range";

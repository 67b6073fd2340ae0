//! Start-up, and what a program may ask or change while it runs.

use crate::{outputs, status::Status};
use gpu_range_core::{
    Named, admission,
    filter::{Filter, ParseFilterError},
    gate, names, plug, startup,
    sys::{env, terminal::notice},
    thread,
};

/// Looks for profilers, unless that has been done, and says whether it now has.
pub(crate) fn start() -> bool {
    if startup::start(outputs::LISTED) {
        if outputs::misses_recorder() {
            notice(format_args!(
                "GPU_RANGE_TRACE is set, but this build has no recorder: \
                 add `--features gpu-range/recorder` to the cargo command"
            ));
        }
        if env::switch("GPU_RANGE_LOG") == Some(true) {
            Status::now().to_string().lines().for_each(|line| notice(format_args!("{line}")));
        }
    }
    gate::COMPILED_IN && gate::has_started()
}

pub(crate) fn is_enabled() -> bool {
    thread::unrecorded(Filter::get);
    gate::is_enabled()
}

/// Whether anything is there to record, even if it is paused or turned off for now.
#[cfg(feature = "tracing")]
pub(crate) fn has_output() -> bool {
    may_record() && gate::may_have_output()
}

/// Whether an output would get events, if one were attached.
#[cfg(feature = "tracing")]
pub(crate) fn may_record() -> bool {
    start() && !Filter::get().is_off()
}

/// Looks for profilers, if no annotation has yet, and reports what it found.
///
/// ```
/// assert!(gpu_range::status().to_string().contains("NVTX: "));
/// ```
#[inline]
pub fn status() -> Status {
    start();
    Status::now()
}

/// Whether a profiler, the recorder or an observer is taking events.
///
/// Annotations ask this themselves. Use it to skip other work that only a profile needs.
///
/// ```
/// if gpu_range::is_recording() {
///     let checksum: u32 = (0..1000).sum();
///     gpu_range::mark!("weights", payload = checksum);
/// }
/// ```
#[inline]
pub fn is_recording() -> bool {
    gate::is_open() && start() && gate::is_recording()
}

/// Turns recording off or on again, for the whole process. Ranges that are open still close.
///
/// ```
/// gpu_range::set_enabled(false);
/// assert!(!gpu_range::is_recording());
/// gpu_range::set_enabled(true);
/// ```
pub fn set_enabled(enabled: bool) {
    plug::set_enabled(enabled);
}

/// Replaces the filter, for the whole process. It is written as `GPU_RANGE_FILTER` is, and an empty
/// one is the default. Ranges that are open still close. Each different filter is kept for good.
///
/// # Errors
/// If an entry is malformed. The filter then stays as it was.
///
/// ```
/// gpu_range::set_filter("engine@*")?;
/// let events = gpu_range::testing::record(|| {
///     gpu_range::mark!("step", domain = "engine");
///     gpu_range::mark!("parse");
/// });
/// assert_eq!(events.labels(), ["step"]);
/// # Ok::<(), gpu_range::ParseFilterError>(())
/// ```
pub fn set_filter(filter: impl AsRef<str>) -> Result<(), ParseFilterError> {
    let filter = filter.as_ref();
    thread::unrecorded(|| Filter::of(filter)).map(admission::set_filter)
}

/// Names the calling thread in every profiler. The operating system's name for it stays.
///
/// ```
/// # let rank = 0;
/// gpu_range::name_thread(format!("worker {rank}"));
/// ```
pub fn name_thread(name: impl AsRef<str>) {
    give_name(Named::Thread, name.as_ref());
}

#[inline]
pub(crate) fn give_name(named: Named, name: &str) {
    start();
    names::give(named, name);
}

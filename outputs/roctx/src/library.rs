//! Finds the ROCTx library that the attached tool listens to.

use gpu_range_core::{
    Attachment,
    sys::{
        Once, env,
        library::{Library, loaded_path},
    },
    text,
};
use std::ffi::{CStr, c_char, c_int};

const SDK: &[&str] = &["librocprofiler-sdk-roctx.so.1", "librocprofiler-sdk-roctx.so.0"];
const LEGACY: &[&str] = &["libroctx64.so.4"];

type Text = *const c_char;

/// Whether the loader found the symbol when it loaded this code. Asking it now would take its lock.
macro_rules! is_defined {
    ($symbol:literal) => {{
        #[allow(unused_mut, unused_assignments, reason = "ROCm runs only on x86-64 Linux")]
        let mut address = 0_usize;
        #[cfg(all(target_os = "linux", target_arch = "x86_64"))]
        // SAFETY: it reads the loader's table, where a weak symbol that nothing defines is zero.
        unsafe {
            std::arch::asm!(
                concat!(".weak ", $symbol),
                concat!("mov {}, qword ptr [rip + ", $symbol, "@GOTPCREL]"),
                out(reg) address,
                options(pure, readonly, nostack, preserves_flags),
            );
        }
        address != 0
    }};
}

pub(crate) struct Calls {
    pub(crate) mark: unsafe extern "C" fn(Text),
    pub(crate) push: unsafe extern "C" fn(Text) -> c_int,
    pub(crate) pop: extern "C" fn() -> c_int,
    pub(crate) start: unsafe extern "C" fn(Text) -> u64,
    pub(crate) stop: extern "C" fn(u64),
    pub(crate) pause: Option<extern "C" fn(thread: u64) -> c_int>,
    pub(crate) resume: Option<extern "C" fn(thread: u64) -> c_int>,
    pub(crate) name_thread: Option<unsafe extern "C" fn(Text) -> c_int>,
    pub(crate) name_device: Option<unsafe extern "C" fn(Text, c_int) -> c_int>,
    pub(crate) name_stream: Option<unsafe extern "C" fn(Text, usize) -> c_int>,
    /// rocprof-sys answers a stop by closing the calling thread's last range, whatever the id.
    pub(crate) ignores_range_ids: bool,
    /// ROCm 6 misses a pop while it is paused, and aborts on a stop whose start it missed.
    pub(crate) is_deaf_while_paused: bool,
    /// Under `--collection-period`, it may be paused at any time.
    pub(crate) pauses_itself: bool,
}

pub(crate) static CALLS: Once<Calls> = Once::new();

pub(crate) fn detect() -> Result<(), &'static str> {
    match env::switch("GPU_RANGE_ROCTX") {
        _ if !cfg!(target_os = "linux") => Err("it needs Linux"),
        Some(true) => Ok(()),
        Some(false) => Err("GPU_RANGE_ROCTX turns it off"),
        None if has_new_tool() || has_old_tool() => Ok(()),
        None => Err("no AMD profiler started this program"),
    }
}

pub(crate) fn attach() -> Attachment {
    // Old tools hear only the old library, and new tools only the new.
    let is_old = has_old_tool() && !has_new_tool();
    if is_old && loaded_path("libroctx64.so").is_none() {
        return Err(
            "roctracer hears only a library that was there first: set LD_PRELOAD=libroctx64.so.4"
                .into(),
        );
    }
    let setting = env::text("GPU_RANGE_ROCTX");
    let names = match setting.as_deref() {
        None if is_old => LEGACY,
        None => SDK,
        Some(word) if word.eq_ignore_ascii_case("sdk") => SDK,
        Some(word) if word.eq_ignore_ascii_case("legacy") => LEGACY,
        Some(path) if path.bytes().any(|byte| b"/.".contains(&byte)) => &[path],
        Some(word) => {
            return Err(format!("GPU_RANGE_ROCTX is `{word}`: write sdk, legacy, off or a path"));
        }
    };
    // ROCm's folder may lie outside the loader's search path, with only some of it loaded.
    let loaded = names.iter().find_map(|name| loaded_path(name));
    let mut first_error = None;
    for name in names {
        for path in [loaded.as_deref(), Some(name), beside_sdk(name).as_deref()].iter().flatten() {
            match Library::open(path) {
                Ok(library) => return connect(&library, path),
                Err(error) => _ = first_error.get_or_insert(error),
            }
        }
    }
    Err(first_error.unwrap_or_default())
}

fn beside_sdk(name: &str) -> Option<String> {
    let sibling = loaded_path("/librocprofiler-")?;
    Some(format!("{}/{name}", sibling.rsplit_once('/')?.0))
}

fn has_new_tool() -> bool {
    env::is_set("ROCP_TOOL_LIBRARIES")
        || env::is_set("ROCP_TOOL_ATTACH")
        // A tool inside the process shows itself only here.
        || env::switch("ROCPROFILER_REGISTER_FORCE_LOAD")
            .unwrap_or_else(|| env::is_set("ROCPROFILER_REGISTER_LIBRARY"))
        || is_defined!("rocprofiler_configure")
}

fn has_old_tool() -> bool {
    mentions("ROCTRACER_DOMAIN", "roctx") || env::is_set("ROCPROFILER_ROCTX_TRACE")
}

fn mentions(variable: &str, part: &str) -> bool {
    env::test(variable, |value| text::contains(value, part))
}

/// Takes every call from the one library.
fn connect(library: &Library, path: &str) -> Attachment {
    let ignores_range_ids =
        is_defined!("rocprofsys_push_region") || mentions("ROCP_TOOL_LIBRARIES", "rocprof-sys");
    let is_deaf_while_paused = text::contains(path.as_bytes(), "roctx.so.0");
    let has_period = env::is_set("ROCPROF_COLLECTION_PERIOD");
    let lacks = |symbol: &CStr| format!("{path} has no {}", symbol.to_string_lossy());
    macro_rules! required {
        ($symbol:literal) => {
            library.function($symbol).ok_or_else(|| lacks($symbol))?
        };
    }
    // SAFETY: each field's type is the documented signature of its symbol.
    let calls = unsafe {
        Calls {
            mark: required!(c"roctxMarkA"),
            push: required!(c"roctxRangePushA"),
            pop: required!(c"roctxRangePop"),
            start: required!(c"roctxRangeStartA"),
            stop: required!(c"roctxRangeStop"),
            pause: library.function(c"roctxProfilerPause"),
            resume: library.function(c"roctxProfilerResume"),
            name_thread: library.function(c"roctxNameOsThread"),
            name_device: library.function(c"roctxNameHipDevice"),
            name_stream: library.function(c"roctxNameHipStream"),
            ignores_range_ids,
            is_deaf_while_paused,
            pauses_itself: has_period && !ignores_range_ids && !is_deaf_while_paused,
        }
    };
    CALLS.try_set(Box::new(calls));
    Ok(path.into())
}

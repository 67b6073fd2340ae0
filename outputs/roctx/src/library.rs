//! Finds the ROCTx library that the attached tool listens to.

use gpu_range_core::{
    Attachment,
    sys::{
        Once, env,
        library::{Library, loaded_path},
    },
    text::{self, keep},
};
use std::{
    ffi::{CStr, c_char, c_int},
    mem::transmute,
};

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
    match env::switch(c"GPU_RANGE_ROCTX") {
        _ if !cfg!(target_os = "linux") => Err("it needs Linux"),
        Some(true) => Ok(()),
        Some(false) => Err("GPU_RANGE_ROCTX turns it off"),
        None if has_new_tool() || has_old_tool() => Ok(()),
        None => Err("no AMD profiler started this program"),
    }
}

#[inline]
pub(crate) fn attach() -> Attachment {
    // Old tools hear only the old library, and new tools only the new.
    let is_old = has_old_tool() && !has_new_tool();
    if is_old && loaded_path("libroctx64.so").is_none() {
        return Err(
            "roctracer hears only a library that was there first: set LD_PRELOAD=libroctx64.so.4",
        );
    }
    let names = match env::text(c"GPU_RANGE_ROCTX") {
        None if is_old => LEGACY,
        None => SDK,
        Some(word) if env::is_word(word.as_bytes(), "sdk") => SDK,
        Some(word) if env::is_word(word.as_bytes(), "legacy") => LEGACY,
        Some(path) if path.bytes().any(|byte| matches!(byte, b'/' | b'.')) => &[path],
        Some(word) => {
            return Err(keep(format_args!(
                "GPU_RANGE_ROCTX is `{word}`: write sdk, legacy, off or a path"
            ))
            .as_str());
        }
    };
    // ROCm's folder may lie outside the loader's search path, with only some of it loaded.
    let loaded = names.iter().find_map(|name| loaded_path(name));
    let mut first_error = None;
    for name in names {
        for path in [loaded, Some(name), beside_sdk(name)].iter().flatten() {
            match Library::open(path) {
                Ok(library) => return connect(&library, path),
                Err(error) => _ = first_error.get_or_insert(error),
            }
        }
    }
    Err(first_error.unwrap_or_default())
}

fn beside_sdk(name: &str) -> Option<&'static str> {
    const SIBLING: &str = "/librocprofiler-";
    let sibling = loaded_path(SIBLING)?;
    let folder = sibling.get(..text::find(sibling.as_bytes(), SIBLING)?)?;
    Some(keep(format_args!("{folder}/{name}")).as_str())
}

#[inline(never)]
fn has_new_tool() -> bool {
    env::is_set(c"ROCP_TOOL_LIBRARIES")
        || env::is_set(c"ROCP_TOOL_ATTACH")
        // A tool inside the process shows itself only here.
        || env::switch(c"ROCPROFILER_REGISTER_FORCE_LOAD")
            .unwrap_or_else(|| env::is_set(c"ROCPROFILER_REGISTER_LIBRARY"))
        || is_defined!("rocprofiler_configure")
}

#[inline(never)]
fn has_old_tool() -> bool {
    mentions(c"ROCTRACER_DOMAIN", "roctx") || env::is_set(c"ROCPROFILER_ROCTX_TRACE")
}

fn mentions(variable: &CStr, part: &str) -> bool {
    env::test(variable, |value| text::find(value, part).is_some())
}

/// Takes every call from the one library.
fn connect(library: &Library, path: &'static str) -> Attachment {
    /// In the order of the fields of `Calls`. One string is smaller than a table.
    const SYMBOLS: &str = "roctxMarkA\0roctxRangePushA\0roctxRangePop\0roctxRangeStartA\0\
        roctxRangeStop\0roctxProfilerPause\0roctxProfilerResume\0roctxNameOsThread\0\
        roctxNameHipDevice\0roctxNameHipStream\0";
    const REQUIRED: usize = 5;
    let (mut found, mut rest) = ([None::<fn()>; 10], SYMBOLS);
    for (index, function) in found.iter_mut().enumerate() {
        let Some((symbol, after)) = text::split_once(rest, 0) else { break };
        // SAFETY: a NUL follows the name, and the function gets its own type below.
        *function = unsafe { library.function(CStr::from_ptr(symbol.as_ptr().cast())) };
        if function.is_none() && index < REQUIRED {
            return Err(keep(format_args!("{path} has no {symbol}")).as_str());
        }
        rest = after;
    }
    let ignores_range_ids =
        is_defined!("rocprofsys_push_region") || mentions(c"ROCP_TOOL_LIBRARIES", "rocprof-sys");
    let is_deaf_while_paused = text::find(path.as_bytes(), "roctx.so.0").is_some();
    let has_period = env::is_set(c"ROCPROF_COLLECTION_PERIOD");
    // SAFETY: each field's type is the documented signature of its symbol, and those that are no
    // `Option` were found.
    #[allow(clippy::missing_transmute_annotations, reason = "the fields give the types")]
    let calls = unsafe {
        Calls {
            mark: transmute(found[0]),
            push: transmute(found[1]),
            pop: transmute(found[2]),
            start: transmute(found[3]),
            stop: transmute(found[4]),
            pause: transmute(found[5]),
            resume: transmute(found[6]),
            name_thread: transmute(found[7]),
            name_device: transmute(found[8]),
            name_stream: transmute(found[9]),
            ignores_range_ids,
            is_deaf_while_paused,
            pauses_itself: has_period && !ignores_range_ids && !is_deaf_while_paused,
        }
    };
    CALLS.try_set(Box::new(calls));
    Ok(path)
}

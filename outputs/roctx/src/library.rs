//! Finds the ROCTx library that the attached tool listens to.

use gpu_range_core::{
    Attachment,
    sys::{Once, env},
    text::{self, keep},
};
use gpu_range_support::library::{Library, loaded_path};
use std::ffi::{c_char, c_int};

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
}

pub(crate) static CALLS: Once<Calls> = Once::new();

pub(crate) fn detect() -> Result<(), &'static str> {
    match env::switch(c"GPU_RANGE_ROCTX") {
        _ if !cfg!(target_os = "linux") => Err("it needs Linux"),
        Some(true) => Ok(()),
        Some(false) => Err("GPU_RANGE_ROCTX turns it off"),
        None => heard_by_tool().map(drop).ok_or("no AMD profiler started this program"),
    }
}

pub(crate) fn attach() -> Attachment {
    let forced = env::text(c"GPU_RANGE_ROCTX");
    let names = match forced {
        None => heard_by_tool().unwrap_or(SDK),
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
    // A library that the tool has preloaded may lie outside the loader's search path.
    let loaded = names.iter().find_map(|name| loaded_path(name));
    let mut first_error = None;
    for name in loaded.into_iter().chain(names.iter().copied()) {
        match Library::open(name) {
            Ok(library) => {
                let calls = calls(library)
                    .map_err(|symbol| keep(format_args!("{name} has no {symbol}")).as_str())?;
                CALLS.try_set(Box::new(calls));
                return Ok(name);
            }
            Err(error) => _ = first_error.get_or_insert(error),
        }
    }
    Err(first_error.unwrap_or_default())
}

/// Old tools hear only the old library, and new tools only the new.
fn heard_by_tool() -> Option<&'static [&'static str]> {
    if env::is_set(c"ROCP_TOOL_LIBRARIES")
        || env::is_set(c"ROCP_TOOL_ATTACH")
        || is_defined!("rocprofiler_configure")
    {
        return Some(SDK);
    }
    (mentions(c"ROCTRACER_DOMAIN", "roctx") || env::is_set(c"ROCPROFILER_ROCTX_TRACE"))
        .then_some(LEGACY)
}

fn mentions(variable: &std::ffi::CStr, part: &str) -> bool {
    env::test(variable, |value| text::find(value, part).is_some())
}

/// Every call comes from the one library. The error is a symbol that it lacks.
fn calls(library: Library) -> Result<Calls, &'static str> {
    macro_rules! optional {
        ($name:literal) => {
            // SAFETY: the field's type is the documented signature of this symbol.
            unsafe { library.function($name) }
        };
    }
    macro_rules! required {
        ($name:literal) => {
            optional!($name).ok_or_else(|| $name.to_str().unwrap_or_default())?
        };
    }
    Ok(Calls {
        mark: required!(c"roctxMarkA"),
        push: required!(c"roctxRangePushA"),
        pop: required!(c"roctxRangePop"),
        start: required!(c"roctxRangeStartA"),
        stop: required!(c"roctxRangeStop"),
        pause: optional!(c"roctxProfilerPause"),
        resume: optional!(c"roctxProfilerResume"),
        name_thread: optional!(c"roctxNameOsThread"),
        name_device: optional!(c"roctxNameHipDevice"),
        name_stream: optional!(c"roctxNameHipStream"),
        ignores_range_ids: is_defined!("rocprofsys_push_region")
            || mentions(c"ROCP_TOOL_LIBRARIES", "rocprof-sys"),
    })
}

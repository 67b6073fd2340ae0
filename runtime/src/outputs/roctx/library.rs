//! Finds the ROCTx library that the attached tool listens to.

use crate::{
    control::startup::Attachment,
    sys::{
        env,
        library::{Library, loaded_path},
    },
};
use std::{
    borrow::Cow,
    ffi::{CStr, c_char, c_int},
    sync::OnceLock,
};

const SDK: &[&str] = &["librocprofiler-sdk-roctx.so.1", "librocprofiler-sdk-roctx.so.0"];
const LEGACY: &[&str] = &["libroctx64.so.4"];

type Text = *const c_char;

pub(super) struct Calls {
    pub(super) mark: unsafe extern "C" fn(Text),
    pub(super) push: unsafe extern "C" fn(Text) -> c_int,
    pub(super) pop: extern "C" fn() -> c_int,
    pub(super) start: unsafe extern "C" fn(Text) -> u64,
    pub(super) stop: extern "C" fn(u64),
    pub(super) pause: Option<extern "C" fn(thread: u64) -> c_int>,
    pub(super) resume: Option<extern "C" fn(thread: u64) -> c_int>,
    pub(super) name_thread: Option<unsafe extern "C" fn(Text) -> c_int>,
    pub(super) name_device: Option<unsafe extern "C" fn(Text, c_int) -> c_int>,
    pub(super) name_stream: Option<unsafe extern "C" fn(Text, usize) -> c_int>,
    /// rocprof-sys answers a stop by closing the calling thread's last range, whatever the id.
    pub(super) ignores_range_ids: bool,
}

pub(super) static CALLS: OnceLock<Calls> = OnceLock::new();

pub(crate) fn attach() -> Attachment {
    let forced = env::text("GPU_RANGE_ROCTX");
    let names = match forced.as_deref() {
        None => detect().ok_or("no AMD profiler started this program")?,
        Some(word) if env::is_no(word) => return Err("GPU_RANGE_ROCTX turns it off".into()),
        Some(word) if word.eq_ignore_ascii_case("sdk") => SDK,
        Some(word) if word.eq_ignore_ascii_case("legacy") => LEGACY,
        Some(path) if path.contains(['/', '.']) => &[path],
        Some(word) => {
            return Err(
                format!("GPU_RANGE_ROCTX is `{word}`: write sdk, legacy, off or a path").into()
            );
        }
    };
    // A library that the tool has preloaded may lie outside the loader's search path.
    let loaded = names.iter().find_map(|name| loaded_path(name));
    let mut first_error = None;
    for name in loaded.as_deref().into_iter().chain(names.iter().copied()) {
        match Library::open(name) {
            Ok(library) => {
                let calls = calls(library).map_err(|symbol| format!("{name} has no {symbol}"))?;
                if calls.resume.is_some() && env::switch("ROCPROF_SELECTED_REGIONS") == Some(true) {
                    super::start_paused();
                }
                _ = CALLS.set(calls);
                return Ok(name.to_owned().into());
            }
            Err(error) => _ = first_error.get_or_insert(error),
        }
    }
    Err(Cow::Owned(first_error.unwrap_or_default()))
}

/// Old tools hear only the old library, and new tools only the new.
fn detect() -> Option<&'static [&'static str]> {
    let is_set = |name| env::get(name).is_some();
    if is_set("ROCP_TOOL_LIBRARIES")
        || is_set("ROCP_TOOL_ATTACH")
        || is_defined(c"rocprofiler_configure")
    {
        return Some(SDK);
    }
    let traces_roctx =
        env::text("ROCTRACER_DOMAIN").is_some_and(|domains| domains.contains("roctx"));
    (traces_roctx || is_set("ROCPROFILER_ROCTX_TRACE")).then_some(LEGACY)
}

fn is_defined(symbol: &CStr) -> bool {
    // SAFETY: the name is a C string, and the address is not used.
    !unsafe { libc::dlsym(libc::RTLD_DEFAULT, symbol.as_ptr()) }.is_null()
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
            optional!($name).ok_or($name)?
        };
    }
    Ok(Calls {
        mark: required!("roctxMarkA"),
        push: required!("roctxRangePushA"),
        pop: required!("roctxRangePop"),
        start: required!("roctxRangeStartA"),
        stop: required!("roctxRangeStop"),
        pause: optional!("roctxProfilerPause"),
        resume: optional!("roctxProfilerResume"),
        name_thread: optional!("roctxNameOsThread"),
        name_device: optional!("roctxNameHipDevice"),
        name_stream: optional!("roctxNameHipStream"),
        ignores_range_ids: is_defined(c"rocprofsys_push_region")
            || env::text("ROCP_TOOL_LIBRARIES").is_some_and(|tools| tools.contains("rocprof-sys")),
    })
}

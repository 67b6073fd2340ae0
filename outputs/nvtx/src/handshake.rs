//! NVTX's injection handshakes: a tool's library is given the table, and fills it.

use crate::{
    abi::*,
    table::{self, Slots},
};
use gpu_range_core::{
    Attachment,
    sys::{Once, env, library::Library},
};
use std::{
    ffi::{c_int, c_uint, c_void},
    mem, ptr,
    sync::atomic::{AtomicPtr, Ordering::Relaxed},
};

pub(crate) const VARIABLE: &str = if cfg!(target_pointer_width = "32") {
    "NVTX_INJECTION32_PATH"
} else {
    "NVTX_INJECTION64_PATH"
};
const ABSENT: &str = "no NVIDIA profiler started this program";

struct Tool {
    name: String,
    core: InitializeCore,
    extension: Option<InitializeExtension>,
}

pub(crate) fn detect() -> Result<(), &'static str> {
    let is_found = env::is_set(VARIABLE) || table::has_linked_tool() || driver_has_tool();
    if is_found { Ok(()) } else { Err(ABSENT) }
}

pub(crate) fn attach() -> Option<Attachment> {
    static ATTACHED: Once<Attachment> = Once::new();
    let tool = find_tool();
    ATTACHED.get_or_make(|| start(tool)).cloned()
}

fn start(tool: Result<Tool, String>) -> Attachment {
    let is_linked = table::link();
    if is_linked && tool.is_err() {
        return Ok("a tool linked into the program".into());
    }
    let tool = tool?;
    // SAFETY: the export tables and the slots that they lead to are statics.
    if !is_linked && unsafe { (tool.core)(export_table) } == 0 {
        return Err(format!("{} failed to start", tool.name));
    }
    if let Some(initialize) = tool.extension {
        let type_info = TYPE_INFO.as_ptr().cast();
        start_extension(
            initialize,
            EXT_PAYLOAD_MODULEID,
            EXT_PAYLOAD_COMPATID,
            &table::PAYLOAD,
            type_info,
        );
        start_extension(
            initialize,
            EXT_COUNTERS_MODULEID,
            EXT_COUNTERS_COMPATID,
            &table::COUNTERS,
            ptr::null(),
        );
    }
    Ok(tool.name)
}

fn find_tool() -> Result<Tool, String> {
    let (Some(path), Some(name)) = (env::get(VARIABLE), env::text(VARIABLE)) else {
        return match driver_has_tool() {
            true => ask_driver().map_err(|why| format!("nvtx-cuda.yaml exists, but {why}")),
            false => Err(ABSENT.into()),
        };
    };
    let library = Library::open(path).map_err(|why| format!("the tool does not load: {why}"))?;
    // SAFETY: these are the documented signatures of the entry points.
    let (core, extension) = unsafe {
        (
            library.function(c"InitializeInjectionNvtx2"),
            library.function(c"InitializeInjectionNvtxExtension"),
        )
    };
    match core {
        Some(core) => Ok(Tool { name, core, extension }),
        None => Err(format!("{name} has no InitializeInjectionNvtx2")),
    }
}

/// A tool that attaches through the CUDA driver leaves a marker file, for all users or for one.
#[cfg(unix)]
fn driver_has_tool() -> bool {
    const MARKER: &[u8] = b"/nvidia/nvtx/nvtx-cuda.yaml\0";
    // SAFETY: each path ends in a NUL.
    let exists = |path: &[u8]| unsafe { libc::access(path.as_ptr().cast(), libc::F_OK) } == 0;
    let has_marker = |folder: &[u8]| {
        let mut path = [0; 512];
        let Some(place) = path.get_mut(..folder.len() + MARKER.len()) else { return false };
        let (start, end) = place.split_at_mut(folder.len());
        start.copy_from_slice(folder);
        end.copy_from_slice(MARKER);
        exists(&path)
    };
    exists(b"/run/nvidia/nvtx/nvtx-cuda.yaml\0")
        // SAFETY: the call has no preconditions.
        || match unsafe { libc::geteuid() } {
            0 => exists(b"/run/nvidia/nvtx/user.0/nvtx-cuda.yaml\0"),
            _ => env::test_inherited("XDG_RUNTIME_DIR", has_marker),
        }
}

#[cfg(not(unix))]
fn driver_has_tool() -> bool {
    let places = [
        ("ProgramFiles", r"NVIDIA Corporation\NVTX\runtime\nvtx-cuda.yaml"),
        ("LOCALAPPDATA", r"NVIDIA Corporation\NVTX\nvtx-cuda.yaml"),
    ];
    places.iter().any(|(variable, rest)| {
        env::get(variable).is_some_and(|base| std::path::Path::new(&base).join(rest).exists())
    })
}

fn ask_driver() -> Result<Tool, String> {
    type GetInitializer = unsafe extern "system" fn(kind: c_int, found: *mut *mut c_void) -> c_int;
    const CORE: c_int = 1;
    const EXTENSION: c_int = 2;
    let driver = Library::open(if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" })?;
    // SAFETY: this is the documented signature.
    let get = unsafe { driver.function::<GetInitializer>(c"cuNvtxGetInjectionInitializer") };
    let get = get.ok_or("the CUDA driver is too old to attach a tool")?;
    let initializer = |kind| {
        let mut found = ptr::null_mut();
        // SAFETY: `found` is valid for the write.
        if unsafe { get(kind, &mut found) } == 0 { found } else { ptr::null_mut() }
    };
    // SAFETY: each kind gives null or an entry point of that kind.
    let (core, extension) = unsafe {
        (
            mem::transmute::<*mut c_void, Option<InitializeCore>>(initializer(CORE)),
            mem::transmute::<*mut c_void, Option<InitializeExtension>>(initializer(EXTENSION)),
        )
    };
    let core = core.ok_or("the CUDA driver offers no tool")?;
    Ok(Tool { name: "a tool of the CUDA driver".into(), core, extension })
}

extern "system" fn export_table(id: u32) -> *const c_void {
    extern "system" fn ignore_version(_: u32) {}
    static CALLBACKS: ExportTableCallbacks = ExportTableCallbacks {
        struct_size: size_of::<ExportTableCallbacks>(),
        get_module_function_table: module_table,
    };
    static VERSION_INFO: ExportTableVersionInfo = ExportTableVersionInfo {
        struct_size: size_of::<ExportTableVersionInfo>(),
        version: VERSION as u32,
        reserved0: 0,
        set_injection_nvtx_version: ignore_version,
    };
    match id {
        ETID_CALLBACKS => ptr::from_ref(&CALLBACKS).cast(),
        ETID_VERSIONINFO => ptr::from_ref(&VERSION_INFO).cast(),
        _ => ptr::null(),
    }
}

/// Gives a tool the addresses of one module's slots: none for slot 0, and a null at the end.
///
/// # Safety
/// Each pointer is null or valid for a write.
unsafe extern "system" fn module_table(
    module: c_uint,
    table: *mut *const c_void,
    size: *mut c_uint,
) -> c_int {
    /// Tools expect the modules that this crate never calls, too.
    static UNUSED: Slots<CBID_CORE_SIZE> = table::empty();
    static ADDRESSES: [Slots<{ CBID_CORE_SIZE + 1 }>; CB_MODULE_SIZE] =
        [const { table::empty() }; CB_MODULE_SIZE];
    let slots: &[AtomicPtr<c_void>] = match module as usize {
        CB_MODULE_CORE => &table::CORE,
        CB_MODULE_CUDA => &table::CUDA,
        CB_MODULE_CORE2 => &table::CORE2,
        CB_MODULE_OPENCL => &UNUSED[..CBID_OPENCL_SIZE],
        CB_MODULE_CUDART => &UNUSED[..CBID_CUDART_SIZE],
        CB_MODULE_SYNC => &UNUSED[..CBID_SYNC_SIZE],
        _ => return 0,
    };
    let addresses = &ADDRESSES[module as usize];
    for (address, slot) in addresses.iter().zip(slots).skip(1) {
        address.store(slot.as_ptr().cast(), Relaxed);
    }
    // SAFETY: the caller vouches for the pointers.
    let (table, size) = unsafe { (table.as_mut(), size.as_mut()) };
    if let Some(table) = table {
        *table = addresses.as_ptr().cast();
    }
    if let Some(size) = size {
        *size = slots.len() as c_uint;
    }
    1
}

fn start_extension(
    initialize: InitializeExtension,
    module_id: u16,
    compat_id: u16,
    slots: &'static [AtomicPtr<c_void>],
    ext_info: *const c_void,
) {
    let function_slots = slots.as_ptr().cast_mut().cast();
    let mut segment = ExtModuleSegment { segment_id: 0, slot_count: slots.len(), function_slots };
    let mut module = ExtModuleInfo {
        nvtx_ver: VERSION,
        struct_size: size_of::<ExtModuleInfo>() as u16,
        module_id,
        compat_id,
        segments_count: 1,
        segments: &mut segment,
        get_export_function: 0,
        ext_info,
    };
    // SAFETY: the description outlives the call, and the slots are a static.
    let has_started = unsafe { initialize(&mut module) } != 0;
    // A tool may mark a slot as disabled with a small number in place of null.
    for slot in slots {
        if slot.load(Relaxed).addr() < 4096 || !has_started {
            slot.store(ptr::null_mut(), Relaxed);
        }
    }
}

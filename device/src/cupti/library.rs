//! Finds CUPTI, and loads its functions.

use super::abi::{self, BufferCompleted, BufferRequested, Callback, Handle, Status};
use crate::cuda::{self, Driver};
use gpu_range_core::sys::{
    env,
    library::{Library, loaded_path},
};
use std::{
    ffi::{CStr, OsString, c_char, c_void},
    path::{Path, PathBuf},
    ptr,
};

macro_rules! table {
    ($($name:ident $symbol:literal ($($type:ty),*);)*) => {
        pub(super) struct Cupti {
            $(pub(super) $name: unsafe extern "C" fn($($type),*) -> Status,)*
            enabled_kinds: Option<abi::EnabledKinds>,
        }

        impl Cupti {
            fn new(library: &Library) -> Result<Self, String> {
                // SAFETY: each field's type is the signature of its symbol.
                Ok(unsafe {
                    Self {
                        $($name: function(library, $symbol)?,)*
                        enabled_kinds: library.function(c"cuptiActivityGetEnabledKinds"),
                    }
                })
            }
        }
    };
}
abi::functions!(table);

/// # Safety
/// `F` must be the function pointer type of the symbol.
unsafe fn function<F: Copy>(library: &Library, name: &CStr) -> Result<F, String> {
    // SAFETY: the caller vouches for the type.
    unsafe { library.function(name) }.ok_or_else(|| format!("CUPTI has no {name:?}"))
}

impl Cupti {
    pub(super) fn load(driver: &Driver) -> Result<Self, String> {
        // A second copy could not work beside one that is there, such as PyTorch's.
        if let Some(path) = loaded_path("libcupti") {
            return Self::new(&Library::open(path)?);
        }
        // A CUPTI needs a driver at least as new as itself.
        let newest = cuda::get(|version| driver.version(version)).unwrap_or(0) / 1000;
        let versions = [13, 12].into_iter().filter(|version| *version <= newest);
        let (names, folders): (Vec<_>, _) =
            (versions.map(|version| format!("libcupti.so.{version}")).collect(), folders());
        if names.is_empty() {
            return Err("the driver is older than CUDA 12".to_owned());
        }
        let mut paths = folders.iter().flat_map(|at| names.iter().map(|name| at.join(name)));
        Self::new(&paths.find_map(|path| Library::open(path).ok()).ok_or_else(|| {
            format!("no {} was found: add its folder to LD_LIBRARY_PATH", names.join(" or "))
        })?)
    }

    pub(super) fn check(&self, call: &str, status: Status) -> Result<(), String> {
        match status {
            abi::SUCCESS => Ok(()),
            _ => Err(format!("{call} failed: {}", self.describe(status))),
        }
    }

    pub(super) fn describe(&self, status: Status) -> String {
        let mut name = ptr::null();
        // SAFETY: CUPTI writes a static C string, or nothing.
        let name = unsafe {
            (self.result_string)(status, &mut name);
            if name.is_null() { c"an unknown error" } else { CStr::from_ptr(name) }
        };
        format!("{} ({status})", name.to_string_lossy())
    }

    /// Whether any client has tracing on.
    pub(super) fn is_tracing(&self) -> bool {
        let mut kinds = 0;
        // SAFETY: null asks about all clients, and for the count alone.
        unsafe {
            if let Some(enabled_kinds) = self.enabled_kinds {
                enabled_kinds(ptr::null_mut(), ptr::null_mut(), ptr::null_mut(), &mut kinds);
                return kinds != 0;
            }
            // Older versions tell only by refusing the other way of tracing kernels.
            let status = (self.enable)(abi::ACTIVITY_KIND_KERNEL);
            if status == abi::SUCCESS {
                (self.disable)(abi::ACTIVITY_KIND_KERNEL);
            }
            status == abi::ERROR_NOT_COMPATIBLE
        }
    }
}

/// Where CUPTI may be: on the loader's path, in a wheel beside CUDA's runtime, or in a toolkit.
fn folders() -> Vec<PathBuf> {
    let runtime = loaded_path("libcudart.so");
    let beside = runtime.iter().filter_map(|path| Path::new(path).parent());
    let wheels = beside.flat_map(|at| [at.to_owned(), at.join("../../cuda_cupti/lib")]);
    let named = ["CUDA_HOME", "CUDA_PATH", "CUDA_ROOT", "CONDA_PREFIX"].map(env::get);
    let toolkits =
        named.into_iter().flatten().chain(["/usr/local/cuda", "/opt/cuda"].map(OsString::from));
    let within =
        |root: OsString| ["lib64", "lib", "extras/CUPTI/lib64"].map(|at| Path::new(&root).join(at));
    [PathBuf::new()].into_iter().chain(wheels).chain(toolkits.flat_map(within)).collect()
}

/// Loading it does not initialise CUDA.
pub(super) fn driver() -> Result<&'static Driver, String> {
    if !cfg!(all(target_os = "linux", target_pointer_width = "64")) {
        return Err("the feature `cupti` needs 64-bit Linux".to_owned());
    }
    cuda::driver().map_err(|error| error.message)
}

//! The table of NVTX functions. Nothing above it knows who filled it.

use crate::abi::{self, *};
use std::{
    ffi::{c_char, c_int, c_void},
    mem, ptr,
    sync::atomic::{AtomicPtr, Ordering::Relaxed},
};

/// Tools write these through pointers, so they never move.
pub(crate) type Slots<const N: usize> = [AtomicPtr<c_void>; N];

pub(crate) const fn empty<const N: usize>() -> Slots<N> {
    [const { AtomicPtr::new(ptr::null_mut()) }; N]
}

pub(crate) static CORE: Slots<CBID_CORE_SIZE> = empty();
pub(crate) static CUDA: Slots<CBID_CUDA_SIZE> = empty();
pub(crate) static CORE2: Slots<CBID_CORE2_SIZE> = empty();
pub(crate) static PAYLOAD: Slots<EXT_PAYLOAD_SLOT_COUNT> = empty();
pub(crate) static COUNTERS: Slots<EXT_COUNTERS_SLOT_COUNT> = empty();

macro_rules! getters {
    ($($module:ident $slot:literal $name:ident $c_name:ident($($argument:tt)*) $(-> $result:ty)?;)*) => {$(
        /// `None` if the tool left the slot empty.
        #[inline]
        pub(crate) fn $name() -> Option<unsafe extern "system" fn($($argument)*) $(-> $result)?> {
            // SAFETY: a slot holds null or a function of its signature.
            unsafe { mem::transmute::<*mut c_void, Option<_>>($module[$slot].load(Relaxed)) }
        }
    )*};
}
abi::functions!(getters);

pub(crate) use linked::{has_linked_tool, link};

#[cfg(all(feature = "nvtx-sys", any(unix, windows)))]
mod linked {
    use super::*;

    /// A tool that is linked into the program defines NVTX's weak pointer to its entry point.
    pub(crate) fn has_linked_tool() -> bool {
        #[cfg(target_os = "linux")]
        {
            unsafe extern "C" {
                safe static InitializeInjectionNvtx2_fnptr: usize;
            }
            InitializeInjectionNvtx2_fnptr != 0
        }
        // Elsewhere only NVIDIA's code can tell.
        #[cfg(not(target_os = "linux"))]
        true
    }

    /// Fills the core slots with NVIDIA's own functions, if they have found a tool.
    pub(crate) fn link() -> bool {
        macro_rules! link {
        ($($module:ident $slot:literal $name:ident $c_name:ident($($argument:tt)*) $(-> $result:ty)?;)*) => {
            $(link!($name, $module[$slot]);)*
        };
        (name_os_thread, $slot:expr) => { link!(@ nvtxNameOsThreadA, $slot) };
        (name_device, $slot:expr) => { link!(@ nvtxNameCuDeviceA, $slot) };
        (name_stream, $slot:expr) => { link!(@ nvtxNameCuStreamA, $slot) };
        (mark, $slot:expr) => { link!(@ nvtxDomainMarkEx, $slot) };
        (start, $slot:expr) => { link!(@ nvtxDomainRangeStartEx, $slot) };
        (end, $slot:expr) => { link!(@ nvtxDomainRangeEnd, $slot) };
        (push, $slot:expr) => { link!(@ nvtxDomainRangePushEx, $slot) };
        (pop, $slot:expr) => { link!(@ nvtxDomainRangePop, $slot) };
        (name_category, $slot:expr) => { link!(@ nvtxDomainNameCategoryA, $slot) };
        (register_string, $slot:expr) => { link!(@ nvtxDomainRegisterStringA, $slot) };
        (create_domain, $slot:expr) => { link!(@ nvtxDomainCreateA, $slot) };
        // NVIDIA's crate binds no extension.
        ($extension:ident, $slot:expr) => {};
        (@ $function:ident, $slot:expr) => { $slot.store(nvtx_sys::ffi::$function as *mut c_void, Relaxed) };
    }
        // NVTX has no call that says whether a tool attached, but only a tool returns a handle.
        // SAFETY: null is the default domain, and the text is a C string.
        let handle = unsafe {
            nvtx_sys::ffi::nvtxDomainRegisterStringA(ptr::null_mut(), c"gpu-range".as_ptr())
        };
        if !handle.is_null() {
            abi::functions!(link);
        }
        !handle.is_null()
    }
}

#[cfg(not(all(feature = "nvtx-sys", any(unix, windows))))]
mod linked {
    pub(crate) fn has_linked_tool() -> bool {
        false
    }

    pub(crate) fn link() -> bool {
        false
    }
}

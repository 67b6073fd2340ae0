//! What each function of the driver does, by the number that CUPTI gives it.

use super::{abi, library::Cupti, work::Stall};
use std::{ffi::CStr, ptr};

/// Above the id of any function of the driver.
const ID_LIMIT: u32 = 2048;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum DriverCall {
    LaunchKernel,
    LaunchGraph,
    /// One of no bytes, or within the host, runs nothing on the GPU.
    Copy,
    Set,
    Instantiate,
    BeginCapture,
    EndCapture,
    Wait,
    Load,
    Memory(MemoryCall),
    Other,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum MemoryCall {
    Allocate,
    AllocateRows,
    AllocateFromPool,
    Create,
    Map,
    Unmap,
    Release,
    Free,
    /// Only its time counts.
    Other,
}

impl MemoryCall {
    pub(super) fn frees(self) -> bool {
        matches!(self, Self::Unmap | Self::Release | Self::Free)
    }
}

impl DriverCall {
    /// These are heard only while tracing is on.
    pub(super) fn is_launch(self) -> bool {
        matches!(self, Self::LaunchKernel | Self::LaunchGraph | Self::Copy | Self::Set)
    }

    /// What these do outlasts a window's edge, so they are heard outside it too.
    pub(super) fn is_always_heard(self) -> bool {
        !self.is_launch() && self != Self::Other
    }

    pub(super) fn stall(self) -> Option<Stall> {
        match self {
            Self::Wait => Some(Stall::Waiting),
            Self::Memory(_) => Some(Stall::Allocating),
            Self::Load => Some(Stall::Loading),
            _ => None,
        }
    }

    /// Going by names finds the variants that each release adds. CUDA's runtime and its libraries
    /// all end in these functions.
    fn named(name: &str) -> Self {
        let calls = [
            ("cuLaunchHostFunc", Self::Other),
            ("cuLaunch", Self::LaunchKernel),
            ("cuMemcpy", Self::Copy),
            ("cuMemset", Self::Set),
            ("cuGraphLaunch", Self::LaunchGraph),
            ("cuGraphInstantiate", Self::Instantiate),
            ("cuStreamBeginCapture", Self::BeginCapture),
            ("cuStreamBeginRecapture", Self::BeginCapture),
            ("cuStreamEndCapture", Self::EndCapture),
            ("cuCtxSynchronize", Self::Wait),
            ("cuStreamSynchronize", Self::Wait),
            ("cuEventSynchronize", Self::Wait),
            ("cuModuleLoad", Self::Load),
            ("cuLibraryLoad", Self::Load),
            ("cuModuleGetFunction", Self::Load),
            ("cuLibraryGetKernel", Self::Load),
            ("cuLibraryGetModule", Self::Load),
            ("cuKernelGetFunction", Self::Load),
            ("cuFuncLoad", Self::Load),
            ("cuLinkAdd", Self::Load),
            ("cuLinkComplete", Self::Load),
            ("cuMemAlloc_v2", Self::Memory(MemoryCall::Allocate)),
            ("cuMemAllocManaged", Self::Memory(MemoryCall::Allocate)),
            ("cuMemAllocPitch_v2", Self::Memory(MemoryCall::AllocateRows)),
            ("cuMemAllocAsync", Self::Memory(MemoryCall::AllocateFromPool)),
            ("cuMemAllocFromPoolAsync", Self::Memory(MemoryCall::AllocateFromPool)),
            ("cuMemCreate", Self::Memory(MemoryCall::Create)),
            ("cuMemMapArray", Self::Other),
            ("cuMemMap", Self::Memory(MemoryCall::Map)),
            ("cuMemUnmap", Self::Memory(MemoryCall::Unmap)),
            ("cuMemRelease", Self::Memory(MemoryCall::Release)),
            ("cuMemFree_v2", Self::Memory(MemoryCall::Free)),
            ("cuMemFreeAsync", Self::Memory(MemoryCall::Free)),
            ("cuMemFreeHost", Self::Memory(MemoryCall::Other)),
            ("cuMemAllocHost", Self::Memory(MemoryCall::Other)),
            ("cuMemHostAlloc", Self::Memory(MemoryCall::Other)),
            ("cuMemHostRegister", Self::Memory(MemoryCall::Other)),
            ("cuMemHostUnregister", Self::Memory(MemoryCall::Other)),
            ("cuMemSetAccess", Self::Memory(MemoryCall::Other)),
            ("cuMemPoolTrimTo", Self::Memory(MemoryCall::Other)),
        ];
        calls.iter().find(|(start, _)| name.starts_with(start)).map_or(Self::Other, |call| call.1)
    }

    pub(super) fn by_id(cupti: &Cupti) -> Vec<Self> {
        let call = |id| {
            let mut name = ptr::null();
            // SAFETY: CUPTI writes a static C string, or null.
            let name = unsafe {
                (cupti.callback_name)(abi::CB_DOMAIN_DRIVER_API, id, &mut name);
                if name.is_null() { c"" } else { CStr::from_ptr(name) }
            };
            Self::named(name.to_str().unwrap_or_default())
        };
        (0..ID_LIMIT).map(call).collect()
    }
}

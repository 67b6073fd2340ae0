//! What each function of the driver does, by the number that CUPTI gives it.

use super::{abi, library::Cupti};
use std::{ffi::CStr, ptr};

/// Above the id of any function of the driver.
const ID_LIMIT: u32 = 2048;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum DriverCall {
    LaunchKernel,
    LaunchGraph,
    /// One of no bytes, or within the host, runs nothing on the GPU.
    CopyOrSet,
    Instantiate,
    BeginCapture,
    EndCapture,
    Other,
}

impl DriverCall {
    /// Those that are heard only while tracing is on.
    pub(super) const LAUNCHES: [Self; 3] = [Self::LaunchKernel, Self::LaunchGraph, Self::CopyOrSet];
    /// Those that are rare enough to be heard outside a window too.
    pub(super) const RARE: [Self; 3] = [Self::Instantiate, Self::BeginCapture, Self::EndCapture];

    /// Going by names finds the variants that each release adds. CUDA's runtime and its libraries
    /// all end in these functions.
    fn named(name: &str) -> Self {
        let calls = [
            ("cuLaunchHostFunc", Self::Other),
            ("cuLaunch", Self::LaunchKernel),
            ("cuMemcpy", Self::CopyOrSet),
            ("cuMemset", Self::CopyOrSet),
            ("cuGraphLaunch", Self::LaunchGraph),
            ("cuGraphInstantiate", Self::Instantiate),
            ("cuStreamBeginCapture", Self::BeginCapture),
            ("cuStreamBeginRecapture", Self::BeginCapture),
            ("cuStreamEndCapture", Self::EndCapture),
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

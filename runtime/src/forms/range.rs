//! Start/end ranges.

use super::{Form, entry_points, if_recorded::IfRecorded};
use crate::{
    Site,
    control::gate,
    event::hit::Hit,
    observer::Ids,
    outputs::{Output, each_output},
    site::callsite::Callsite,
    sys::keeping_errno,
    thread,
};
use std::fmt;

/// A range that may overlap others and move between threads. It ends when it is dropped.
///
/// ```
/// let request = gpu_range::start_range!("request");
/// std::thread::spawn(move || request.end()).join().unwrap();
/// ```
#[must_use = "the range ends when this is dropped"]
pub struct Range(IfRecorded<Started>);

/// What each output needs to end the range.
pub(crate) struct Started {
    pub(crate) site: &'static Site,
    outputs: u8,
    pub(crate) nvtx: u64,
    #[allow(dead_code, reason = "unused in a build without ROCTx")]
    pub(crate) roctx: u64,
    #[allow(dead_code, reason = "unused in a build without the recorder")]
    pub(crate) recorded: u64,
    pub(crate) observed: Option<Ids>,
}

impl Started {
    /// Unique among the ranges that are open.
    #[allow(dead_code, reason = "unused in a build without ITT")]
    pub(crate) fn address(&self) -> u64 {
        std::ptr::from_ref(self).addr() as u64
    }
}

impl Range {
    pub(crate) const IDLE: Self = Self(IfRecorded::IDLE);

    /// Ends the range, as dropping it does.
    #[inline]
    pub fn end(self) {}
}

impl Form for Range {
    #[inline(always)]
    fn idle(_: &'static Callsite) -> Self {
        Self::IDLE
    }

    fn record(hit: &Hit) -> Self {
        Self(IfRecorded::new(keeping_errno(|| {
            thread::with(|thread| {
                let mut range = Box::new(Started {
                    site: hit.site,
                    outputs: 0,
                    nvtx: 0,
                    roctx: 0,
                    recorded: 0,
                    observed: None,
                });
                each_output!(thread.outputs, gate::outputs(), |output| {
                    if output.start(hit, &mut range) {
                        range.outputs |= output.bit();
                    }
                });
                range
            })
        })))
    }

    entry_points!();
}

impl Drop for Started {
    fn drop(&mut self) {
        keeping_errno(|| {
            thread::with(|thread| {
                each_output!(thread.outputs, self.outputs, |output| output.end(self))
            })
        });
    }
}

impl fmt::Debug for Range {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Range").field(&self.0.get().map(|range| range.site)).finish()
    }
}

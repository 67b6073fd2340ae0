//! A range with `sync` or `stream`.

use super::{form::Form, guard::Guard};
use crate::if_recorded::IfRecorded;
use gpu_range_core::{Flag, Hit, Site, Value, sys::keeping_errno};
use gpu_range_device::{Stream, wait_for_range};
use std::fmt::Arguments;

pub struct OnDevice(#[allow(dead_code, reason = "it is only dropped")] IfRecorded<Open>);

struct Open {
    /// Ends after `drop` has waited.
    _guard: Guard,
    waits: bool,
    /// Only the recorder shows GPU times.
    #[cfg(feature = "recorder")]
    timing: Option<gpu_range_device::timing::Timing>,
    stream: Option<Stream>,
}

impl OnDevice {
    pub const IDLE: Self = Self(IfRecorded::IDLE);

    #[cold]
    #[inline]
    pub fn open(
        site: &'static Site,
        label: Option<Arguments>,
        values: &[Option<Value>],
        stream: Option<Stream>,
    ) -> Self {
        let open = Hit::new(site, values).with_formatted(label, |hit| {
            let is_admitted = hit.is_admitted();
            let (waits, stream) =
                (is_admitted && site.has(Flag::Sync), stream.filter(|_| is_admitted));
            keeping_errno(|| {
                if waits {
                    wait_for_range(stream.as_ref());
                }
                Open {
                    _guard: Guard::filtered(hit),
                    waits,
                    #[cfg(feature = "recorder")]
                    timing: stream.as_ref().and_then(|stream| begin_timing(hit, stream)),
                    stream,
                }
            })
        });
        Self(IfRecorded::new(Some(open)))
    }
}

#[cfg(feature = "recorder")]
fn begin_timing(hit: &Hit, stream: &Stream) -> Option<gpu_range_device::timing::Timing> {
    use gpu_range_device::timing::{Recipient, Timing};
    use gpu_range_recorder::{collect_with, gpu_range, is_recording};
    is_recording()
        .then(|| Timing::begin(hit, stream, Recipient { range: gpu_range, collect_with }))?
}

impl Drop for Open {
    #[inline]
    fn drop(&mut self) {
        keeping_errno(|| {
            #[cfg(feature = "recorder")]
            if let Some(timing) = self.timing.take() {
                timing.end();
            }
            if self.waits {
                wait_for_range(self.stream.as_ref());
            }
        });
    }
}

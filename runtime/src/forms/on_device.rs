//! A range with `sync` or `stream`.

use super::{Form, if_recorded::IfRecorded, with_hit};
use crate::{
    Guard, Site, Value,
    device::{Stream, timing::Timing, wait},
    site::Trait,
    sys::keeping_errno,
};
use std::fmt::Arguments;

pub struct OnDevice(#[allow(dead_code, reason = "it is only dropped")] IfRecorded<Open>);

struct Open {
    /// Ends after `drop` has waited.
    _guard: Guard,
    waits: bool,
    timing: Option<Timing>,
    stream: Option<Stream>,
}

impl OnDevice {
    pub const IDLE: Self = Self(IfRecorded::IDLE);

    #[inline(never)]
    pub fn open(
        site: &'static Site,
        label: Option<Arguments>,
        values: &[Option<Value>],
        stream: Option<Stream>,
    ) -> Self {
        let open = with_hit(site, label, values, |hit| {
            keeping_errno(|| {
                let waits = site.is(Trait::Sync);
                if waits {
                    wait::for_range(stream.as_ref());
                }
                let guard = Guard::record(hit);
                let timed = stream.as_ref().filter(|_| guard.is_recorded());
                let timing = timed.and_then(|stream| Timing::begin(hit, stream));
                Box::new(Open { _guard: guard, waits, timing, stream })
            })
        });
        Self(IfRecorded::new(Some(open)))
    }
}

impl Drop for Open {
    fn drop(&mut self) {
        keeping_errno(|| {
            if let Some(timing) = self.timing.take() {
                timing.end();
            }
            if self.waits {
                wait::for_range(self.stream.as_ref());
            }
        });
    }
}

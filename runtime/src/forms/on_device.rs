//! A range with `sync` or `stream`.

use super::{Form, with_hit};
use crate::{
    Guard, Site, Value,
    control::gate,
    device::{Stream, timing::Timing, wait},
    site::Trait,
    sys::keeping_errno,
};
use std::{fmt::Arguments, mem::ManuallyDrop};

pub struct OnDevice(
    // `drop` frees it out of line, so that no site carries the code to.
    ManuallyDrop<Option<Box<Open>>>,
);

struct Open {
    guard: Guard,
    waits: bool,
    timing: Option<Timing>,
    stream: Option<Stream>,
}

impl OnDevice {
    pub const IDLE: Self = Self(ManuallyDrop::new(None));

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
                Box::new(Open { guard, waits, timing, stream })
            })
        });
        Self(ManuallyDrop::new(Some(open)))
    }
}

impl Drop for OnDevice {
    #[inline]
    fn drop(&mut self) {
        #[cold]
        #[inline(never)]
        #[allow(clippy::boxed_local, reason = "it is unpacked out of line")]
        fn close(open: Box<Open>) {
            let Open { guard, waits, timing, stream } = *open;
            keeping_errno(|| {
                if let Some(timing) = timing {
                    timing.end();
                }
                if waits {
                    wait::for_range(stream.as_ref());
                }
            });
            drop(guard);
        }
        if gate::COMPILED_IN
            && let Some(open) = self.0.take()
        {
            close(open);
        }
    }
}

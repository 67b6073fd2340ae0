//! Marks and counters.

use super::{Form, entry_points};
use crate::{
    control::gate,
    event::hit::Hit,
    outputs::{Output, each_output},
    site::callsite::Callsite,
    sys::keeping_errno,
    thread,
};

pub struct Instant<const IS_COUNTER: bool>;
pub type Mark = Instant<false>;
pub type Counter = Instant<true>;

fn record(hit: &Hit, is_counter: bool) {
    keeping_errno(|| {
        thread::with(|thread| {
            each_output!(thread.outputs, gate::outputs(), |output| match hit.values {
                [Some(sample)] if is_counter => output.counter(hit, *sample),
                _ => output.mark(hit),
            });
        })
    });
}

impl<const IS_COUNTER: bool> Form for Instant<IS_COUNTER> {
    #[inline(always)]
    fn idle(_: &'static Callsite) -> Self {
        Self
    }

    #[inline]
    fn record(hit: &Hit) -> Self {
        record(hit, IS_COUNTER);
        Self
    }

    entry_points!();
}

//! The guard of a push/pop range.

use super::form::{Form, entry_points};
use crate::callsite::Callsite;
use gpu_range_core::{
    Hit, Value,
    emit::{self, Serial},
    gate,
};
use std::{marker::PhantomData, mem::ManuallyDrop};

/// A push/pop range that ends when this is dropped. It cannot leave its thread.
///
/// ```
/// let guard = gpu_range::Attributes::new("load").scoped();
/// drop(guard);
/// ```
#[derive(Debug)]
#[must_use = "the range ends when this is dropped"]
pub struct Guard {
    serial: Serial,
    _not_send: PhantomData<*const ()>,
}

impl Guard {
    pub(crate) const IDLE: Self = Self::new(0);

    #[inline(always)]
    pub(crate) const fn new(serial: Serial) -> Self {
        Self { serial, _not_send: PhantomData }
    }

    #[inline(always)]
    fn is_recorded(&self) -> bool {
        gate::COMPILED_IN && self.serial != 0
    }
}

impl Form for Guard {
    #[inline(always)]
    fn idle(_: &'static Callsite) -> Self {
        Self::IDLE
    }

    #[inline]
    fn record(hit: &Hit) -> Self {
        Self::new(emit::push(hit))
    }

    #[cold]
    #[inline]
    fn correlated(hit: Option<&Hit>, id: u64) -> Self {
        Self::new(emit::push_with(hit, Some(id), None))
    }

    entry_points!();
}

impl Drop for Guard {
    #[inline]
    fn drop(&mut self) {
        if self.is_recorded() {
            emit::pop(self.serial);
        }
    }
}

/// Ends the range of a C function's wrapper with its result.
#[inline]
pub fn returned(guard: Guard, result: Option<Value>) {
    #[cold]
    #[inline(never)]
    fn pop(serial: Serial, result: Option<Value>) {
        emit::pop_with(serial, result.as_ref());
    }
    if guard.is_recorded() {
        pop(ManuallyDrop::new(guard).serial, result);
    }
}

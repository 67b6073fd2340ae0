//! The guard of a push/pop range.

use super::{Form, entry_points};
use crate::{Value, control::gate, event::hit::Hit, site::callsite::Callsite, stack};
use std::{marker::PhantomData, mem};

/// A push/pop range that ends when this is dropped. It cannot leave its thread.
///
/// ```
/// let guard = gpu_range::Attributes::new("load").scoped();
/// drop(guard);
/// ```
#[derive(Debug)]
#[must_use = "the range ends when this is dropped"]
pub struct Guard {
    /// Zero if nothing recorded the range.
    depth: usize,
    _not_send: PhantomData<*const ()>,
}

impl Guard {
    pub(crate) const IDLE: Self = Self { depth: 0, _not_send: PhantomData };

    /// Ends the range, with the result of the function that it covers.
    #[cold]
    pub(crate) fn end_with(self, returned: Option<Value>) {
        stack::pop(self.depth, returned.as_ref());
        mem::forget(self);
    }

    #[inline(always)]
    pub(crate) fn is_recorded(&self) -> bool {
        gate::COMPILED_IN && self.depth != 0
    }
}

impl Form for Guard {
    #[inline(always)]
    fn idle(_: &'static Callsite) -> Self {
        Self::IDLE
    }

    #[inline(always)]
    fn record(hit: &Hit) -> Self {
        Self { depth: stack::push(hit), _not_send: PhantomData }
    }

    entry_points!();
}

impl Drop for Guard {
    #[inline]
    fn drop(&mut self) {
        if self.is_recorded() {
            pop(self.depth);
        }
    }
}

#[cold]
#[inline(never)]
pub(super) fn pop(depth: usize) {
    stack::pop(depth, None);
}

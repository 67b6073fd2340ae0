//! The guard of a push/pop range.

use super::{Form, with_hit};
use crate::{
    Site, Value,
    control::gate,
    event::hit::Hit,
    site::callsite::Callsite,
    stack::{self, ANY, Token},
};
use std::{fmt::Arguments, marker::PhantomData, mem::ManuallyDrop};

/// A push/pop range that ends when this is dropped. It cannot leave its thread.
///
/// ```
/// let guard = gpu_range::Attributes::new("load").scoped();
/// drop(guard);
/// ```
#[derive(Debug)]
#[must_use = "the range ends when this is dropped"]
pub struct Guard {
    token: Token,
    _not_send: PhantomData<*const ()>,
}

impl Guard {
    pub(crate) const IDLE: Self = Self::new(0);

    #[inline(always)]
    const fn new(token: Token) -> Self {
        Self { token, _not_send: PhantomData }
    }

    /// Leaves the range open.
    pub(crate) fn into_token(self) -> Token {
        ManuallyDrop::new(self).token
    }

    #[inline(always)]
    pub(crate) fn is_recorded(&self) -> bool {
        gate::COMPILED_IN && self.token != 0
    }
}

/// Calls the copy of `$function` that is compiled for `$outputs`. One tool alone is the usual
/// case, and its copy is about half the instructions of the general one.
macro_rules! specialized {
    ($outputs:expr, [$($only:ident)*], $function:ident $arguments:tt) => {
        match $outputs {
            $(gate::$only => $function::<{ gate::$only }> $arguments,)*
            _ => $function::<ANY> $arguments,
        }
    };
}

#[inline(never)]
fn push<const ONLY: u8>(hit: &Hit) -> Token {
    stack::push::<ONLY>(hit, gate::outputs())
}

#[inline(never)]
fn push_bare<const ONLY: u8>(callsite: &'static Callsite, site: &'static Site) -> Token {
    match ONLY {
        ANY => push_if_wanted(callsite),
        _ => stack::push::<ONLY>(&Hit::new(site, &[]), ONLY),
    }
}

#[inline(never)]
fn push_if_wanted(callsite: &'static Callsite) -> Token {
    callsite.wanted_past_gate().map_or(0, |site| push::<ANY>(&Hit::new(site, &[])))
}

impl Form for Guard {
    #[inline(always)]
    fn idle(_: &'static Callsite) -> Self {
        Self::IDLE
    }

    #[inline]
    fn record(hit: &Hit) -> Self {
        Self::new(specialized!(gate::outputs(), [NVTX RECORDER], push(hit)))
    }

    #[cold]
    #[inline(never)]
    fn bare_past_gate(callsite: &'static Callsite) -> Self {
        Self::new(match callsite.resolved() {
            None => push_if_wanted(callsite),
            Some(site) if !site.is_admitted() => 0,
            Some(site) => {
                specialized!(gate::outputs(), [NVTX RECORDER ROCTX ITT], push_bare(callsite, site))
            }
        })
    }

    #[inline(never)]
    fn open(site: &'static Site, label: Option<Arguments>, values: &[Option<Value>]) -> Self {
        with_hit(site, label, values, Self::record)
    }
}

impl Drop for Guard {
    #[inline]
    fn drop(&mut self) {
        if self.is_recorded() {
            pop(self.token);
        }
    }
}

#[cold]
#[inline(never)]
pub(super) fn pop(token: Token) {
    #[inline(never)]
    fn pop<const ONLY: u8>(token: Token) {
        stack::pop::<ONLY>(token, None);
    }
    specialized!(token as u8, [NVTX RECORDER ROCTX ITT], pop(token));
}

/// Ends a range with the result of the function that it covers.
#[cold]
#[inline(never)]
pub(super) fn pop_with(guard: Guard, returned: Option<&Value>) {
    stack::pop::<ANY>(guard.into_token(), returned);
}

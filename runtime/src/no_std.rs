//! What annotations expand to without `std`. They are type-checked, and nothing ever runs them.
#![allow(missing_docs, reason = "with `std`, the same names have docs")]

use crate::expansion::{error::NoOpenRange, hook::PollHook};
use core::{fmt::Arguments, marker::PhantomData};
use gpu_range_core::{Named, Spec, Value};
use gpu_range_device::Stream;

pub struct Callsite;

/// There is none. It is no empty type, which would make the arguments look unreachable.
pub struct Site(());

impl Callsite {
    pub const fn new(_: Spec) -> Self {
        Self
    }

    #[inline(always)]
    pub fn wanted(&'static self) -> Option<Site> {
        None
    }
}

pub trait Form: Default {
    #[inline(always)]
    fn idle(_: &'static Callsite) -> Self {
        Self::default()
    }

    #[inline(always)]
    fn bare(_: &'static Callsite) -> Self {
        Self::default()
    }

    fn open(_: Site, _: Option<Arguments>, _: &[Option<Value>]) -> Self {
        Self::default()
    }
}

#[derive(Debug, Default)]
#[must_use = "the range ends when this is dropped"]
pub struct Guard(PhantomData<*const ()>);

#[derive(Debug, Default)]
#[must_use = "the range ends when this is dropped"]
pub struct Range(());

#[derive(Clone, Default)]
pub struct Nothing;

pub struct OnDevice(PhantomData<Guard>);

pub use Nothing as AddedFields;
pub use Nothing as Counter;
pub use Nothing as EachPoll;
pub use Nothing as Manual;
pub use Nothing as Mark;
pub use Nothing as Text;
pub use Nothing as WholeLife;
pub use Nothing as Window;

impl Form for Guard {}
impl Form for Range {}
impl Form for Nothing {}

impl PollHook for Nothing {
    type Guard = ();

    #[inline(always)]
    fn no_range(&self) {}

    #[inline(always)]
    fn before_poll(&mut self) {}

    #[inline(always)]
    fn is_wanted(&self) -> bool {
        false
    }

    #[inline(always)]
    fn is_idle(&self) -> bool {
        true
    }
}

impl Nothing {
    #[inline(always)]
    pub fn open() -> Self {
        Self
    }

    pub fn format(_: Arguments) -> Self {
        Self
    }

    pub fn as_str(&self) -> &str {
        ""
    }
}

pub struct Windowed;

impl Windowed {
    #[inline(always)]
    #[allow(clippy::new_ret_no_self, reason = "there is no window to add")]
    pub fn new(hook: Nothing) -> Nothing {
        hook
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Parent(());

impl Parent {
    #[inline(always)]
    pub fn current() -> Self {
        Self(())
    }
}

pub use is_recording as is_open;

pub fn parent(_: &Parent) -> Option<Parent> {
    None
}

#[inline(always)]
pub fn adopt(_: Option<Parent>) -> Guard {
    Guard::default()
}

pub struct Adopted;

impl Adopted {
    #[inline(always)]
    #[allow(clippy::new_ret_no_self, reason = "there is no parent to add")]
    pub fn new(_: Option<Parent>, hook: Nothing) -> Nothing {
        hook
    }
}

impl Range {
    #[inline(always)]
    pub fn end(self) {}
}

impl OnDevice {
    pub const IDLE: Self = Self(PhantomData);

    pub fn open(_: Site, _: Option<Arguments>, _: &[Option<Value>], _: Option<Stream>) -> Self {
        Self::IDLE
    }
}

#[inline(always)]
pub fn returned(_: Guard, _: Option<Value>) {}

/// With no threads to count by, it never fails.
#[inline(always)]
pub fn pop_range() -> Result<(), NoOpenRange> {
    Ok(())
}

#[inline(always)]
pub fn is_recording() -> bool {
    false
}

pub fn set_enabled(_enabled: bool) {}

/// There is no filter to parse, so it never fails.
pub fn set_filter(_filter: impl AsRef<str>) -> Result<(), ParseFilterError> {
    Ok(())
}

pub use core::convert::Infallible as ParseFilterError;

pub fn with_correlation<R>(_id: u64, work: impl FnOnce() -> R) -> R {
    work()
}

pub fn name_thread(_name: impl AsRef<str>) {}

pub(crate) fn give_name(_: Named, _: &str) {}

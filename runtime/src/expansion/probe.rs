//! Choices by type that a macro cannot make. Method look-up makes them: it tries [`Probe`]'s
//! bounded methods first, and reaches [`Fallback`]'s through `Deref` when they do not apply.

use super::{
    field::Field,
    hook::PollHook,
    items::TimedIterator,
    timed::{ItemStream, Timed},
};
use core::{
    ops::Deref,
    ptr::{self, NonNull},
};
use gpu_range_core::Value;

#[repr(transparent)]
pub struct Probe<'a, T: ?Sized>(pub &'a T);

#[repr(transparent)]
pub struct Fallback<'a, T: ?Sized>(&'a T);

impl<'a, T: ?Sized> Deref for Probe<'a, T> {
    type Target = Fallback<'a, T>;

    #[inline]
    fn deref(&self) -> &Self::Target {
        // SAFETY: both types are transparent wrappers of `&'a T`.
        unsafe { &*ptr::from_ref(self).cast() }
    }
}

/// Not `Copy` itself, which would also claim an `Option<_>` whose contents are not yet inferred.
pub trait Scalar: Copy {}

impl<T: ?Sized> Scalar for &T {}

pub struct Copied<T>(T);

impl<T> Deref for Copied<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T: Scalar> Probe<'_, T> {
    /// Formatting takes an address. That of a copy leaves the variable in its register.
    #[inline]
    pub fn hold(&self) -> Copied<T> {
        Copied(*self.0)
    }
}

/// An argument or result of a C function that can be recorded without reading through it.
pub trait Foreign {
    fn record(&self) -> Value<'_>;
}

impl<'a, T: Foreign> Probe<'a, T> {
    #[inline]
    pub fn foreign(&self) -> Option<Value<'a>> {
        Some(self.0.record())
    }
}

impl<T: IntoIterator> Probe<'_, T> {
    /// What wraps the value as an iterator or a stream.
    #[inline(always)]
    pub fn items(&self) -> AsIterator {
        AsIterator
    }
}

pub struct AsIterator;
pub struct AsStream;

impl AsIterator {
    #[inline(always)]
    pub fn timed<T: IntoIterator, H: PollHook>(
        self,
        hook: H,
        source: T,
    ) -> TimedIterator<T::IntoIter, H> {
        TimedIterator::new(hook, source.into_iter())
    }
}

impl AsStream {
    #[inline(always)]
    pub fn timed<T: ItemStream, H: PollHook>(self, hook: H, source: T) -> Timed<T, H> {
        Timed::new(hook, source)
    }
}

impl<'a, T: ?Sized> Fallback<'a, T> {
    #[inline(always)]
    pub fn items(&self) -> AsStream {
        AsStream
    }

    #[inline]
    pub fn hold(&self) -> &'a T {
        self.0
    }

    #[inline]
    pub fn foreign(&self) -> Option<Value<'a>> {
        None
    }
}

macro_rules! primitives {
    ($($type:ty)*) => {$(
        impl Scalar for $type {}
        impl Foreign for $type {
            #[inline]
            fn record(&self) -> Value<'_> {
                self.value()
            }
        }
    )*};
}

primitives!(i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize f32 f64 bool char);

macro_rules! pointers {
    ($($type:ty, $this:ident => $raw:expr;)*) => {$(
        impl<T: ?Sized> Foreign for $type {
            #[inline]
            fn record(&self) -> Value<'_> {
                let $this = self;
                Value::Pointer($raw)
            }
        }
    )*};
}

pointers! {
    *const T, pointer => pointer.addr();
    *mut T, pointer => pointer.addr();
    NonNull<T>, pointer => pointer.addr().get();
    &T, reference => ptr::from_ref::<T>(reference).addr();
    &mut T, reference => ptr::from_ref::<T>(reference).addr();
    Option<NonNull<T>>, pointer => pointer.map_or(0, |pointer| pointer.addr().get());
    Option<&T>, reference => reference.map_or(0, |r| ptr::from_ref(r).addr());
    Option<&mut T>, reference => reference.as_deref().map_or(0, |r| ptr::from_ref(r).addr());
}

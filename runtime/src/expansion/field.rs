//! The Rust types that become values.

use core::{ptr::NonNull, time::Duration};
use gpu_range_core::{Integers, Value};

/// A primitive integer or float, or a reference to one: what a payload or a counter takes.
///
/// ```
/// gpu_range::mark!("loss", payload = 0.25_f32);
/// ```
#[diagnostic::on_unimplemented(
    message = "a payload or a counter's value must be a number, and `{Self}` is not",
    label = "not a primitive integer or float",
    note = "cast it with `as`, or record it in `fields(..)`"
)]
pub trait Number: Copy + sealed::Sealed {
    #[doc(hidden)]
    fn into_value(self) -> Value<'static>;
}

mod sealed {
    pub trait Sealed {}
    impl<N: Sealed> Sealed for &N {}
}

/// A type that `fields(..)` records without `%` or `?`.
///
/// A `Duration` goes in nanoseconds, and `None` is left out. Integers under 32 bits are widened. Slices
/// of integers, and 128-bit ones that do not fit in 64, go as text.
///
/// ```
/// use gpu_range::{Field, Value};
/// struct LayerId(u32);
/// impl Field for LayerId {
///     fn value(&self) -> Value<'_> {
///         Value::U32(self.0)
///     }
/// }
/// gpu_range::mark!("layer", fields(id = LayerId(3)));
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be recorded as a typed field",
    label = "write `%` before this to use `Display`, or `?` to use `Debug`",
    note = "typed fields are integers, floats, `bool`, `char`, pointers, strings, `Duration`, slices of integers, and an `Option` of any"
)]
pub trait Field {
    /// What to record.
    fn value(&self) -> Value<'_>;

    /// The same, unless the field is to be left out, as `None` is.
    #[inline]
    fn value_if_any(&self) -> Option<Value<'_>> {
        Some(self.value())
    }
}

macro_rules! fields {
    ($([$($generics:tt)*] $type:ty, $this:ident => $value:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Field for $type {
            #[inline]
            fn value(&self) -> Value<'_> {
                let $this = self;
                $value
            }
        }
    )*};
}

macro_rules! numbers {
    ($($variant:ident: $($type:ty)*;)*) => {$($(
        #[diagnostic::do_not_recommend]
        impl Number for $type {
            #[inline]
            fn into_value(self) -> Value<'static> {
                Value::$variant(self as _)
            }
        }
        impl sealed::Sealed for $type {}
        fields!([] $type, number => number.into_value(););
    )*)*};
}

numbers! {
    I32: i8 i16 i32; I64: i64 isize; I128: i128; F32: f32;
    U32: u8 u16 u32; U64: u64 usize; U128: u128; F64: f64;
}

#[diagnostic::do_not_recommend]
impl<N: Number> Number for &N {
    #[inline]
    fn into_value(self) -> Value<'static> {
        (*self).into_value()
    }
}

fields! {
    [] bool, flag => Value::Bool(*flag);
    [] char, c => Value::Char(*c);
    [] str, text => Value::Str(text);
    [T: ?Sized] *const T, pointer => Value::Pointer(pointer.addr());
    [T: ?Sized] *mut T, pointer => Value::Pointer(pointer.addr());
    [T: ?Sized] NonNull<T>, pointer => Value::Pointer(pointer.addr().get());
    [] Value<'_>, value => *value;
    [] Duration, time => Value::U64(time.as_nanos().try_into().unwrap_or(u64::MAX));
    [T: Integer] [T], list => Value::Integers(T::list(list));
    [T: Integer, const N: usize] [T; N], list => Value::Integers(T::list(list));
}

macro_rules! wrappers {
    ($([$($bound:tt)*] $type:ty, $this:ident => $inner:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T: Field $($bound)*> Field for $type {
            #[inline]
            fn value(&self) -> Value<'_> {
                self.value_if_any().unwrap_or(Value::Str("None"))
            }

            #[inline]
            fn value_if_any(&self) -> Option<Value<'_>> {
                let $this = self;
                T::value_if_any($inner)
            }
        }
    )*};
}

wrappers! {
    [+ ?Sized] &T, reference => reference;
    [+ ?Sized] &mut T, reference => reference;
    [] Option<T>, option => option.as_ref()?;
}

/// An element of a slice that is a field.
pub trait Integer: Sized {
    fn list(list: &[Self]) -> Integers<'_>;
}

macro_rules! integers {
    ($($type:ty)*) => {$(
        impl Integer for $type {
            #[inline]
            fn list(list: &[Self]) -> Integers<'_> {
                list.into()
            }
        }
    )*};
}

integers!(i8 i16 i32 i64 isize u8 u16 u32 u64 usize);

#[cfg(feature = "std")]
fields! {
    [T: Integer] Vec<T>, list => list[..].value();
    [T: Integer] Box<[T]>, list => list[..].value();
    [] String, text => Value::Str(text);
    [] std::borrow::Cow<'_, str>, text => Value::Str(text);
    [] Box<str>, text => Value::Str(text);
    [] std::rc::Rc<str>, text => Value::Str(text);
    [] std::sync::Arc<str>, text => Value::Str(text);
}

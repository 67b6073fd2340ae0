//! What the options' expressions are passed to. An error in one then points at the user's token.

use super::field::{Field, Number};
use gpu_range_core::Value;
use gpu_range_device::{AsStream, Stream};

/// A type in a C function's wrapper. The declaration draws its lints, so the wrapper must not.
pub type Unlinted<T> = T;

/// The value of a payload or a counter.
#[inline]
pub fn number<'a>(number: impl Number) -> Option<Value<'a>> {
    Some(number.into_value())
}

/// The value of a typed field.
#[inline]
pub fn field<T: Field + ?Sized>(field: &T) -> Option<Value<'_>> {
    Some(field.value())
}

/// The value of the `stream` option.
#[inline]
pub fn stream<S: AsStream + ?Sized>(stream: &S) -> Option<Stream> {
    Some(stream.as_stream())
}

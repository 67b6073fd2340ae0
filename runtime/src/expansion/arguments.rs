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
    field.value_if_any()
}

/// The value of the `stream` option.
#[inline]
pub fn stream<S: AsStream + ?Sized>(stream: &S) -> Option<Stream> {
    Some(stream.as_stream())
}

/// The value of the `correlation` option.
#[inline]
pub fn correlation<'a>(id: impl CorrelationId) -> Option<Value<'a>> {
    id.into_id().map(Value::U64)
}

#[diagnostic::on_unimplemented(
    message = "a correlation id must be an integer of up to 64 bits, and `{Self}` is not",
    label = "not such an integer",
    note = "for a UUID or a string, pass a hash of it, and record the text in `fields(..)`"
)]
pub trait CorrelationId: Copy {
    fn into_id(self) -> Option<u64>;
}

macro_rules! ids {
    ($([$($generics:tt)*] $type:ty, $this:ident => $id:expr;)* and $($integer:ty)*) => {
        $(#[diagnostic::do_not_recommend]
        impl<$($generics)*> CorrelationId for $type {
            #[inline]
            fn into_id(self) -> Option<u64> {
                let $this = self;
                $id
            }
        })*
        $(ids!([] $integer, id => Some(id as u64); and);)*
    };
}

ids! {
    [T: CorrelationId] &T, id => (*id).into_id();
    [T: CorrelationId] Option<T>, id => id?.into_id();
    and u8 u16 u32 u64 usize i8 i16 i32 i64 isize
}

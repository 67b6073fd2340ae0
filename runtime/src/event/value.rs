//! Typed values, and the Rust types that become them.

use super::text::Text;
use std::{borrow::Cow, fmt, ptr::NonNull, rc::Rc, sync::Arc};

/// A payload, a field or a counter's sample. Integers under 32 bits are widened to 32.
///
/// ```
/// use gpu_range::{Value, mark, testing};
/// let events = testing::record(|| mark!("load", fields(bytes = 7_u64, path = "a.bin")));
/// assert_eq!(events[0].field("bytes"), Some(Value::U64(7)));
/// assert_eq!(events[0].field("path"), Some(Value::Str("a.bin")));
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant is named after its type")]
pub enum Value<'a> {
    I32(i32),
    U32(u32),
    I64(i64),
    U64(u64),
    F32(f32),
    F64(f64),
    Bool(bool),
    /// An address, which is never read.
    Pointer(usize),
    I128(i128),
    U128(u128),
    Char(char),
    Str(&'a str),
}

/// How an output stores a value: in one word, or as text.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Kind {
    I32 = 1,
    U32,
    I64,
    U64,
    F32,
    F64,
    Bool,
    Pointer,
    Text,
}

impl<'a> Value<'a> {
    /// The kind, and the bits unless that is `Text`.
    #[inline(always)]
    pub(crate) fn word(&self) -> (Kind, u64) {
        match *self {
            Self::I32(n) => (Kind::I32, n as u64),
            Self::U32(n) => (Kind::U32, n.into()),
            Self::I64(n) => (Kind::I64, n as u64),
            Self::U64(n) => (Kind::U64, n),
            Self::F32(n) => (Kind::F32, n.to_bits().into()),
            Self::F64(n) => (Kind::F64, n.to_bits()),
            Self::Bool(flag) => (Kind::Bool, flag.into()),
            Self::Pointer(address) => (Kind::Pointer, address as u64),
            Self::I128(n) => i64::try_from(n).map_or((Kind::Text, 0), |n| (Kind::I64, n as u64)),
            Self::U128(n) => u64::try_from(n).map_or((Kind::Text, 0), |n| (Kind::U64, n)),
            Self::Char(_) | Self::Str(_) => (Kind::Text, 0),
        }
    }

    /// A counter's sample, in one of the three widest kinds.
    pub(crate) fn sample(&self) -> (Kind, u64) {
        let float = |n: f64| (Kind::F64, n.to_bits());
        match (*self, self.word()) {
            (_, (Kind::I32, bits)) => (Kind::I64, bits),
            (_, (Kind::U32, bits)) => (Kind::U64, bits),
            (Self::F32(n), _) => float(n.into()),
            (Self::I128(n), (Kind::Text, _)) => float(n as f64),
            (Self::U128(n), (Kind::Text, _)) => float(n as f64),
            (_, word) => word,
        }
    }

    pub(crate) fn text(&self) -> Text {
        match self {
            Self::Str(text) => Text::new(text),
            other => Text::format(format_args!("{other}")),
        }
    }
}

impl fmt::Display for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::I32(n) => n.fmt(f),
            Self::U32(n) => n.fmt(f),
            Self::I64(n) => n.fmt(f),
            Self::U64(n) => n.fmt(f),
            Self::I128(n) => n.fmt(f),
            Self::U128(n) => n.fmt(f),
            // `Debug` uses an exponent where `Display` would write 300 zeros.
            Self::F32(n) => fmt::Debug::fmt(n, f),
            Self::F64(n) => fmt::Debug::fmt(n, f),
            Self::Bool(flag) => flag.fmt(f),
            Self::Pointer(address) => write!(f, "{address:#x}"),
            Self::Char(c) => c.fmt(f),
            Self::Str(text) => text.fmt(f),
        }
    }
}

/// A value that has outlived its event.
#[derive(Clone, Debug)]
pub(crate) enum OwnedValue {
    Plain(Value<'static>),
    Str(Box<str>),
}

impl OwnedValue {
    pub(crate) fn new(value: Value) -> Self {
        Self::Plain(match value {
            Value::Str(text) => return Self::Str(Text::new(text).as_str().into()),
            Value::I32(n) => Value::I32(n),
            Value::U32(n) => Value::U32(n),
            Value::I64(n) => Value::I64(n),
            Value::U64(n) => Value::U64(n),
            Value::F32(n) => Value::F32(n),
            Value::F64(n) => Value::F64(n),
            Value::I128(n) => Value::I128(n),
            Value::U128(n) => Value::U128(n),
            Value::Bool(flag) => Value::Bool(flag),
            Value::Char(c) => Value::Char(c),
            Value::Pointer(address) => Value::Pointer(address),
        })
    }

    pub(crate) fn get(&self) -> Value<'_> {
        match self {
            Self::Plain(value) => *value,
            Self::Str(text) => Value::Str(text),
        }
    }
}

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
pub trait Number: Copy {
    #[doc(hidden)]
    fn into_value(self) -> Value<'static>;
}

/// A type that `fields(..)` records without `%` or `?`.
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
    note = "typed fields are integers, floats, `bool`, `char`, pointers and strings"
)]
pub trait Field {
    /// What to record.
    fn value(&self) -> Value<'_>;
}

macro_rules! fields {
    ($([$($generics:tt)*] $type:ty, $this:ident => $value:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Field for $type {
            #[inline(always)]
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
            #[inline(always)]
            fn into_value(self) -> Value<'static> {
                Value::$variant(self as _)
            }
        }
        fields!([] $type, number => number.into_value(););
    )*)*};
}

numbers! {
    I32: i8 i16 i32; I64: i64 isize; I128: i128; F32: f32;
    U32: u8 u16 u32; U64: u64 usize; U128: u128; F64: f64;
}

#[diagnostic::do_not_recommend]
impl<N: Number> Number for &N {
    #[inline(always)]
    fn into_value(self) -> Value<'static> {
        (*self).into_value()
    }
}

fields! {
    [] bool, flag => Value::Bool(*flag);
    [] char, c => Value::Char(*c);
    [] str, text => Value::Str(text);
    [] String, text => Value::Str(text);
    [] Cow<'_, str>, text => Value::Str(text);
    [] Box<str>, text => Value::Str(text);
    [] Rc<str>, text => Value::Str(text);
    [] Arc<str>, text => Value::Str(text);
    [T: ?Sized] *const T, pointer => Value::Pointer(pointer.addr());
    [T: ?Sized] *mut T, pointer => Value::Pointer(pointer.addr());
    [T: ?Sized] NonNull<T>, pointer => Value::Pointer(pointer.addr().get());
    [T: Field + ?Sized] &T, inner => (**inner).value();
    [T: Field + ?Sized] &mut T, inner => (**inner).value();
}

/// The value of a payload or a counter.
#[inline(always)]
pub fn number<'a>(number: impl Number) -> Option<Value<'a>> {
    Some(number.into_value())
}

/// The value of a typed field.
#[inline(always)]
pub fn field<T: Field + ?Sized>(field: &T) -> Option<Value<'_>> {
    Some(field.value())
}

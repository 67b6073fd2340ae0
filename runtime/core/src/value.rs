//! Typed values.

use core::fmt;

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
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "each variant is named after its type")]
pub enum ValueType {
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

impl ValueType {
    /// The type that casts to this number.
    #[inline]
    pub fn from_number(number: u64) -> Option<Self> {
        use ValueType::*;
        [I32, U32, I64, U64, F32, F64, Bool, Pointer, Text]
            .get(number.checked_sub(1)? as usize)
            .copied()
    }
}

impl Value<'_> {
    /// For outputs: the type, and the bits unless that is `Text`.
    #[inline]
    pub fn word(&self) -> (ValueType, u64) {
        match *self {
            Self::I32(n) => (ValueType::I32, n as u64),
            Self::U32(n) => (ValueType::U32, n.into()),
            Self::I64(n) => (ValueType::I64, n as u64),
            Self::U64(n) => (ValueType::U64, n),
            Self::F32(n) => (ValueType::F32, n.to_bits().into()),
            Self::F64(n) => (ValueType::F64, n.to_bits()),
            Self::Bool(flag) => (ValueType::Bool, flag.into()),
            Self::Pointer(address) => (ValueType::Pointer, address as u64),
            Self::I128(n) => {
                i64::try_from(n).map_or((ValueType::Text, 0), |n| (ValueType::I64, n as u64))
            }
            Self::U128(n) => u64::try_from(n).map_or((ValueType::Text, 0), |n| (ValueType::U64, n)),
            Self::Char(_) | Self::Str(_) => (ValueType::Text, 0),
        }
    }

    /// For outputs: a counter's sample, as an `I64`, a `U64` or an `F64`.
    pub fn sample(&self) -> (ValueType, u64) {
        let float = |n: f64| (ValueType::F64, n.to_bits());
        match (*self, self.word()) {
            (_, (ValueType::I32, bits)) => (ValueType::I64, bits),
            (_, (ValueType::U32, bits)) => (ValueType::U64, bits),
            (Self::F32(n), _) => float(n.into()),
            (Self::I128(n), (ValueType::Text, _)) => float(n as f64),
            (Self::U128(n), (ValueType::Text, _)) => float(n as f64),
            (_, word) => word,
        }
    }
}

impl Value<'_> {
    /// As `Display` writes it, but with less code.
    pub(crate) fn write(&self, out: &mut dyn fmt::Write) -> fmt::Result {
        let mut buffer = ryu::Buffer::new();
        let number: &dyn fmt::Display = match self {
            Self::F32(n) => return out.write_str(buffer.format(*n)),
            Self::F64(n) => return out.write_str(buffer.format(*n)),
            Self::Str(text) => return out.write_str(text),
            Self::Char(c) => return out.write_char(*c),
            Self::Bool(flag) => return out.write_str(if *flag { "true" } else { "false" }),
            Self::Pointer(address) => return write!(out, "{address:#x}"),
            Self::I32(n) => &i64::from(*n),
            Self::U32(n) => &u64::from(*n),
            Self::I64(n) => n,
            Self::U64(n) => n,
            Self::I128(n) => n,
            Self::U128(n) => n,
        };
        write!(out, "{number}")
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
            Self::Pointer(_) => self.write(f),
            Self::Char(c) => c.fmt(f),
            Self::Str(text) => text.fmt(f),
        }
    }
}

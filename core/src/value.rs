//! Typed values.

use crate::integers::Integers;
use core::fmt;

/// A payload, a field or a counter's sample. Integers under 32 bits are widened to 32, and a
/// `Duration` is a `U64` of nanoseconds.
///
/// ```
/// # use gpu_range_core::Value;
/// assert_eq!(Value::F32(0.1).to_string(), "0.1");
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[repr(u8)] // Outputs match on it for each value, and a plain tag is quicker than a niche.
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
    Integers(Integers<'a>),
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
            Self::F32(n) => write_float(*n, f),
            Self::F64(n) => write_float(*n, f),
            Self::Bool(flag) => flag.fmt(f),
            Self::Pointer(address) => write!(f, "{address:#x}"),
            Self::Integers(list) => list.fmt(f),
            Self::Char(c) => c.fmt(f),
            Self::Str(text) => text.fmt(f),
        }
    }
}

/// Digits that read back the same. std's formatter would add 30 KiB to every program, and ryu 17.
fn write_float(number: impl dtoa::Float, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    let mut buffer = dtoa::Buffer::new();
    let text = buffer.format(number);
    let digits = text.strip_prefix('-');
    f.pad_integral(digits.is_none(), "", digits.unwrap_or(text))
}

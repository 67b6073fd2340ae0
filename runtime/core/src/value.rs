//! Typed values.

use core::fmt;
use gpu_range_common::Integers;

/// A payload, a field or a counter's sample. Integers under 32 bits are widened to 32, and a
/// `Duration` is a `U64` of nanoseconds.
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
    Integers(Integers<'a>),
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
            Self::Integers(list) => list,
            Self::I64(n) => n,
            Self::U64(n) => n,
            Self::I128(n) => {
                return write_wide(if *n < 0 { "-" } else { "" }, n.unsigned_abs(), out);
            }
            Self::U128(n) => return write_wide("", *n, out),
        };
        write!(out, "{number}")
    }
}

/// In pieces of 64 bits, which spares a program the formatter for 128.
#[cold]
fn write_wide(sign: &str, n: u128, out: &mut dyn fmt::Write) -> fmt::Result {
    const PIECE: u128 = 10_u128.pow(19);
    if n < PIECE {
        return write!(out, "{sign}{}", n as u64);
    }
    write_wide(sign, n / PIECE, out)?;
    write!(out, "{:019}", (n % PIECE) as u64)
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
            Self::Pointer(_) | Self::Integers(_) => self.write(f),
            Self::Char(c) => c.fmt(f),
            Self::Str(text) => text.fmt(f),
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::{Value, text::Text};
    use proptest::{prelude::*, test_runner::RngSeed};

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(5), ..Default::default() })]

        #[test]
        fn wide_integers_are_written_as_std_writes_them(bits: u128, shift in 0..128, power in 0..39_u32) {
            for n in [bits >> shift, 10_u128.pow(power), 1 << 127] {
                prop_assert_eq!(Text::of_value(&Value::U128(n)).as_str().to_owned(), n.to_string());
                let n = (n as i128).wrapping_neg();
                prop_assert_eq!(Text::of_value(&Value::I128(n)).as_str().to_owned(), n.to_string());
            }
        }
    }
}

//! Values as text.

use crate::value::Value;
use core::fmt;

/// As `Display` writes it, but with less code.
pub(crate) fn write(value: &Value, out: &mut dyn fmt::Write) -> fmt::Result {
    let mut buffer = ryu::Buffer::new();
    let number: &dyn fmt::Display = match value {
        Value::F32(n) => return out.write_str(buffer.format(*n)),
        Value::F64(n) => return out.write_str(buffer.format(*n)),
        Value::Str(text) => return out.write_str(text),
        Value::Char(c) => return out.write_char(*c),
        Value::Bool(flag) => return out.write_str(if *flag { "true" } else { "false" }),
        Value::Pointer(address) => return write!(out, "{address:#x}"),
        Value::I32(n) => &i64::from(*n),
        Value::U32(n) => &u64::from(*n),
        Value::Integers(list) => list,
        Value::I64(n) => n,
        Value::U64(n) => n,
        Value::I128(n) => {
            return write_wide(if *n < 0 { "-" } else { "" }, n.unsigned_abs(), out);
        }
        Value::U128(n) => return write_wide("", *n, out),
    };
    write!(out, "{number}")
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

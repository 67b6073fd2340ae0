//! Values as outputs store them.

use crate::value::Value;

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

/// A value in one word.
pub trait AsWord {
    /// The type, and the bits unless that is `Text`.
    fn word(&self) -> (ValueType, u64);

    /// A counter's sample, as an `I64`, a `U64` or an `F64`.
    fn sample(&self) -> (ValueType, u64);
}

impl AsWord for Value<'_> {
    #[inline]
    fn word(&self) -> (ValueType, u64) {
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
            _ => (ValueType::Text, 0),
        }
    }

    #[inline]
    fn sample(&self) -> (ValueType, u64) {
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

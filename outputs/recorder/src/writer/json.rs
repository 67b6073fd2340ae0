//! The pieces of Chrome's trace format.

use gpu_range_core::{
    Value,
    text::{Text, json_escape},
};

pub(super) trait Json {
    fn raw(&mut self, text: impl AsRef<[u8]>) -> &mut Self;
    fn integer(&mut self, number: impl itoa::Integer) -> &mut Self;
    fn string(&mut self, text: &str) -> &mut Self;
    fn value(&mut self, value: Value) -> &mut Self;
    /// Nanoseconds, as the microseconds that the format wants.
    fn time(&mut self, nanoseconds: u64) -> &mut Self;
    /// The timestamp, phase and length of a complete event.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn span(&mut self, begin: u64, end: u64) -> &mut Self {
        self.time(begin).raw(r#","ph":"X","dur":"#).time(end - begin)
    }
}

impl Json for Vec<u8> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn raw(&mut self, text: impl AsRef<[u8]>) -> &mut Self {
        self.extend_from_slice(text.as_ref());
        self
    }

    #[inline]
    fn integer(&mut self, number: impl itoa::Integer) -> &mut Self {
        self.raw(itoa::Buffer::new().format(number))
    }

    fn string(&mut self, text: &str) -> &mut Self {
        let mut rest = text.as_bytes();
        self.push(b'"');
        while let Some((index, escape)) =
            rest.iter().enumerate().find_map(|(index, byte)| Some((index, json_escape(*byte)?)))
        {
            self.raw(&rest[..index]).raw(escape);
            rest = &rest[index + 1..];
        }
        self.raw(rest).raw("\"")
    }

    fn value(&mut self, value: Value) -> &mut Self {
        match value {
            Value::I64(n) => self.integer(n),
            // Perfetto would read it as a negative number.
            Value::U64(n) if n > i64::MAX as u64 => self.raw("\"").integer(n).raw("\""),
            Value::U64(n) => self.integer(n),
            // The same goes for a float this large, unless it has an exponent.
            Value::F32(n) if n.is_finite() && n.abs() > 1e18 => self.raw(format!("{n:e}")),
            Value::F64(n) if n.is_finite() && n.abs() > 1e18 => self.raw(format!("{n:e}")),
            Value::F32(n) if n.is_finite() => self.raw(Text::of_value(&value).as_str()),
            Value::F64(n) if n.is_finite() => self.raw(Text::of_value(&value).as_str()),
            Value::Bool(flag) => self.raw(if flag { "true" } else { "false" }),
            Value::Str(text) => self.string(text),
            other => self.string(Text::of_value(&other).as_str()),
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn time(&mut self, nanoseconds: u64) -> &mut Self {
        let digit = |place: u64| b'0' + (nanoseconds % 1000 / place % 10) as u8;
        match nanoseconds / 1000 {
            0 => self.raw([b'0', b'.', digit(100), digit(10), digit(1)]),
            whole => self.integer(whole).raw([b'.', digit(100), digit(10), digit(1)]),
        }
    }
}

//! The pieces of Chrome's trace format.

use gpu_range_core::{Value, text::Text};
use std::io::Write;

pub(super) trait Json {
    fn raw(&mut self, text: impl AsRef<[u8]>) -> &mut Self;
    fn integer(&mut self, number: impl itoa::Integer) -> &mut Self;
    fn string(&mut self, text: &str) -> &mut Self;
    fn value(&mut self, value: Value) -> &mut Self;
    /// Nanoseconds, as the microseconds that the format wants.
    fn time(&mut self, nanoseconds: u64) -> &mut Self;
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

    // Linking serde_json for this would add its `PartialEq` impls on integers to the user's
    // program, and those break type inference in code such as `assert_eq!(numbers, vec![])`.
    fn string(&mut self, text: &str) -> &mut Self {
        let needs_escape = |byte: &u8| matches!(byte, ..b' ' | b'"' | b'\\');
        let mut rest = text.as_bytes();
        self.push(b'"');
        while let Some(index) = rest.iter().position(needs_escape) {
            self.raw(&rest[..index]);
            // Perfetto shows the four-digit form as it stands, so that is the last resort.
            match rest[index] {
                byte @ (b'"' | b'\\') => _ = self.raw([b'\\', byte]),
                b'\n' => _ = self.raw("\\n"),
                b'\r' => _ = self.raw("\\r"),
                b'\t' => _ = self.raw("\\t"),
                0x08 => _ = self.raw("\\b"),
                0x0c => _ = self.raw("\\f"),
                byte => _ = write!(self, "\\u{byte:04x}"),
            }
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
            Value::F32(n) if n.is_finite() => self.raw(zmij::Buffer::new().format_finite(n)),
            Value::F64(n) if n.is_finite() => self.raw(zmij::Buffer::new().format_finite(n)),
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

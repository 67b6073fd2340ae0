//! The pieces of Chrome's trace format.

use crate::{Site, Value};

pub(super) trait Json {
    fn raw(&mut self, text: impl AsRef<[u8]>) -> &mut Self;
    fn integer(&mut self, number: impl itoa::Integer) -> &mut Self;
    fn string(&mut self, text: &str) -> &mut Self;
    fn value(&mut self, value: Value) -> &mut Self;
    /// Nanoseconds, as the microseconds that the format wants.
    fn time(&mut self, nanoseconds: u64) -> &mut Self;
}

impl Json for Vec<u8> {
    #[inline(always)]
    fn raw(&mut self, text: impl AsRef<[u8]>) -> &mut Self {
        self.extend_from_slice(text.as_ref());
        self
    }

    #[inline]
    fn integer(&mut self, number: impl itoa::Integer) -> &mut Self {
        self.raw(itoa::Buffer::new().format(number))
    }

    fn string(&mut self, text: &str) -> &mut Self {
        _ = serde_json::to_writer(&mut *self, text);
        self
    }

    fn value(&mut self, value: Value) -> &mut Self {
        _ = match value {
            Value::I32(n) => return self.integer(n),
            Value::U32(n) => return self.integer(n),
            Value::I64(n) => return self.integer(n),
            Value::U64(n) => return self.integer(n),
            Value::Str(text) => return self.string(text),
            Value::Bool(flag) => serde_json::to_writer(&mut *self, &flag),
            Value::F32(n) if n.is_finite() => serde_json::to_writer(&mut *self, &n),
            Value::F64(n) if n.is_finite() => serde_json::to_writer(&mut *self, &n),
            other => return self.string(other.text().as_str()),
        };
        self
    }

    #[inline(always)]
    fn time(&mut self, nanoseconds: u64) -> &mut Self {
        let digit = |place: u64| b'0' + (nanoseconds % 1000 / place % 10) as u8;
        match nanoseconds / 1000 {
            0 => self.raw([b'0', b'.', digit(100), digit(10), digit(1)]),
            whole => self.integer(whole).raw([b'.', digit(100), digit(10), digit(1)]),
        }
    }
}

/// The `cat` member: the domain and the category, as the list that the format takes.
pub(super) fn categories(site: &Site) -> Vec<u8> {
    let names: Vec<_> = [site.domain(), site.category()].into_iter().flatten().collect();
    let mut member = Vec::new();
    if !names.is_empty() {
        member.raw(r#","cat":"#).string(&names.join(","));
    }
    member
}

//! Text as profilers take it: bounded, and with one NUL, at the end.

use crate::{limits::TEXT_LIMIT, value::Value};
use std::{
    ffi::c_char,
    fmt::{self, Write},
};

const INLINE: usize = 256;

/// A string and the NUL after it.
#[derive(Clone, Copy)]
pub struct CText<'a>(pub(crate) &'a str);

impl<'a> CText<'a> {
    /// Without the NUL.
    #[inline]
    pub fn as_str(self) -> &'a str {
        // SAFETY: the last byte is the NUL, which is a character of its own.
        unsafe { self.0.get_unchecked(..self.0.len() - 1) }
    }

    /// For a C function.
    #[inline]
    pub fn as_ptr(self) -> *const c_char {
        self.0.as_ptr().cast()
    }

    /// With the NUL.
    pub fn bytes_with_nul(self) -> &'a [u8] {
        self.0.as_bytes()
    }
}

/// An owned `CText`, on the stack up to 256 bytes. Writes fail once it is cut, which stops a
/// long `Display` early. It is large, so hot paths fill it in place.
#[derive(Clone)]
pub struct Text {
    /// The text and zeros after it, until it outgrows them.
    inline: [u8; INLINE + 1],
    length: usize,
    /// After that, the text and its NUL.
    heap: String,
    is_cut: bool,
}

impl Write for Text {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        let end = self.length + text.len();
        match self.inline[..INLINE].get_mut(self.length..end) {
            Some(place) if self.heap.is_empty() && !text.as_bytes().contains(&0) => {
                place.copy_from_slice(text.as_bytes());
                self.length = end;
                Ok(())
            }
            _ => self.write_to_heap(text),
        }
    }
}

impl fmt::Debug for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_str().fmt(f)
    }
}

impl Text {
    /// No text.
    pub const EMPTY: Self =
        Self { inline: [0; INLINE + 1], length: 0, heap: String::new(), is_cut: false };

    #[cold]
    fn write_to_heap(&mut self, text: &str) -> fmt::Result {
        if self.is_cut {
            return Err(fmt::Error);
        }
        if self.heap.is_empty() {
            self.heap = self.as_c().0.to_owned();
        }
        self.heap.pop();
        let characters = text.chars().take(TEXT_LIMIT + 1);
        self.heap
            .extend(characters.map(|c| if c == '\0' { char::REPLACEMENT_CHARACTER } else { c }));
        self.is_cut = self.heap.len() > TEXT_LIMIT;
        if self.is_cut {
            let room = TEXT_LIMIT - '…'.len_utf8();
            self.heap.truncate((0..=room).rfind(|at| self.heap.is_char_boundary(*at)).unwrap_or(0));
            self.heap.push('…');
        }
        self.heap.push('\0');
        if self.is_cut { Err(fmt::Error) } else { Ok(()) }
    }

    /// Keeps what was written before an error, be it the cut or a `Display`'s own.
    #[inline]
    pub fn build(write: impl FnOnce(&mut Self) -> fmt::Result) -> Self {
        let mut text = Self::EMPTY;
        _ = write(&mut text);
        text
    }

    /// Formats, and stops at the limit.
    pub fn format(arguments: fmt::Arguments) -> Self {
        Self::build(|text| text.write_fmt(arguments))
    }

    /// A copy of `content`, within the limit.
    pub fn new(content: &str) -> Self {
        Self::build(|text| text.write_str(content))
    }

    /// A value, as an output that has no type for it shows it.
    pub fn of_value(value: &Value) -> Self {
        match value {
            Value::Str(text) => Self::new(text),
            _ => Self::format(format_args!("{value}")),
        }
    }

    /// With its NUL.
    #[inline]
    pub fn as_c(&self) -> CText<'_> {
        if !self.heap.is_empty() {
            return CText(&self.heap);
        }
        // SAFETY: these are whole characters, and the zero after them.
        CText(unsafe { str::from_utf8_unchecked(&self.inline[..=self.length]) })
    }

    /// A copy for the rest of the run.
    pub fn leak(&self) -> CText<'static> {
        CText(self.as_c().0.to_owned().leak())
    }

    /// Without the NUL.
    #[inline]
    pub fn as_str(&self) -> &str {
        self.as_c().as_str()
    }

    /// For a C function.
    #[inline]
    pub fn as_ptr(&self) -> *const c_char {
        self.as_c().as_ptr()
    }
}

/// Whether a path or a variable's value, which need not be UTF-8, has this text in it.
pub fn contains(bytes: &[u8], part: &str) -> bool {
    bytes.windows(part.len()).any(|window| window == part.as_bytes())
}

/// How a JSON string spells this byte, unless it stands for itself. serde_json would add impls of
/// `PartialEq` to the user's program, which break type inference in `assert_eq!(numbers, vec![])`.
#[inline]
pub fn json_escape(byte: u8) -> Option<&'static str> {
    const CONTROLS: &str = "\
        \\u0000\\u0001\\u0002\\u0003\\u0004\\u0005\\u0006\\u0007\\u0008\\u0009\\u000a\
        \\u000b\\u000c\\u000d\\u000e\\u000f\\u0010\\u0011\\u0012\\u0013\\u0014\\u0015\
        \\u0016\\u0017\\u0018\\u0019\\u001a\\u001b\\u001c\\u001d\\u001e\\u001f";
    match byte {
        b'"' => Some("\\\""),
        b'\\' => Some("\\\\"),
        b' '.. => None,
        b'\n' => Some("\\n"),
        b'\r' => Some("\\r"),
        b'\t' => Some("\\t"),
        0x08 => Some("\\b"),
        0x0c => Some("\\f"),
        // Perfetto shows this form as it stands, so it is the last resort.
        _ => CONTROLS.get(usize::from(byte) * 6..)?.get(..6),
    }
}

/// The bytes in memory order, with zeros to fill the last word.
#[inline]
pub fn words(bytes: &[u8]) -> impl Iterator<Item = u64> {
    let (whole, rest) = bytes.as_chunks();
    let last = rest.iter().rfold(0, |word, byte| word << 8 | u64::from(*byte)).to_le();
    whole.iter().map(|word| u64::from_ne_bytes(*word)).chain((!rest.is_empty()).then_some(last))
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::{prelude::*, test_runner::RngSeed};

    #[test]
    fn the_limits_are_exact() {
        assert_eq!(Text::new(&"x".repeat(256)).heap, "");
        assert_eq!(Text::new(&"x".repeat(TEXT_LIMIT)).as_str(), "x".repeat(TEXT_LIMIT));
        assert_eq!(
            Text::new(&"x".repeat(TEXT_LIMIT + 1)).as_str(),
            "x".repeat(TEXT_LIMIT - 3) + "…"
        );
    }

    #[test]
    fn every_control_character_has_its_own_escape() {
        for byte in (0..0x20).filter(|byte| !b"\n\r\t\x08\x0c".contains(byte)) {
            assert_eq!(json_escape(byte), Some(&*format!("\\u{byte:04x}")));
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(5), ..Default::default() })]

        #[test]
        fn any_pieces_give_a_bounded_c_string(pieces in prop::collection::vec(("[aé€😀\\x00]{1,3}", 0..400usize), 0..6)) {
            let pieces: Vec<_> = pieces.iter().map(|(piece, count)| piece.repeat(*count)).collect();
            let text = Text::build(|text| {
                pieces.iter().for_each(|piece| _ = text.write_str(piece));
                Ok(())
            });
            let got = std::ffi::CStr::from_bytes_with_nul(text.as_c().bytes_with_nul())?.to_str()?;
            let whole = pieces.concat().replace('\0', "\u{fffd}");
            match got.strip_suffix('…') {
                Some(kept) => prop_assert!(whole.len() > TEXT_LIMIT && whole.starts_with(kept) && (TEXT_LIMIT - 3..=TEXT_LIMIT).contains(&got.len())),
                None => prop_assert!(got == whole && got.len() <= TEXT_LIMIT),
            }
        }
    }
}

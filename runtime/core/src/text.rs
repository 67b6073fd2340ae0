//! Text as profilers take it: bounded, and with one NUL, at the end.

use crate::value::Value;
use gpu_range_common::TEXT_LIMIT;
use std::{
    ffi::c_char,
    fmt::{self, Write},
};

const INLINE: usize = 256;
const SHORT: usize = 32;
const CUT_MARK: &str = "…";

/// A string and the NUL after it.
#[derive(Clone, Copy)]
pub struct CText<'a>(pub(crate) &'a str);

impl<'a> CText<'a> {
    /// Without the NUL.
    #[inline]
    pub fn as_str(self) -> &'a str {
        &self.0[..self.0.len() - 1]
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
    /// After that, the text and a NUL.
    heap: String,
    is_cut: bool,
}

impl Write for Text {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        let end = self.length + text.len();
        if end > INLINE || !self.heap.is_empty() {
            return self.write_to_heap(text);
        }
        let (bytes, place) = (text.as_bytes(), &mut self.inline[self.length..end]);
        if bytes.len() > SHORT && !bytes.contains(&0) {
            place.copy_from_slice(bytes);
        } else {
            // For a short piece, one pass beats two calls. Indexing is quick in debug builds too.
            let mut index = 0;
            while index < bytes.len() {
                if bytes[index] == 0 {
                    return self.write_to_heap(text);
                }
                place[index] = bytes[index];
                index += 1;
            }
        }
        self.length = end;
        Ok(())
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
    #[allow(clippy::single_char_add_str, reason = "`push` would link an encoder")]
    fn write_to_heap(&mut self, text: &str) -> fmt::Result {
        if self.is_cut {
            return Err(fmt::Error);
        }
        if self.heap.pop().is_none() {
            self.heap = String::from_utf8_lossy(&self.inline[..self.length]).into_owned();
        }
        // No more is copied than can decide where the cut falls.
        let mut rest = &text[..boundary_before(text, TEXT_LIMIT + 4)];
        while let Some((piece, after)) = split_once(rest, b'\0') {
            self.heap.push_str(piece);
            self.heap.push_str("\u{fffd}");
            rest = after;
        }
        self.heap.push_str(rest);
        self.is_cut = self.heap.len() > TEXT_LIMIT;
        if self.is_cut {
            self.heap.truncate(boundary_before(&self.heap, TEXT_LIMIT - CUT_MARK.len()));
            self.heap.push_str(CUT_MARK);
        }
        self.heap.push_str("\0");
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
            other => Self::format(format_args!("{other}")),
        }
    }

    /// Ends a label with `::group`, if there is one.
    pub(crate) fn write_group(&mut self, group: Option<&str>) -> fmt::Result {
        group.map_or(Ok(()), |group| write!(self, "::{group}"))
    }

    /// With its NUL.
    #[inline]
    pub fn as_c(&self) -> CText<'_> {
        if !self.heap.is_empty() {
            return CText(&self.heap);
        }
        // SAFETY: these are whole strings, and one of the zeros after them.
        CText(unsafe { str::from_utf8_unchecked(&self.inline[..=self.length]) })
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

fn boundary_before(text: &str, limit: usize) -> usize {
    (0..=limit.min(text.len())).rfind(|at| text.is_char_boundary(*at)).unwrap_or(0)
}

/// The bytes in memory order, with zeros to fill the last word.
pub fn words(bytes: &[u8]) -> impl Iterator<Item = u64> {
    let (whole, rest) = bytes.as_chunks::<8>();
    let last = (!rest.is_empty())
        .then(|| rest.iter().rfold(0, |word, byte| word << 8 | u64::from(*byte)).to_le());
    whole.iter().map(|word| u64::from_ne_bytes(*word)).chain(last)
}

/// Unlike the standard hasher, this is the same in every build, and small.
pub fn stable_hash(text: &str) -> u64 {
    mix(words(text.as_bytes()).fold(1, mix), 0)
}

/// Adds a word to a hash.
#[inline]
pub fn mix(hash: u64, word: u64) -> u64 {
    (hash.rotate_left(29) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

/// Where `part` starts. std's searchers are quicker on long text, but add kilobytes to a program.
pub fn find(text: &[u8], part: &str) -> Option<usize> {
    (0..text.len()).find(|start| text[*start..].starts_with(part.as_bytes()))
}

/// The text on each side of the first `separator`, which is ASCII.
pub fn split_once(text: &str, separator: u8) -> Option<(&str, &str)> {
    let index = text.bytes().position(|byte| byte == separator)?;
    Some((text.get(..index)?, text.get(index + 1..)?))
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::{prelude::*, test_runner::RngSeed};

    #[test]
    fn the_limits_are_exact() {
        assert_eq!(Text::new(&"x".repeat(256)).heap.capacity(), 0);
        assert_eq!(Text::new(&"x".repeat(TEXT_LIMIT)).as_str(), "x".repeat(TEXT_LIMIT));
        assert_eq!(
            Text::new(&"x".repeat(TEXT_LIMIT + 1)).as_str(),
            "x".repeat(TEXT_LIMIT - 3) + "…"
        );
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

//! Text as profilers take it: bounded, and with one NUL, at the end.

use std::{
    ffi::c_char,
    fmt::{self, Write},
};

/// The most bytes in a label or a string value.
pub(crate) const LIMIT: usize = 4096;
const INLINE: usize = 256;
const SHORT: usize = 32;
const CUT_MARK: &str = "…";

/// A string and the NUL after it.
#[derive(Clone, Copy)]
pub(crate) struct CText<'a>(&'a str);

impl<'a> CText<'a> {
    #[inline]
    pub(crate) fn as_str(self) -> &'a str {
        &self.0[..self.0.len() - 1]
    }

    #[inline]
    pub(crate) fn as_ptr(self) -> *const c_char {
        self.0.as_ptr().cast()
    }

    pub(crate) fn bytes_with_nul(self) -> &'a [u8] {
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
    #[inline]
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

impl Text {
    pub(crate) const EMPTY: Self =
        Self { inline: [0; INLINE + 1], length: 0, heap: String::new(), is_cut: false };

    #[cold]
    fn write_to_heap(&mut self, text: &str) -> fmt::Result {
        if self.is_cut {
            return Err(fmt::Error);
        }
        if self.heap.pop().is_none() {
            self.heap = String::from_utf8_lossy(&self.inline[..self.length]).into_owned();
        }
        // No more is copied than can decide where the cut falls.
        let mut pieces = text[..boundary_before(text, LIMIT + 4)].split('\0');
        self.heap.extend(pieces.next());
        pieces.for_each(|piece| self.heap.extend(["\u{fffd}", piece]));
        self.is_cut = self.heap.len() > LIMIT;
        if self.is_cut {
            self.heap.truncate(boundary_before(&self.heap, LIMIT - CUT_MARK.len()));
            self.heap.push_str(CUT_MARK);
        }
        self.heap.push('\0');
        if self.is_cut { Err(fmt::Error) } else { Ok(()) }
    }

    /// Keeps what was written before an error, be it the cut or a `Display`'s own.
    #[inline]
    pub(crate) fn build(write: impl FnOnce(&mut Self) -> fmt::Result) -> Self {
        let mut text = Self::EMPTY;
        _ = write(&mut text);
        text
    }

    pub fn format(arguments: fmt::Arguments) -> Self {
        Self::build(|text| text.write_fmt(arguments))
    }

    pub(crate) fn new(content: &str) -> Self {
        Self::build(|text| text.write_str(content))
    }

    #[inline]
    pub(crate) fn write_label(&mut self, name: fmt::Arguments, group: Option<&str>) {
        _ = self.write_fmt(name);
        if let Some(group) = group {
            _ = write!(self, "::{group}");
        }
    }

    #[inline]
    pub(crate) fn as_c(&self) -> CText<'_> {
        if !self.heap.is_empty() {
            return CText(&self.heap);
        }
        // SAFETY: these are whole strings, and one of the zeros after them.
        CText(unsafe { str::from_utf8_unchecked(&self.inline[..=self.length]) })
    }

    #[inline]
    pub fn as_str(&self) -> &str {
        self.as_c().as_str()
    }

    #[inline]
    pub(crate) fn as_ptr(&self) -> *const c_char {
        self.as_c().as_ptr()
    }

    pub(crate) fn leak(&self) -> CText<'static> {
        CText(self.as_c().0.to_owned().leak())
    }
}

fn boundary_before(text: &str, limit: usize) -> usize {
    (0..=limit.min(text.len())).rfind(|at| text.is_char_boundary(*at)).unwrap_or(0)
}

/// The bytes in memory order, with zeros to fill the last word.
pub(crate) fn words(bytes: &[u8]) -> impl Iterator<Item = u64> {
    let (whole, rest) = bytes.as_chunks::<8>();
    let last = (!rest.is_empty())
        .then(|| rest.iter().rfold(0, |word, byte| word << 8 | u64::from(*byte)).to_le());
    whole.iter().map(|word| u64::from_ne_bytes(*word)).chain(last)
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::{prelude::*, test_runner::RngSeed};

    #[test]
    fn the_limits_are_exact() {
        assert_eq!(Text::new(&"x".repeat(256)).heap.capacity(), 0);
        assert_eq!(Text::new(&"x".repeat(LIMIT)).as_str(), "x".repeat(LIMIT));
        assert_eq!(Text::new(&"x".repeat(LIMIT + 1)).as_str(), "x".repeat(LIMIT - 3) + "…");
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
                Some(kept) => prop_assert!(whole.len() > LIMIT && whole.starts_with(kept) && (LIMIT - 3..=LIMIT).contains(&got.len())),
                None => prop_assert!(got == whole && got.len() <= LIMIT),
            }
        }
    }
}

//! Text as profilers take it: bounded, and with one NUL, at the end.

use smallvec::SmallVec;
use std::{
    ffi::c_char,
    fmt::{self, Write},
};

/// The most bytes in a label or a string value.
pub(crate) const LIMIT: usize = 4096;
const INLINE: usize = 256;
const CUT_MARK: &str = "…";

/// A string and the NUL after it.
#[derive(Clone, Copy)]
pub(crate) struct CText<'a>(&'a str);

impl<'a> CText<'a> {
    #[inline]
    pub(crate) fn as_str(self) -> &'a str {
        self.0.strip_suffix('\0').unwrap_or(self.0)
    }

    #[inline]
    pub(crate) fn as_ptr(self) -> *const c_char {
        self.0.as_ptr().cast()
    }

    pub(crate) fn bytes_with_nul(self) -> &'a [u8] {
        self.0.as_bytes()
    }
}

/// An owned [`CText`], on the stack up to 256 bytes.
#[derive(Clone)]
pub struct Text {
    /// UTF-8. Outside this module it always ends in its only NUL.
    bytes: SmallVec<[u8; INLINE + 1]>,
}

/// Fills a [`Text`]. Writes fail once it is cut, which stops a long `Display` early.
pub(crate) struct Writer<'a> {
    bytes: &'a mut SmallVec<[u8; INLINE + 1]>,
    is_cut: bool,
}

impl Write for Writer<'_> {
    #[inline]
    fn write_str(&mut self, text: &str) -> fmt::Result {
        if self.is_cut
            || self.bytes.len() + text.len() > LIMIT
            || text.bytes().fold(false, |any, b| any | (b == 0))
        {
            return self.write_unusual(text);
        }
        self.bytes.extend_from_slice(text.as_bytes());
        Ok(())
    }
}

impl Writer<'_> {
    #[cold]
    fn write_unusual(&mut self, text: &str) -> fmt::Result {
        for c in text.chars() {
            let c = if c == '\0' { char::REPLACEMENT_CHARACTER } else { c };
            if !self.is_cut && self.bytes.len() + c.len_utf8() > LIMIT {
                self.cut();
            }
            if self.is_cut {
                return Err(fmt::Error);
            }
            self.bytes.extend_from_slice(c.encode_utf8(&mut [0; 4]).as_bytes());
        }
        Ok(())
    }

    fn cut(&mut self) {
        let is_boundary = |at: &usize| self.bytes.get(*at).is_none_or(|byte| byte & 0xc0 != 0x80);
        let end = (0..=LIMIT - CUT_MARK.len()).rfind(is_boundary).unwrap_or(0);
        self.bytes.truncate(end);
        self.bytes.extend_from_slice(CUT_MARK.as_bytes());
        self.is_cut = true;
    }
}

impl Text {
    /// Keeps what was written before an error, be it the cut or a `Display`'s own.
    #[inline]
    pub(crate) fn build(write: impl FnOnce(&mut Writer) -> fmt::Result) -> Self {
        let mut text = Self { bytes: SmallVec::new() };
        _ = write(&mut Writer { bytes: &mut text.bytes, is_cut: false });
        text.bytes.push(0);
        text
    }

    pub fn format(arguments: fmt::Arguments) -> Self {
        Self::build(|text| text.write_fmt(arguments))
    }

    pub(crate) fn new(content: &str) -> Self {
        Self::build(|text| text.write_str(content))
    }

    #[inline]
    pub(crate) fn label(name: fmt::Arguments, group: Option<&str>) -> Self {
        Self::build(|text| {
            text.write_fmt(name)?;
            group.map_or(Ok(()), |group| write!(text, "::{group}"))
        })
    }

    #[inline]
    pub(crate) fn as_c(&self) -> CText<'_> {
        // SAFETY: only whole characters are written, and a cut falls between two.
        CText(unsafe { str::from_utf8_unchecked(&self.bytes) })
    }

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

/// The bytes in memory order, with zeros to fill the last word.
pub(crate) fn words(bytes: &[u8]) -> impl Iterator<Item = u64> {
    let (whole, rest) = bytes.as_chunks::<8>();
    let mut last = [0; 8];
    last[..rest.len()].copy_from_slice(rest);
    whole.iter().copied().chain((!rest.is_empty()).then_some(last)).map(u64::from_ne_bytes)
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::{prelude::*, test_runner::RngSeed};

    #[test]
    fn the_limits_are_exact() {
        assert!(!Text::new(&"x".repeat(256)).bytes.spilled());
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
            let got = std::ffi::CStr::from_bytes_with_nul(&text.bytes)?.to_str()?;
            let whole = pieces.concat().replace('\0', "\u{fffd}");
            match got.strip_suffix('…') {
                Some(kept) => prop_assert!(whole.len() > LIMIT && whole.starts_with(kept) && (LIMIT - 3..=LIMIT).contains(&got.len())),
                None => prop_assert!(got == whole && got.len() <= LIMIT),
            }
        }
    }
}

//! Text as profilers take it: bounded, and with one NUL, at the end.

use crate::{limits::TEXT_LIMIT, value::Value};
use std::{
    ffi::{CStr, c_char},
    fmt::{self, Write},
    sync::atomic::{AtomicPtr, Ordering::Relaxed},
};

pub use crate::strings::{find, mix, split_once, stable_hash, trim, words};

const INLINE: usize = 256;
const SHORT: usize = 15;
/// U+FFFD, which stands for a NUL.
const REPLACEMENT: [u8; 3] = [0xef, 0xbf, 0xbd];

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

    /// As a C string.
    #[inline]
    pub fn as_c_str(self) -> &'a CStr {
        // SAFETY: the text has one NUL, at its end.
        unsafe { CStr::from_bytes_with_nul_unchecked(self.0.as_bytes()) }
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
    /// After that, the same with room for what decides where the cut falls.
    heap: Option<Box<[u8; TEXT_LIMIT + 8]>>,
    is_cut: bool,
}

impl Write for Text {
    #[inline(never)]
    fn write_str(&mut self, text: &str) -> fmt::Result {
        let (bytes, end) = (text.as_bytes(), self.length + text.len());
        let Some(place) =
            self.inline[..INLINE].get_mut(self.length..end).filter(|_| self.heap.is_none())
        else {
            return self.write_to_heap(bytes);
        };
        if bytes.len() > SHORT && !bytes.contains(&0) {
            place.copy_from_slice(bytes);
        } else {
            // For a short piece, one pass beats two calls. Indexing is quick in debug builds too.
            let mut index = 0;
            while index < bytes.len() {
                if bytes[index] == 0 {
                    return self.write_to_heap(bytes);
                }
                place[index] = bytes[index];
                index += 1;
            }
        }
        self.length = end;
        Ok(())
    }

    /// Out of line, so that a program has one table of these methods.
    #[inline(never)]
    fn write_fmt(&mut self, arguments: fmt::Arguments) -> fmt::Result {
        fmt::write(self, arguments)
    }
}

impl fmt::Debug for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_str().fmt(f)
    }
}

impl Text {
    /// No text.
    pub const EMPTY: Self = Self { inline: [0; INLINE + 1], length: 0, heap: None, is_cut: false };

    #[cold]
    #[inline(never)]
    fn write_to_heap(&mut self, mut bytes: &[u8]) -> fmt::Result {
        let heap = self.heap.get_or_insert_with(|| {
            let mut heap = Box::new([0; TEXT_LIMIT + 8]);
            heap[..=INLINE].copy_from_slice(&self.inline);
            heap
        });
        let mut end = self.length.min(TEXT_LIMIT);
        while let ([byte, rest @ ..], false) = (bytes, self.is_cut) {
            let [a, b, c] = if *byte == 0 { REPLACEMENT } else { [*byte, 0, 0] };
            heap[end..end + 4].copy_from_slice(&[a, b, c, 0]);
            (bytes, end) = (rest, end + if *byte == 0 { 3 } else { 1 });
            if end > TEXT_LIMIT {
                let starts_a_character = |at: &usize| heap[*at] & 0xc0 != 0x80;
                let cut = (TEXT_LIMIT - 6..=TEXT_LIMIT - 3).rfind(starts_a_character).unwrap_or(0);
                heap[cut..cut + 4].copy_from_slice("…\0".as_bytes());
                (end, self.is_cut) = (cut + 3, true);
            }
            end = end.min(TEXT_LIMIT);
        }
        self.length = end;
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
    #[inline(never)]
    pub fn format(arguments: fmt::Arguments) -> Self {
        Self::build(|text| text.write_fmt(arguments))
    }

    /// A copy of `content`, within the limit.
    pub fn new(content: &str) -> Self {
        Self::build(|text| text.write_str(content))
    }

    /// A value, as an output that has no type for it shows it.
    #[inline(never)]
    pub fn of_value(value: &Value) -> Self {
        match value {
            Value::Str(text) => Self::new(text),
            _ => Self::format(format_args!("{value}")),
        }
    }

    /// With its NUL.
    #[inline]
    pub fn as_c(&self) -> CText<'_> {
        let bytes = self.heap.as_ref().map_or(&self.inline[..], |heap| &heap[..]);
        // SAFETY: these are whole characters, and the zero after them, which each write leaves room for.
        CText(unsafe { str::from_utf8_unchecked(bytes.get_unchecked(..=self.length)) })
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

/// Formats text that is kept for the rest of the run. What is never dropped needs no code to
/// drop or unwind it, so start-up's messages are made this way.
#[inline(never)]
pub fn keep(arguments: fmt::Arguments) -> CText<'static> {
    // SAFETY: it is a copy of a `str`.
    CText(unsafe {
        str::from_utf8_unchecked(keep_bytes(Text::format(arguments).as_c().0.as_bytes()))
    })
}

#[inline(never)]
pub(crate) fn keep_bytes(bytes: &[u8]) -> &'static [u8] {
    /// Each copy starts with the address of the one before, so leak checkers see them all in use.
    static LATEST: AtomicPtr<u8> = AtomicPtr::new(std::ptr::null_mut());
    let copy = vec![0; size_of::<usize>() + bytes.len()].leak();
    let before = LATEST.swap(copy.as_mut_ptr(), Relaxed).addr();
    let (link, text) = copy.split_at_mut(size_of::<usize>());
    link.copy_from_slice(&before.to_ne_bytes());
    text.copy_from_slice(bytes);
    text
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::{prelude::*, test_runner::RngSeed};

    #[test]
    fn the_limits_are_exact() {
        assert_eq!(Text::new(&"x".repeat(256)).heap, None);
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

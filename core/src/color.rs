//! Colours, and how they are written.

use crate::color_names::NAMES;
use core::{error::Error, fmt, str::FromStr};

/// The colour of a range or a mark.
///
/// ```
/// # use gpu_range_core::Color;
/// const BRAND: Color = Color::rgb(0x76, 0xb9, 0x00);
/// assert_eq!("#76b900".parse(), Ok(BRAND));
/// assert_eq!("Dark Orange".parse(), Ok(Color::hex(0xff8c00)));
/// assert_eq!(Color::argb(0x8076b900).to_argb(), 0x8076b900);
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Color(u32);

impl Color {
    /// An opaque colour from its channels.
    pub const fn rgb(red: u8, green: u8, blue: u8) -> Self {
        Self(u32::from_be_bytes([0xff, red, green, blue]))
    }

    /// From `0xRRGGBB`, which is opaque, or from `0xAARRGGBB` if the top byte is not zero.
    pub const fn hex(value: u32) -> Self {
        Self(if value >> 24 == 0 { value | 0xff00_0000 } else { value })
    }

    /// From `0xAARRGGBB`, as it is.
    pub const fn argb(value: u32) -> Self {
        Self(value)
    }

    /// The colour as `0xAARRGGBB`.
    pub const fn to_argb(self) -> u32 {
        self.0
    }

    /// The CSS names that parse, in lower case.
    pub fn names() -> impl Iterator<Item = &'static str> {
        NAMES.iter().map(|(name, _)| *name)
    }

    fn from_digits(digits: &str) -> Option<Self> {
        let value = digits.chars().try_fold(0u32, |sum, c| Some(sum << 4 | c.to_digit(16)?))?;
        let doubled = |shift: u32| (value >> shift & 0xf) as u8 * 0x11;
        match digits.len() {
            3 => Some(Self::rgb(doubled(8), doubled(4), doubled(0))),
            6 => Some(Self::hex(value)),
            _ => None,
        }
    }

    fn from_name(text: &str) -> Option<Self> {
        let letters = text.bytes().filter(|b| !b" _-".contains(b)).map(|b| b.to_ascii_lowercase());
        let index = NAMES.binary_search_by(|(name, _)| name.bytes().cmp(letters.clone())).ok()?;
        Some(Self::hex(NAMES[index].1))
    }
}

/// Reads `#rgb`, `#rrggbb`, or a CSS name in any letter case, with or without word breaks.
impl FromStr for Color {
    type Err = ParseColorError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim();
        match text.strip_prefix('#') {
            Some(digits) => Self::from_digits(digits),
            None => Self::from_name(text),
        }
        .ok_or(ParseColorError(()))
    }
}

impl fmt::Debug for Color {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Color({:#010x})", self.0)
    }
}

/// The text is no colour.
///
/// ```
/// # use gpu_range_core::Color;
/// assert!("#12".parse::<Color>().unwrap_err().to_string().contains("#rrggbb"));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ParseColorError(());

impl fmt::Display for ParseColorError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("write a CSS name such as \"orange\", or \"#rgb\" or \"#rrggbb\"")
    }
}

impl Error for ParseColorError {}

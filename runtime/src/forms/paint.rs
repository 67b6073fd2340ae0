//! Colours from run time.

use gpu_range_core::{Color, notice_once};

/// A colour for [`Attributes::color`](crate::Attributes::color): a [`Color`], a number as [`Color::hex`] reads it, or text.
///
/// Text is read only while recording. If it is no colour, one line on stderr says so.
///
/// ```
/// # use gpu_range::{Attributes, Color};
/// Attributes::new("a").color("orange").mark();
/// Attributes::new("b").color(0x76b900).mark();
/// Attributes::new("c").color(Color::rgb(0, 113, 197)).mark();
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Paint<'a>(Result<Color, &'a str>);

impl From<Color> for Paint<'_> {
    fn from(color: Color) -> Self {
        Self(Ok(color))
    }
}

impl From<u32> for Paint<'_> {
    fn from(hex: u32) -> Self {
        Self(Ok(Color::hex(hex)))
    }
}

impl<'a, T: AsRef<str> + ?Sized> From<&'a T> for Paint<'a> {
    fn from(text: &'a T) -> Self {
        Self(Err(text.as_ref()))
    }
}

impl Paint<'_> {
    #[inline]
    pub(crate) fn color(self) -> Option<Color> {
        let parse = |text: &str| {
            text.parse().map_err(|advice| notice_once!("unknown colour {text:?}: {advice}"))
        };
        self.0.or_else(parse).ok()
    }
}

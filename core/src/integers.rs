//! Short lists of integers, as one value.

use core::fmt;

macro_rules! integers {
    ($($variant:ident $type:ty),*) => {
        #[derive(Clone, Copy, PartialEq)]
        enum List<'a> {
            $($variant(&'a [$type]),)*
        }

        impl Integers<'_> {
            /// The integer at this place.
            pub fn get(&self, index: usize) -> Option<i128> {
                match self.0 {
                    $(List::$variant(list) => list.get(index).map(|integer| *integer as i128),)*
                }
            }
        }

        $(impl<'a> From<&'a [$type]> for Integers<'a> {
            #[inline]
            fn from(list: &'a [$type]) -> Self {
                Self(List::$variant(list))
            }
        })*
    };
}

/// A slice of integers, such as a tensor's shape. Outputs show it as text.
///
/// ```
/// # use gpu_range_core::Integers;
/// assert_eq!(Integers::from(&[2_usize, 3][..]).to_string(), "[2, 3]");
/// ```
#[derive(Clone, Copy, PartialEq)]
pub struct Integers<'a>(List<'a>);

integers!(I8 i8, I16 i16, I32 i32, I64 i64, Isize isize, U8 u8, U16 u16, U32 u32, U64 u64, Usize usize);

impl fmt::Display for Integers<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("[")?;
        for (index, integer) in (0..).map_while(|index| self.get(index)).enumerate() {
            f.write_str(if index == 0 { "" } else { ", " })?;
            integer.fmt(f)?;
        }
        f.write_str("]")
    }
}

impl fmt::Debug for Integers<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

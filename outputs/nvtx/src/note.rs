//! The word that core keeps for an open push/pop range: how it was opened, and so must be closed.
//! Zero is a plain live range.

/// It waits in a batch and has no values. The other bits are its begin time.
pub(crate) const STAMPED: u64 = 1;
/// It began a batch.
pub(crate) const ROOT: u64 = 2;
/// A second range shows its values as text.
pub(crate) const SHOWN_AS_TEXT: u64 = 4;
/// Its values are held back, in the place that the bits from `PLACE_SHIFT` give.
pub(crate) const HOLDS_VALUES: u64 = 8;
pub(crate) const PLACE_SHIFT: u32 = 4;

#[inline]
pub(crate) fn stamped(begin: u64) -> u64 {
    begin << 1 | STAMPED
}

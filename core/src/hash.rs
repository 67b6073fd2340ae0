//! A hash that, unlike std's, is the same in every build: colours and ids come from it.

use crate::text::words;

/// Of any text.
pub fn stable_hash(text: &str) -> u64 {
    mix(words(text.as_bytes()).fold(1, mix), 0)
}

/// Adds a word to a hash.
#[inline]
pub fn mix(hash: u64, word: u64) -> u64 {
    (hash.rotate_left(29) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

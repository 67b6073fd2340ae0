//! Small functions on text, for code that every program links.

/// The bytes in memory order, with zeros to fill the last word.
pub fn words(mut bytes: &[u8]) -> impl Iterator<Item = u64> {
    core::iter::from_fn(move || {
        let (word, rest) = (!bytes.is_empty()).then(|| next_word(bytes))?;
        bytes = rest;
        Some(word)
    })
}

#[inline]
fn next_word(bytes: &[u8]) -> (u64, &[u8]) {
    match bytes.split_first_chunk() {
        Some((word, rest)) => (u64::from_ne_bytes(*word), rest),
        None => (bytes.iter().rfold(0, |word, byte| word << 8 | u64::from(*byte)).to_le(), &[]),
    }
}

/// Unlike the standard hasher, this is the same in every build, and small.
#[inline(never)]
pub fn stable_hash(text: &str) -> u64 {
    mix(words(text.as_bytes()).fold(1, mix), 0)
}

/// Adds a word to a hash.
#[inline]
pub fn mix(hash: u64, word: u64) -> u64 {
    (hash.rotate_left(29) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

/// Where `part` starts. std's searchers are quicker on long text, but add kilobytes to a program.
#[inline(never)]
pub fn find(text: &[u8], part: &str) -> Option<usize> {
    (0..text.len())
        .find(|start| text.get(*start..).is_some_and(|rest| rest.starts_with(part.as_bytes())))
}

/// Without the spaces round it.
#[inline(never)]
pub fn trim(text: &str) -> &str {
    text.trim_ascii()
}

/// The text on each side of the first `separator`, which is ASCII.
#[inline(never)]
pub fn split_once(text: &str, separator: u8) -> Option<(&str, &str)> {
    let index = text.bytes().position(|byte| byte == separator)?;
    Some((text.get(..index)?, text.get(index + 1..)?))
}

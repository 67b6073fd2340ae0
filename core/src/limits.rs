//! How much an event may hold.

/// The most bytes in a label or a string value.
pub const TEXT_LIMIT: usize = 4096;

/// The most values in one event.
pub const VALUE_LIMIT: usize = 32;

/// Why constant text cannot be a name, and what to do about it.
pub const fn text_problem(text: &str) -> Option<&'static str> {
    if text.trim_ascii().is_empty() {
        return Some("this text is empty: write a name");
    }
    if text.len() > TEXT_LIMIT {
        return Some("this text is too long: shorten it to 4096 bytes");
    }
    let mut rest = text.as_bytes();
    while let [byte, after @ ..] = rest {
        if *byte == 0 {
            return Some("this text holds a NUL, where profilers would cut it: remove it");
        }
        rest = after;
    }
    None
}

/// Whether a label's template has no text of its own, as in `{name}`.
pub const fn is_only_placeholder(template: &str) -> bool {
    let [b'{', inner @ .., b'}'] = template.as_bytes() else { return false };
    let mut rest = inner;
    while let [byte, after @ ..] = rest {
        if matches!(byte, b'{' | b'}') {
            return false;
        }
        rest = after;
    }
    true
}

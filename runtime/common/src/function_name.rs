//! A function's label, from the `type_name` of a marker declared inside it.
//!
//! Every program that annotates a function links this, so it uses none of std's searchers.

use core::fmt::{Result, Write};

/// Writes `function`, or `Type::method`, with no generics, spaces or closures.
pub fn write_function_label(marker_path: &str, is_method: bool, out: &mut dyn Write) -> Result {
    let (mut rest, mut owner, mut function) = (marker_path, "", "");
    while let Some((segment, after)) = split(rest, "::") {
        if !segment.starts_with('{') {
            (owner, function) = (function, segment);
        }
        rest = after;
    }
    // A path does not say which segments are modules; types are capitalised or take `self`.
    if is_method || owner.starts_with(|c: char| c == '<' || c.is_uppercase()) {
        write_bare(self_type(owner), out)?;
        out.write_str("::")?;
    }
    write_bare(function, out)
}

/// The type in `<Type as Trait>`, `<impl Trait for Type>` or `<impl Type>`.
fn self_type(owner: &str) -> &str {
    let Some(inner) = owner.strip_prefix("<").and_then(|inner| inner.strip_suffix(">")) else {
        return owner;
    };
    let (implementor, of_trait) = match inner.strip_prefix("impl ") {
        Some(inner) => split(inner, " for ").map_or((inner, inner), |(of, ty)| (ty, of)),
        None => split(inner, " as ").unwrap_or((inner, inner)),
    };
    // A blanket impl has no type to name.
    if implementor == "_" { of_trait } else { implementor }
}

/// The length of the first token, as far as brackets care: `->` and `'>'` close nothing.
fn token_length(text: &[u8]) -> usize {
    match text {
        [b'-', b'>', ..] | [b'\'', b'_', b',' | b' ' | b'>', ..] => 2,
        [b'\'', b'\\', _, b'\'', ..] => 4,
        [b'\'', _, b'\'', ..] => 3,
        _ => 1,
    }
}

/// The text on each side of the first `separator` that no bracket encloses.
#[inline(never)]
fn split<'a>(text: &'a str, separator: &str) -> Option<(&'a str, &'a str)> {
    let (mut index, mut depth) = (0, 0);
    while let Some(rest @ [first, ..]) = text.as_bytes().get(index..) {
        if depth == 0 && rest.starts_with(separator.as_bytes()) {
            return Some((text.get(..index)?, text.get(index + separator.len()..)?));
        }
        match first {
            b'<' | b'(' | b'[' => depth += 1,
            b'>' | b')' | b']' => depth -= 1,
            _ => {}
        }
        index += token_length(rest);
    }
    None
}

/// Writes a type or a name without paths, generics, references and spaces.
fn write_bare(name: &str, out: &mut dyn Write) -> Result {
    let mut rest = split(name, " + ").map_or(name, |(first, _)| first);
    while !rest.is_empty() {
        let in_word = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | 0x80..);
        let word = rest.bytes().take_while(in_word).count();
        let length = if word == 0 { token_length(rest.as_bytes()) } else { word };
        let (token, after) = rest.split_at_checked(length).unwrap_or((rest, ""));
        rest = after;
        match (token.as_bytes(), after.as_bytes()) {
            (b"<", _) => rest = split(after, ">").map_or("", |(_, after)| after),
            (_, [b':', ..]) if word != 0 => {}
            ([b'&' | b' ' | b':' | b'#' | b'>' | b'\''] | [b'-' | b'\'', _], _)
            | (b"mut" | b"dyn", [b' ', ..])
            | (b"r", [b'#', ..]) => {}
            _ => out.write_str(token)?,
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::write_function_label;
    use proptest::{prelude::*, test_runner::RngSeed};

    fn label(path: &str, is_method: bool) -> String {
        let mut label = String::new();
        write_function_label(path, is_method, &mut label).unwrap();
        label
    }

    #[test]
    fn paths_become_labels() {
        for (path, expected) in [
            ("app::model::run", "run"),
            ("app::run::{{closure}}::{{closure}}", "run"),
            ("app::Engine<_, alloc::vec::Vec<u8>>::step", "Engine::step"),
            ("<app::Engine<_> as core::ops::Fn<(u8,)>>::call", "Engine::call"),
            ("app::other::<impl app::Engine>::step", "Engine::step"),
            ("app::<impl core::convert::From<app::A> for app::B<fn() -> u8>>::from", "B::from"),
            ("<&mut app::Engine as app::Layer>::forward", "Engine::forward"),
            ("<dyn app::Layer + core::marker::Send>::size", "Layer::size"),
            ("<(app::A, [u8; 4]) as app::Layer>::size", "(A,[u8;4])::size"),
            ("<_ as app::Layer>::size", "Layer::size"),
            ("app::Engine::step::inner", "inner"),
            ("app::Lexer<'>'>::next", "Lexer::next"),
            ("<app::Lexer<'\\'', '('> as app::Read<'_>>::r#next", "Lexer::next"),
            ("<&'_ app::Lexer<'_, '_> as app::Read>::next", "Lexer::next"),
        ] {
            assert_eq!(label(&format!("{path}::Here"), false), expected);
        }
        assert_eq!(label("app::handle_t::close::Here", true), "handle_t::close");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(4), ..Default::default() })]

        #[test]
        fn any_owner_gives_a_label_without_spaces(owner in "(<|>|::|:| as |impl | for |é|A|->|\\(){0,9}") {
            let label = label(&format!("{owner}::f::Here"), true);
            prop_assert!(!label.contains([' ', '<', '>']), "{}", label);
        }
    }
}

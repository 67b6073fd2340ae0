//! A function's label, from the `type_name` of a marker declared inside it.

use core::fmt::{Formatter, Result};

/// Begins the name of a marker that carries its function's, which another macro might change.
pub const MARKER_PREFIX: &str = "__GpuRangeIn";

/// Writes `function`, or `Type::method`, with no generics, spaces or closures.
pub(crate) fn write_function_label(
    marker_path: &str,
    is_method: bool,
    out: &mut Formatter,
) -> Result {
    let (mut rest, mut owner, mut function) = (marker_path.as_bytes(), &[][..], &[][..]);
    while let Some((segment, after)) = split(rest, "::") {
        if !segment.starts_with(b"{") {
            (owner, function) = (function, segment);
        }
        rest = after;
    }
    let function = rest.strip_prefix(MARKER_PREFIX.as_bytes()).unwrap_or(function);
    // bon's builders put a prefix before the name.
    let function = function.strip_prefix(b"__orig_").unwrap_or(function);
    // A path does not say which segments are modules; types are capitalised or take `self`.
    if is_method || matches!(owner, [b'<' | b'A'..=b'Z' | 0x80.., ..]) {
        write_bare(self_type(owner), out)?;
        out.write_str("::")?;
    }
    write_bare(function, out)
}

/// The type in `<Type as Trait>`, `<impl Trait for Type>` or `<impl Type>`.
fn self_type(owner: &[u8]) -> &[u8] {
    let [b'<', inner @ .., b'>'] = owner else { return owner };
    let (implementor, of_trait) = match inner.strip_prefix(b"impl ") {
        Some(inner) => split(inner, " for ").map_or((inner, inner), |(of, ty)| (ty, of)),
        None => split(inner, " as ").unwrap_or((inner, inner)),
    };
    // A blanket impl has no type to name.
    if implementor == b"_" { of_trait } else { implementor }
}

/// The first token, as far as brackets care, and the rest: `->` and `'>'` close nothing.
fn next_token(text: &[u8]) -> Option<(&[u8], &[u8])> {
    let in_word = |byte: &&u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | 0x80..);
    text.split_at_checked(match text {
        [b'-', b'>', ..] | [b'\'', b'_', b',' | b' ' | b'>', ..] => 2,
        [b'\'', b'\\', _, b'\'', ..] => 4,
        [b'\'', _, b'\'', ..] => 3,
        _ => text.iter().take_while(in_word).count().max(1),
    })
}

/// The text on each side of the first `separator` that no bracket encloses.
fn split<'a>(text: &'a [u8], separator: &str) -> Option<(&'a [u8], &'a [u8])> {
    let (mut rest, mut depth) = (text, 0);
    loop {
        if let Some(after) = rest.strip_prefix(separator.as_bytes()).filter(|_| depth == 0) {
            return Some((text.get(..text.len() - rest.len())?, after));
        }
        match rest {
            [b'<' | b'(' | b'[', ..] => depth += 1,
            [b'>' | b')' | b']', ..] => depth -= 1,
            _ => {}
        }
        rest = next_token(rest)?.1;
    }
}

/// Writes a type or a name without paths, generics, references and spaces.
fn write_bare(name: &[u8], out: &mut Formatter) -> Result {
    let mut rest = split(name, " + ").map_or(name, |(first, _)| first);
    while let Some((token, after)) = next_token(rest) {
        rest = after;
        match (token, after) {
            (b"<", _) => rest = split(after, ">").map_or(&[], |(_, after)| after),
            ([b'&' | b' ' | b':' | b'#' | b'>'] | [b'-', _] | [b'\'', ..], _)
            | (_, [b':' | b'#', ..])
            | (b"mut" | b"dyn", [b' ', ..]) => {}
            _ => out.write_str(str::from_utf8(token).unwrap_or("?"))?,
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::write_function_label;
    use proptest::{prelude::*, test_runner::RngSeed};

    fn label(path: &str, is_method: bool) -> String {
        struct Label<'a>(&'a str, bool);
        impl std::fmt::Display for Label<'_> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                write_function_label(self.0, self.1, f)
            }
        }
        Label(path, is_method).to_string()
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
            ("app::Lexer<'_, '>', '(', '\\'', '\\\\', '\\u{0}'>::next", "Lexer::next"),
            ("<app::Lexer<'<'> as app::Scan<']'>>::next", "Lexer::next"),
            ("app::Lexer<'é', '>', '\\u{0}', ')'>::next", "Lexer::next"),
            ("app::Engine::__orig_step", "Engine::step"),
            ("<app::Lexer<'\\'', '('> as app::Read<'_>>::r#next", "Lexer::next"),
            ("<&'_ app::Lexer<'_, '_> as app::Read>::next", "Lexer::next"),
        ] {
            assert_eq!(label(&format!("{path}::Here"), false), expected);
        }
        assert_eq!(label("app::Engine::renamed::__GpuRangeInstep", false), "Engine::step");
        assert_eq!(label("app::handle_t::close::Here", true), "handle_t::close");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(4), ..Default::default() })]

        #[test]
        fn any_owner_gives_a_label_without_spaces(owner in "(<|>|::|:| as |impl | for |é|'|A|->|\\(){0,9}") {
            let label = label(&format!("{owner}::f::Here"), true);
            prop_assert!(!label.contains([' ', '<', '>']), "{}", label);
        }
    }
}

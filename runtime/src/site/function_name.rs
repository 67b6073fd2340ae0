//! A function's label, from the `type_name` of a marker declared inside it.

/// `function`, or `Type::method`, with no generics, spaces or closures.
pub(super) fn label(marker_path: &str, has_receiver: bool) -> String {
    let marker_path = without_char_literals(marker_path);
    let mut segments = split_outside_brackets(&marker_path, "::");
    // The marker carries the function's name where another macro might change that.
    let written = segments.pop().and_then(|marker| marker.strip_prefix("__GpuRangeIn"));
    while segments.pop_if(|segment| segment.starts_with('{')).is_some() {}
    let function = segments.pop().map(|name| written.unwrap_or(name)).unwrap_or_default();
    // bon's builders call the function by this name.
    let function = bare(function.strip_prefix("__orig_").unwrap_or(function));
    // A path does not say which segments are modules; types are capitalised or take `self`.
    match segments.pop() {
        Some(owner)
            if has_receiver || owner.starts_with(|c: char| c == '<' || c.is_uppercase()) =>
        {
            format!("{}::{function}", bare(self_type(owner)))
        }
        _ => function,
    }
}

/// A const argument such as `'>'` would be taken for a bracket.
fn without_char_literals(mut path: &str) -> String {
    let mut kept = String::new();
    while let Some((before, after)) = path.split_once('\'') {
        kept.push_str(before);
        let mut chars = after.chars();
        path = match (chars.next(), chars.next()) {
            (Some('\\'), _) => chars.as_str().split_once('\'').map_or("", |(_, rest)| rest),
            (_, Some('\'')) => chars.as_str(),
            // A lifetime.
            _ => after,
        };
    }
    kept + path
}

/// The type in `<Type as Trait>`, `<impl Trait for Type>` or `<impl Type>`.
fn self_type(owner: &str) -> &str {
    let Some(inner) = owner.strip_prefix('<').and_then(|inner| inner.strip_suffix('>')) else {
        return owner;
    };
    let (inner, is_impl) = inner.strip_prefix("impl ").map_or((inner, false), |rest| (rest, true));
    let parts = split_outside_brackets(inner, if is_impl { " for " } else { " as " });
    let (implementor, of_trait) = match parts[..] {
        [of_trait, implementor] if is_impl => (implementor, of_trait),
        [implementor, of_trait] => (implementor, of_trait),
        _ => return inner,
    };
    // A blanket impl has no type to name.
    if implementor == "_" { of_trait } else { implementor }
}

fn split_outside_brackets<'a>(text: &'a str, separator: &str) -> Vec<&'a str> {
    let (mut parts, mut start, mut depth) = (Vec::new(), 0, 0);
    for (index, c) in text.char_indices() {
        match c {
            '<' | '(' | '[' => depth += 1,
            '>' if text[..index].ends_with('-') => {}
            '>' | ')' | ']' => depth -= 1,
            _ if depth == 0 && index >= start && text[index..].starts_with(separator) => {
                parts.push(&text[start..index]);
                start = index + separator.len();
            }
            _ => {}
        }
    }
    parts.push(&text[start..]);
    parts
}

/// A type or a name without paths, generics, references and spaces.
fn bare(name: &str) -> String {
    let name = split_outside_brackets(name, " + ")[0];
    let name = ["&mut ", "&", "dyn ", "r#", "->"]
        .iter()
        .fold(name.to_owned(), |name, noise| name.replace(noise, ""));
    let (mut bare, mut depth) = (String::new(), 0);
    for c in name.chars() {
        match c {
            '<' => depth += 1,
            '>' => depth -= 1,
            ':' if depth == 0 => {
                bare.truncate(
                    bare.trim_end_matches(|c: char| c.is_alphanumeric() || c == '_').len(),
                );
            }
            _ if depth == 0 && c != ' ' => bare.push(c),
            _ => {}
        }
    }
    bare
}

#[cfg(test)]
mod tests {
    use super::label;
    use proptest::{prelude::*, test_runner::RngSeed};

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
            ("app::Engine::__orig_step", "Engine::step"),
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

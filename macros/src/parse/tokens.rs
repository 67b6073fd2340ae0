//! Questions about tokens that look through the invisible groups of `macro_rules!`.

use proc_macro2::{Delimiter, Group, Spacing, TokenStream, TokenTree};

/// The way back to a stream is `fragments::join`.
pub fn list(stream: TokenStream) -> Vec<TokenTree> {
    stream.into_iter().collect()
}

/// The contents of a fragment, however many macros have passed it on.
pub fn invisible(token: &TokenTree) -> Option<Vec<TokenTree>> {
    match token {
        TokenTree::Group(group) if group.delimiter() == Delimiter::None => {
            Some(opened(&list(group.stream())))
        }
        _ => None,
    }
}

/// The tokens, or if they are one fragment, its contents.
pub fn opened(tokens: &[TokenTree]) -> Vec<TokenTree> {
    match tokens {
        [only] => invisible(only),
        _ => None,
    }
    .unwrap_or_else(|| tokens.to_vec())
}

pub fn group(token: &TokenTree, delimiter: Delimiter) -> Option<Group> {
    match (token, invisible(token).as_deref()) {
        (_, Some([only])) => group(only, delimiter),
        (TokenTree::Group(group), _) if group.delimiter() == delimiter => Some(group.clone()),
        _ => None,
    }
}

pub fn braces(token: &TokenTree) -> Option<Group> {
    group(token, Delimiter::Brace)
}

pub fn is_word(token: &TokenTree, word: &str) -> bool {
    matches!(token, TokenTree::Ident(ident) if ident == word)
}

pub fn is_any_word(token: &TokenTree, words: &[&str]) -> bool {
    matches!(token, TokenTree::Ident(ident) if words.contains(&ident.to_string().as_str()))
}

pub fn is_punct(token: &TokenTree, symbol: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == symbol)
}

/// Whether the source has something else in the token's place: a procedural macro made it.
pub fn is_generated(token: &TokenTree) -> bool {
    let start = if braces(token).is_some() { "{".to_owned() } else { token.to_string() };
    token.span().source_text().is_some_and(|text| !text.starts_with(&start))
}

/// Whether an operator of two characters, such as `->`, starts at `index`.
pub fn is_pair(tokens: &[TokenTree], index: usize, [first, second]: [char; 2]) -> bool {
    matches!(tokens.get(index..), Some([TokenTree::Punct(punct), next, ..])
        if punct.as_char() == first && punct.spacing() == Spacing::Joint && is_punct(next, second))
}

/// Whether the token at `index` is a `:` that is no part of a `::`.
pub fn is_colon(tokens: &[TokenTree], index: usize) -> bool {
    is_punct(&tokens[index], ':')
        && !is_pair(tokens, index, [':', ':'])
        && !is_pair(tokens, index.wrapping_sub(1), [':', ':'])
}

/// The indices of the tokens of a header or a type that are outside `<..>`, or open it.
pub fn outside_angles(tokens: &[TokenTree]) -> impl Iterator<Item = usize> {
    let mut depth = 0usize;
    (0..tokens.len()).filter(move |&index| {
        let is_outside = depth == 0;
        if is_punct(&tokens[index], '<') {
            depth += 1;
        } else if is_punct(&tokens[index], '>')
            && !is_pair(tokens, index.wrapping_sub(1), ['-', '>'])
        {
            depth = depth.saturating_sub(1);
        }
        is_outside
    })
}

/// The parts between the separators that are outside `<..>`, less empty ones.
pub fn split(tokens: &[TokenTree], separator: char) -> Vec<&[TokenTree]> {
    let ends = outside_angles(tokens).filter(|&index| is_punct(&tokens[index], separator));
    let mut start = 0;
    let parts = ends.chain([tokens.len()]).map(|end| {
        let part = &tokens[start..end];
        start = end + 1;
        part
    });
    parts.filter(|part| !part.is_empty()).collect()
}

/// A group with the delimiters and span of `like`.
pub fn regroup(like: &Group, stream: TokenStream) -> Group {
    let mut group = Group::new(like.delimiter(), stream);
    group.set_span(like.span());
    group
}

/// The first token, at any depth, that `test` accepts. It is given that token and those after it.
pub fn find(tokens: &[TokenTree], test: &dyn Fn(&[TokenTree]) -> bool) -> Option<TokenTree> {
    tokens.iter().enumerate().find_map(|(index, token)| match token {
        _ if test(&tokens[index..]) => Some(token.clone()),
        TokenTree::Group(group) => find(&list(group.stream()), test),
        _ => None,
    })
}

pub fn find_word(tokens: &[TokenTree], word: &str) -> Option<TokenTree> {
    find(tokens, &|rest| is_word(&rest[0], word))
}

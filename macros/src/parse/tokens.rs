//! Questions about single tokens that look through the invisible groups of `macro_rules!`.

use proc_macro2::{Delimiter, Group, Ident, TokenStream, TokenTree};

pub fn list(stream: TokenStream) -> Vec<TokenTree> {
    stream.into_iter().collect()
}

/// The contents of an invisible group.
pub fn invisible(token: &TokenTree) -> Option<Vec<TokenTree>> {
    match token {
        TokenTree::Group(group) if group.delimiter() == Delimiter::None => {
            Some(list(group.stream()))
        }
        _ => None,
    }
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

pub fn is_punct(token: &TokenTree, symbol: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == symbol)
}

/// A group with the delimiters and span of `like`.
pub fn regroup(like: &Group, stream: TokenStream) -> Group {
    let mut group = Group::new(like.delimiter(), stream);
    group.set_span(like.span());
    group
}

/// The first identifier, at any depth, that `test` accepts, given the token after it.
pub fn find_ident(
    stream: TokenStream,
    test: &impl Fn(&Ident, Option<&TokenTree>) -> bool,
) -> Option<Ident> {
    let tokens = list(stream);
    tokens.iter().enumerate().find_map(|(index, token)| match token {
        TokenTree::Ident(ident) if test(ident, tokens.get(index + 1)) => Some(ident.clone()),
        TokenTree::Group(group) => find_ident(group.stream(), test),
        _ => None,
    })
}

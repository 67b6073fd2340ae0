//! Finds where items begin and end, and what they are, without parsing them.

use super::tokens::{self, braces, is_punct, is_word};
use proc_macro2::{Delimiter, Group, Ident, TokenTree};

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Function,
    /// An `impl`, a trait or a module.
    Block,
    ExternBlock,
    Other,
    /// No item: a statement, or a macro call.
    Unknown,
}

pub struct Item<'a> {
    pub kind: Kind,
    /// All its tokens.
    pub tokens: &'a [TokenTree],
    /// Its outer attributes, as pairs of `#` and brackets.
    pub attributes: &'a [TokenTree],
    /// From the visibility to just before the body.
    pub header: &'a [TokenTree],
    /// The index in `header` of `fn`, `struct` or the like.
    keyword: usize,
    pub body: Option<Group>,
}

impl<'a> Item<'a> {
    /// The item that `tokens` start with. It has one token at least, if they do.
    pub fn first(tokens: &'a [TokenTree]) -> Self {
        let is_attribute = |pair: &&[TokenTree]| {
            is_punct(&pair[0], '#') && tokens::group(&pair[1], Delimiter::Bracket).is_some()
        };
        let (attributes, rest) =
            tokens.split_at(tokens.chunks_exact(2).take_while(is_attribute).count() * 2);
        let (kind, keyword, may_have_body) = classify(rest);
        let end = match kind {
            Kind::Unknown => {
                rest.iter().position(|t| is_punct(t, ';') || matches!(t, TokenTree::Group(_)))
            }
            _ => find_end(rest, may_have_body),
        };
        let rest = &rest[..end.map_or(rest.len(), |end| end + 1)];
        let body = rest.last().and_then(braces);
        Self {
            kind,
            tokens: &tokens[..attributes.len() + rest.len()],
            attributes,
            header: &rest[..rest.len() - usize::from(body.is_some())],
            keyword,
            body,
        }
    }

    pub fn keyword(&self) -> Option<&TokenTree> {
        self.header.get(self.keyword)
    }

    /// `const`, `async` or the like, if the item has it.
    pub fn qualifier(&self, word: &str) -> Option<&TokenTree> {
        self.header.iter().take(self.keyword).find(|token| is_word(token, word))
    }

    pub fn name(&self) -> Option<Ident> {
        match self.header.get(self.keyword + 1)? {
            TokenTree::Ident(name) => Some(name.clone()),
            other => syn::parse2(other.clone().into()).ok(),
        }
    }

    pub fn has_receiver(&self) -> bool {
        let mut lists = self.header.iter().filter_map(|t| tokens::group(t, Delimiter::Parenthesis));
        lists.any(|list| {
            let is_receiver = |word: &Ident, next: Option<&TokenTree>| {
                word == "self"
                    && !matches!(next, Some(TokenTree::Punct(p)) if p.spacing() == proc_macro2::Spacing::Joint)
            };
            tokens::find_ident(list.stream().into_iter().take(6).collect(), &is_receiver).is_some()
        })
    }

    /// The contents of each attribute's brackets.
    pub fn attribute_list(&self) -> impl Iterator<Item = Group> + 'a {
        self.attributes.iter().filter_map(|token| tokens::group(token, Delimiter::Bracket))
    }
}

/// The kind, the index of the keyword, and whether braces can end the item.
fn classify(tokens: &[TokenTree]) -> (Kind, usize, bool) {
    let (mut is_extern, mut is_const) = (false, false);
    for (index, token) in tokens.iter().enumerate() {
        let has_name = matches!(tokens.get(index + 1), Some(TokenTree::Ident(_)));
        let (kind, may_have_body) = match token {
            TokenTree::Ident(word) => match word.to_string().as_str() {
                "fn" => (Kind::Function, true),
                "impl" | "trait" | "mod" => (Kind::Block, true),
                "struct" | "enum" => (Kind::Other, true),
                "union" if has_name => (Kind::Other, true),
                "macro_rules" => (Kind::Other, true),
                "use" | "static" | "type" => (Kind::Other, false),
                word @ ("pub" | "const" | "async" | "unsafe" | "safe" | "default" | "extern") => {
                    is_extern |= word == "extern";
                    is_const |= word == "const";
                    continue;
                }
                _ if is_const || is_extern => (Kind::Other, false),
                _ => (Kind::Unknown, true),
            },
            _ if is_extern && braces(token).is_some() => (Kind::ExternBlock, true),
            _ if is_extern || is_visibility(token) => continue,
            _ if index > 0 && is_word(&tokens[index - 1], "pub") => continue,
            _ => (Kind::Unknown, true),
        };
        return (kind, index, may_have_body);
    }
    (Kind::Unknown, 0, true)
}

/// A `$vis` fragment, which may be empty.
fn is_visibility(token: &TokenTree) -> bool {
    tokens::invisible(token).is_some_and(|inner| match inner.as_slice() {
        [] => true,
        [first] | [first, _] => is_word(first, "pub"),
        _ => false,
    })
}

/// The index of the closing `;` or body. Braces inside `<..>` are const arguments.
fn find_end(tokens: &[TokenTree], may_have_body: bool) -> Option<usize> {
    let mut depth = 0usize;
    let mut after_minus = false;
    tokens.iter().position(|token| {
        let symbol = if let TokenTree::Punct(punct) = token { punct.as_char() } else { ' ' };
        match symbol {
            '<' => depth += 1,
            '>' if !after_minus => depth = depth.saturating_sub(1),
            _ => {}
        }
        after_minus = symbol == '-';
        symbol == ';' || may_have_body && depth == 0 && braces(token).is_some()
    })
}

/// The number of tokens in the inner attributes that `tokens` start with.
pub fn inner_attributes(tokens: &[TokenTree]) -> usize {
    let is_inner = |triple: &&[TokenTree]| is_punct(&triple[0], '#') && is_punct(&triple[1], '!');
    tokens.chunks_exact(3).take_while(is_inner).count() * 3
}

/// Splits a body after its inner attributes and leading items. Code added there draws no lint
/// about items that follow statements.
pub fn split_preamble(body: &[TokenTree]) -> (&[TokenTree], &[TokenTree]) {
    let mut length = inner_attributes(body);
    loop {
        let item = Item::first(&body[length..]);
        let is_whole = item.body.is_some() || item.header.last().is_some_and(|t| is_punct(t, ';'));
        if item.kind == Kind::Unknown || !is_whole {
            return body.split_at(length);
        }
        length += item.tokens.len();
    }
}

/// Whether a body stops at an operator, as it does while someone is typing.
pub fn ends_mid_expression(body: &Group) -> bool {
    match tokens::list(body.stream()).as_slice() {
        [.., before, last] if is_punct(last, '.') => !is_punct(before, '.'),
        [.., TokenTree::Punct(last)] => !";?>".contains(last.as_char()),
        _ => false,
    }
}

//! Finds where items begin and end, and what they are, without parsing them.

use crate::parse::tokens::{self, braces, is_any_word, is_punct, is_word};
use proc_macro2::{Delimiter, Group, TokenTree};

#[derive(Clone, Copy, PartialEq)]
pub enum ItemKind {
    Function,
    /// An `impl`, a trait or a module.
    Block,
    ExternBlock,
    Other,
    /// No item: a statement, or a macro call.
    Unknown,
}

pub struct Item<'a> {
    pub kind: ItemKind,
    /// All its tokens.
    pub tokens: &'a [TokenTree],
    /// Its outer attributes, as pairs of `#` and brackets.
    pub attributes: &'a [TokenTree],
    /// From the visibility to just before the body.
    pub header: &'a [TokenTree],
    /// The index in `header` of `fn`, `struct` or the like.
    pub keyword_index: usize,
    pub body: Option<Group>,
}

impl<'a> Item<'a> {
    /// The item that `tokens` start with. It has one token at least, if they do.
    pub fn first(tokens: &'a [TokenTree]) -> Self {
        let (attributes, rest) = tokens.split_at(outer_attributes(tokens));
        let (kind, keyword_index, may_have_body) = classify(rest);
        let end = match kind {
            ItemKind::Unknown => {
                rest.iter().position(|t| is_punct(t, ';') || matches!(t, TokenTree::Group(_)))
            }
            _ => find_end(rest, may_have_body),
        };
        let rest = &rest[..end.map_or(rest.len(), |end| end + 1)];
        let body = rest.last().filter(|_| !is_type_macro(rest)).and_then(braces);
        Self {
            kind,
            tokens: &tokens[..attributes.len() + rest.len()],
            attributes,
            header: &rest[..rest.len() - usize::from(body.is_some())],
            keyword_index,
            body,
        }
    }

    pub fn keyword(&self) -> Option<&TokenTree> {
        self.header.get(self.keyword_index)
    }

    /// `const`, `async` or the like, if the item has it.
    pub fn qualifier(&self, word: &str) -> Option<&TokenTree> {
        self.header.iter().take(self.keyword_index).find(|token| is_word(token, word))
    }

    /// Whether a procedural macro wrote it, with no block or statement of the user's in it.
    pub fn is_generated(&self) -> bool {
        let Some(keyword) = self.keyword().filter(|it| tokens::is_generated(it)) else {
            return false;
        };
        let is_users = |rest: &[TokenTree]| {
            (braces(&rest[0]).is_some() || is_punct(&rest[0], ';'))
                && !tokens::is_generated(&rest[0])
                // A macro may give all that it writes the place of the user's block.
                && rest[0].span().source_text() != keyword.span().source_text()
        };
        tokens::find(self.unattributed(), &is_users).is_none()
    }

    pub fn length(&self) -> usize {
        self.tokens.len()
    }

    /// All its tokens but the outer attributes.
    pub fn unattributed(&self) -> &'a [TokenTree] {
        &self.tokens[self.attributes.len()..]
    }
}

/// Visits each item of a block, those in `$item` fragments too.
pub fn for_each(mut tokens: &[TokenTree], visit: &mut dyn FnMut(&Item)) {
    while !tokens.is_empty() {
        let item = Item::first(tokens);
        tokens = &tokens[item.length()..];
        if let (ItemKind::Unknown, [fragment]) = (item.kind, item.header)
            && let Some(contents) = tokens::invisible(fragment)
        {
            for_each(&[item.attributes, &contents].concat(), visit);
        } else {
            visit(&item);
        }
    }
}

/// The kind, the index of the keyword, and whether braces can end the item.
fn classify(tokens: &[TokenTree]) -> (ItemKind, usize, bool) {
    let (mut is_extern, mut is_const) = (false, false);
    for (index, token) in tokens.iter().enumerate() {
        let has_name = matches!(tokens.get(index + 1), Some(TokenTree::Ident(_)));
        let (kind, may_have_body) = match token {
            TokenTree::Ident(word) => match word.to_string().as_str() {
                "fn" => (ItemKind::Function, true),
                "impl" | "trait" | "mod" => (ItemKind::Block, true),
                "struct" | "enum" => (ItemKind::Other, true),
                "union" if has_name => (ItemKind::Other, true),
                "macro_rules" => (ItemKind::Other, true),
                "use" | "static" | "type" => (ItemKind::Other, false),
                word @ ("pub" | "const" | "async" | "unsafe" | "safe" | "default" | "extern") => {
                    is_extern |= word == "extern";
                    is_const |= word == "const";
                    continue;
                }
                _ if is_const || is_extern => (ItemKind::Other, false),
                _ => (ItemKind::Unknown, true),
            },
            _ if is_extern && braces(token).is_some() => (ItemKind::ExternBlock, true),
            _ if is_extern || is_visibility(token) => continue,
            _ if index > 0 && is_word(&tokens[index - 1], "pub") => continue,
            _ => (ItemKind::Unknown, true),
        };
        return (kind, index, may_have_body);
    }
    (ItemKind::Unknown, 0, true)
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
    if !may_have_body {
        return tokens.iter().position(|token| is_punct(token, ';'));
    }
    let is_body =
        |&index: &usize| braces(&tokens[index]).is_some() && !is_type_macro(&tokens[..=index]);
    // A `<` that is never closed must not swallow the items after this one.
    let limit = || tokens.iter().position(|token| is_punct(token, ';'));
    let mut outside = tokens::outside_angles(tokens).peekable();
    (0..tokens.len())
        .take_while(|&index| !is_punct(&tokens[index], ';'))
        .find(|index| outside.next_if_eq(index).is_some() && is_body(index))
        .or_else(limit)
}

/// Whether a header ends in `name! {..}`, rather than in `-> ! {..}`.
fn is_type_macro(header: &[TokenTree]) -> bool {
    matches!(header, [_, .., name, bang, _] if is_punct(bang, '!')
        && !matches!(name, TokenTree::Punct(_))
        && !is_any_word(name, &["for", "const", "mut"]))
}

/// The number of tokens in the outer attributes that `tokens` start with.
pub fn outer_attributes(tokens: &[TokenTree]) -> usize {
    let is_outer = |pair: &&[TokenTree]| {
        is_punct(&pair[0], '#') && tokens::group(&pair[1], Delimiter::Bracket).is_some()
    };
    tokens.chunks_exact(2).take_while(is_outer).count() * 2
}

/// The number of tokens in the inner attributes that `tokens` start with.
pub fn inner_attributes(tokens: &[TokenTree]) -> usize {
    let is_inner = |triple: &&[TokenTree]| is_punct(&triple[0], '#') && is_punct(&triple[1], '!');
    tokens.chunks_exact(3).take_while(is_inner).count() * 3
}

/// The number of tokens in a body's inner attributes and leading items.
pub fn preamble(body: &[TokenTree]) -> usize {
    let mut length = inner_attributes(body);
    loop {
        let item = Item::first(&body[length..]);
        let is_whole = item.body.is_some() || item.header.last().is_some_and(|t| is_punct(t, ';'));
        if item.kind == ItemKind::Unknown || !is_whole {
            return length;
        }
        length += item.length();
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

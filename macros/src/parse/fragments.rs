//! The one way from a list of the user's tokens back to a stream.
//!
//! A `macro_rules!` fragment arrives as an invisible group, and the compiler ignores such a group
//! once a procedural macro has handled it: `$e * 10` would become `1 + 2 * 10`. Whole streams, and
//! what is inside a group that is left alone, keep their fragments. So the user's code is never
//! printed from a `syn` tree, and where a list is rebuilt its grouping is written out.

use crate::parse::{
    extent::{self, MacroCall},
    item::{self, Item, ItemKind},
    tokens::{self, braces, is_any_word, is_pair, is_punct, is_word},
};
use proc_macro2::{Delimiter, Group, Span, TokenStream, TokenTree};
use quote::quote;
use syn::{Expr, Result, parse::ParseStream};

pub fn join(tokens: &[TokenTree]) -> TokenStream {
    let mut stream = TokenStream::new();
    for (index, token) in tokens.iter().enumerate() {
        match (token, tokens::invisible(token)) {
            (TokenTree::Group(group), Some(contents)) => {
                let (before, after) = (&tokens[..index], &tokens[index + 1..]);
                stream.extend(Fragment { group, contents, before, after }.restored());
            }
            _ => stream.extend([token.clone()]),
        }
    }
    stream
}

/// Whether `join` would have to guess: in `$a *b`, `$a` may be an operand or a whole statement.
pub fn has_ambiguous(statements: &[TokenTree]) -> bool {
    statements.iter().enumerate().any(|(index, token)| {
        tokens::invisible(token).is_some()
            && starts_statement(&statements[..index])
            && statements.get(index + 1).is_some_and(|next| !is_punct(next, ';'))
    })
}

/// Reads an expression: its tree, to ask questions of, and its tokens, to emit.
pub fn expression(input: ParseStream) -> Result<(Expr, TokenStream)> {
    let rest = std::iter::successors(input.cursor().token_tree(), |(_, next)| next.token_tree());
    let mut written: Vec<_> = rest.map(|(token, _)| token).collect();
    let Some((_, length)) = extent::expression(&written) else {
        return Err(input
            .parse::<Expr>()
            .err()
            .unwrap_or_else(|| input.error("expected an expression")));
    };
    written.truncate(length);
    for _ in 0..length {
        input.parse::<TokenTree>()?;
    }
    // `syn` cannot read every fragment that the compiler can.
    let restored = join(&written);
    let tree = syn::parse2(written.into_iter().collect());
    Ok((tree.unwrap_or_else(|_| Expr::Verbatim(restored.clone())), restored))
}

struct Fragment<'a> {
    group: &'a Group,
    contents: Vec<TokenTree>,
    before: &'a [TokenTree],
    after: &'a [TokenTree],
}

impl Fragment<'_> {
    fn restored(&self) -> TokenStream {
        let (group, item) = (self.group, Item::first(&self.contents));
        let code = &self.contents[item.attributes.len()..];
        let (Some(first), Some(last)) = (code.first(), code.last()) else { return quote!(#group) };
        let is_item = is_punct(last, ';') || item.kind != ItemKind::Unknown && item.body.is_some();
        if is_item || is_word(first, "pub") || code.len() == 2 && is_punct(first, '\'') {
            return quote!(#group);
        }
        if is_word(first, "let") {
            let end = (!self.precedes(';')).then(|| quote!(;));
            return quote!(#group #end);
        }
        if !starts_statement(self.before) {
            return self.operand(code);
        }
        if is_block_like(code) {
            return quote!(#group);
        }
        let (operand, end) = (self.operand(code), self.precedes_statement().then(|| quote!(;)));
        quote!(#operand #end)
    }

    /// An expression, a type, a pattern or a path.
    fn operand(&self, code: &[TokenTree]) -> TokenStream {
        let group = self.group;
        let is_cast = self.before.last().is_some_and(|token| is_word(token, "as"));
        let is_negative = matches!(code, [minus, TokenTree::Literal(_)] if is_punct(minus, '-'));
        let is_receiver = self.precedes('.') && !is_pair(self.after, 0, ['.'; 2]);
        let is_macro = MacroCall::ending(code).is_some() && is_path(&code[..code.len() - 2]);
        let is_rest = code.len() == 2 && is_pair(code, 0, ['.'; 2]);
        if is_cast && self.precedes('<') {
            self.in_parentheses()
        } else if code.len() == 1 || is_macro || is_negative && !is_receiver || self.is_whole_type()
        {
            quote!(#group)
        } else if is_path(code) {
            with_turbofish(code)
        } else if is_rest && (self.after.is_empty() || self.precedes(',')) {
            quote!(#group)
        } else {
            self.in_parentheses()
        }
    }

    /// They count as generated, so no lint calls them needless.
    fn in_parentheses(&self) -> TokenStream {
        let mut group = Group::new(Delimiter::Parenthesis, self.group.stream());
        group.set_span(Span::call_site().located_at(self.group.span()));
        quote!(#group)
    }

    fn precedes(&self, symbol: char) -> bool {
        self.after.first().is_some_and(|token| is_punct(token, symbol))
    }

    fn precedes_statement(&self) -> bool {
        let is_arm = (0..self.after.len()).any(|index| is_pair(self.after, index, ['=', '>']));
        !is_arm
            && self.after.first().is_some_and(|next| match next {
                TokenTree::Ident(_) => !is_any_word(next, &["as", "else", "in", "where"]),
                // Nobody multiplies to drop the product, so this is `*pointer = value;`.
                TokenTree::Punct(punct) if punct.as_char() == '*' => {
                    !is_pair(self.after, 0, ['*', '='])
                        && self.after.iter().any(|it| is_punct(it, ';'))
                }
                TokenTree::Punct(punct) => "#'".contains(punct.as_char()),
                TokenTree::Literal(_) => true,
                TokenTree::Group(group) => match group.delimiter() {
                    Delimiter::Brace => !is_path(&self.contents),
                    delimiter => delimiter == Delimiter::None,
                },
            })
    }

    /// Whether it is all of a return type. Other macros may not expect parentheses there.
    fn is_whole_type(&self) -> bool {
        is_pair(self.before, self.before.len().wrapping_sub(2), ['-', '>'])
            && self.after.first().is_none_or(|next| {
                is_punct(next, ';') || is_word(next, "where") || braces(next).is_some()
            })
    }
}

fn starts_statement(before: &[TokenTree]) -> bool {
    match before {
        _ if item::inner_attributes(before) == before.len() => true,
        [before @ .., hash, TokenTree::Group(_)] if is_punct(hash, '#') => starts_statement(before),
        [.., last] if is_punct(last, ';') || braces(last).is_some() => true,
        [before @ .., last] => tokens::invisible(last).is_some() && starts_statement(before),
        [] => true,
    }
}

/// Whether the code is a statement without a `;`, as an `if` is.
fn is_block_like(code: &[TokenTree]) -> bool {
    code.last().and_then(braces).is_some()
        && extent::expression(code).is_some_and(|(outline, _)| {
            use Expr::*;
            matches!(
                outline,
                Block(_)
                    | Const(_)
                    | ForLoop(_)
                    | If(_)
                    | Loop(_)
                    | Macro(_)
                    | Match(_)
                    | Unsafe(_)
                    | While(_)
            )
        })
}

pub fn is_path(code: &[TokenTree]) -> bool {
    let count = |symbol| code.iter().filter(|token| is_punct(token, symbol)).count();
    let arrows = (0..code.len()).filter(|&index| is_pair(code, index, ['-', '>'])).count();
    count('<') + arrows == count('>')
        && tokens::outside_angles(code).all(|index| match &code[index] {
            TokenTree::Ident(_) => index == 0 || is_punct(&code[index - 1], ':'),
            TokenTree::Punct(punct) => {
                punct.as_char() == ':' || punct.as_char() == '<' && index > 0
            }
            _ => false,
        })
}

/// `Vec<u8>` as `Vec::<u8>`, which is right in types, expressions and patterns alike.
fn with_turbofish(path: &[TokenTree]) -> TokenStream {
    let needs_it =
        |index: &usize| is_punct(&path[*index], '<') && !is_punct(&path[*index - 1], ':');
    let places: Vec<_> = tokens::outside_angles(path).filter(needs_it).collect();
    let mut path = path.to_vec();
    for index in places.into_iter().rev() {
        let span = path[index].span();
        path.splice(index..index, quote::quote_spanned!(span=> ::));
    }
    join(&path)
}

//! How far a piece of code reaches in a list of tokens. `syn` measures, on a copy with the groups
//! emptied, so what is in them is neither parsed nor rebuilt.

use crate::parse::{
    item::Item,
    tokens::{self, braces, is_any_word, is_punct, is_word},
};
use proc_macro2::{Delimiter, Group, Ident, TokenStream, TokenTree};
use quote::quote;
use syn::{
    Expr, Result,
    parse::{ParseStream, Parser},
};

/// Macros whose arguments are code that runs where it stands, and that hide no exit or `.await`.
#[rustfmt::skip]
const PLAIN_MACROS: &[&str] = &[
    "assert", "assert_eq", "assert_ne", "cfg", "dbg", "debug_assert", "debug_assert_eq",
    "debug_assert_ne", "eprint", "eprintln", "format", "format_args", "matches", "panic", "pin",
    "print", "println", "todo", "unimplemented", "unreachable", "vec", "write", "writeln",
    "trace", "debug", "info", "warn", "error", "anyhow", "bail", "ensure",
    "counter", "future_range", "item_range", "mark", "push_range", "scoped_range", "start_range",
];

fn measure(tokens: &[TokenTree], parse: fn(ParseStream) -> Result<Expr>) -> Option<(Expr, usize)> {
    let empty = |delimiter| Group::new(delimiter, TokenStream::new()).into();
    let tokens = tokens.iter().take_while(|token| !is_punct(token, ';'));
    let hollow: Vec<TokenTree> = tokens
        .map(|token| match token {
            _ if braces(token).is_some() => empty(Delimiter::Brace),
            TokenTree::Group(group) => match group.delimiter() {
                Delimiter::None => Ident::new("fragment", group.span()).into(),
                Delimiter::Parenthesis => empty(Delimiter::Parenthesis),
                _ => Group::new(Delimiter::Bracket, quote!(element)).into(),
            },
            _ => token.clone(),
        })
        .collect();
    let length = hollow.len();
    let parse = |input: ParseStream| {
        Ok((parse(input)?, length - input.parse::<TokenStream>()?.into_iter().count()))
    };
    parse.parse2(hollow.into_iter().collect()).ok()
}

/// The outline and the length of the expression that `tokens` start with.
pub fn expression(tokens: &[TokenTree]) -> Option<(Expr, usize)> {
    measure(tokens, |input| input.parse())
}

/// The length of an expression that starts a statement or a match arm, which a block can end.
pub fn statement(tokens: &[TokenTree]) -> Option<usize> {
    measure(tokens, Expr::parse_with_earlier_boundary_rule).map(|(_, length)| length)
}

/// The length of the closure, async block or item that starts at `index`. An `.await` or a
/// `return` in one says nothing about the code round it.
pub fn nested_body(tokens: &[TokenTree], index: usize) -> Option<usize> {
    let (before, rest) = tokens.split_at(index);
    let follows_operand = || match before.last() {
        Some(TokenTree::Punct(punct)) => "?|".contains(punct.as_char()),
        Some(word @ TokenTree::Ident(_)) => !is_any_word(word, &["move", "return", "break", "mut"]),
        Some(other) => braces(other).is_none(),
        None => false,
    };
    match rest {
        [word, block, ..] if is_word(word, "async") && braces(block).is_some() => Some(2),
        [word, _, block, ..] if is_word(word, "async") && braces(block).is_some() => Some(3),
        [word, TokenTree::Ident(_), ..] if is_word(word, "fn") => Some(Item::first(rest).length()),
        [word, _, _, _, ..] if is_word(word, "macro_rules") => Some(4),
        [first, ..] if is_word(first, "async") || is_punct(first, '|') && !follows_operand() => {
            expression(rest).map(|(_, length)| length)
        }
        _ => None,
    }
}

pub struct MacroCall {
    /// The segments of its path.
    pub path: Vec<TokenTree>,
    pub arguments: Vec<TokenTree>,
}

impl MacroCall {
    /// The call whose arguments are the last of `tokens`.
    pub fn ending(tokens: &[TokenTree]) -> Option<Self> {
        let [before @ .., name, bang, TokenTree::Group(arguments)] = tokens else { return None };
        let keywords = &["if", "while", "match", "return", "break", "in", "else", "mut"];
        let is_name = matches!(name, TokenTree::Ident(_)) || tokens::invisible(name).is_some();
        if !is_punct(bang, '!') || !is_name || is_any_word(name, keywords) {
            return None;
        }
        let owners =
            before.rchunks_exact(3).take_while(|three| tokens::is_pair(three, 1, [':'; 2]));
        let mut path: Vec<_> = owners.map(|three| three[0].clone()).collect();
        path.reverse();
        path.extend(tokens::opened(std::slice::from_ref(name)));
        path.retain(|token| matches!(token, TokenTree::Ident(_)));
        Some(Self { path, arguments: tokens::list(arguments.stream()) })
    }

    pub fn is_one_of(&self, names: &[&str]) -> bool {
        self.path.last().is_some_and(|name| is_any_word(name, names))
    }

    pub fn is_plain(&self) -> bool {
        self.is_one_of(PLAIN_MACROS)
    }
}

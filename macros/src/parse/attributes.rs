//! Attributes, with `cfg_attr` opened to any depth.

use crate::parse::tokens::{self, is_any_word, is_punct, is_word};
use proc_macro2::{Delimiter, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};

pub const LINT_LEVELS: &[&str] = &["allow", "expect", "warn", "deny", "forbid"];

/// With the lint levels, the attributes of functions and blocks that are known to be no macros.
#[rustfmt::skip]
const BUILT_IN: &[&str] = &[
    "cfg", "doc", "inline", "cold", "must_use", "deprecated", "automatically_derived",
    "macro_use", "path", "no_implicit_prelude", "rustfmt", "clippy", "diagnostic",
];

#[derive(Clone)]
pub struct Attribute {
    /// The predicates of the `cfg_attr`s round it.
    conditions: Vec<TokenStream>,
    meta: Vec<TokenTree>,
    /// Its `#` and brackets, or those of its `cfg_attr`.
    written: [TokenTree; 2],
}

/// `tokens` are pairs of `#` and brackets.
pub fn parse(tokens: &[TokenTree]) -> Vec<Attribute> {
    let mut found = Vec::new();
    for pair in tokens.chunks_exact(2) {
        let Some(brackets) = tokens::group(&pair[1], Delimiter::Bracket) else { continue };
        let written = [pair[0].clone(), pair[1].clone()];
        let meta = tokens::opened(&tokens::list(brackets.stream()));
        Attribute { conditions: Vec::new(), meta, written }.open_into(&mut found);
    }
    found
}

/// The attributes that `test` accepts.
pub fn only(attributes: &[Attribute], test: impl Fn(&Attribute) -> bool) -> TokenStream {
    attributes.iter().filter(|attribute| test(attribute)).map(Attribute::to_token_stream).collect()
}

impl Attribute {
    fn open_into(self, found: &mut Vec<Self>) {
        if self.is_one_of(&["cfg_attr"])
            && let arguments = tokens::list(self.arguments())
            && let [condition, metas @ ..] =
                &arguments.split(|t| is_punct(t, ',')).collect::<Vec<_>>()[..]
            && metas.iter().any(|meta| !meta.is_empty())
        {
            for meta in metas.iter().filter(|meta| !meta.is_empty()) {
                let mut inner = Self { meta: tokens::opened(meta), ..self.clone() };
                inner.conditions.push(quote!(#(#condition)*));
                inner.open_into(found);
            }
        } else {
            found.push(self);
        }
    }

    /// By the first segment of its path.
    pub fn is_one_of(&self, names: &[&str]) -> bool {
        self.meta.first().is_some_and(|first| is_any_word(first, names))
    }

    pub fn may_be_macro(&self) -> bool {
        !self.is_one_of(BUILT_IN) && !self.is_one_of(LINT_LEVELS)
    }

    pub fn is_naked(&self) -> bool {
        self.is_one_of(&["unsafe"]) && self.arguments().to_string() == "naked"
    }

    /// Its path, without spaces.
    pub fn path(&self) -> String {
        let is_in_path = |token: &&TokenTree| match token {
            TokenTree::Group(group) => group.delimiter() == Delimiter::None,
            _ => !is_punct(token, '='),
        };
        let path = self.meta.iter().take_while(is_in_path).map(TokenTree::to_string);
        path.collect::<String>().replace(' ', "")
    }

    pub fn arguments(&self) -> TokenStream {
        match self.meta.last() {
            Some(TokenTree::Group(group)) if group.delimiter() != Delimiter::None => group.stream(),
            _ => TokenStream::new(),
        }
    }

    pub fn span(&self) -> proc_macro2::Span {
        self.meta.first().unwrap_or(&self.written[1]).span()
    }

    /// When it applies, unless that is always.
    pub fn condition(&self) -> Option<TokenStream> {
        match &self.conditions[..] {
            [] => None,
            [only] => Some(only.clone()),
            several => Some(quote!(all(#(#several),*))),
        }
    }

    /// An `expect` as an `allow`, for a copy of the code that need not draw the lint.
    pub fn unexpecting(&self) -> TokenStream {
        match &self.meta[..] {
            [level, lints] if is_word(level, "expect") => {
                self.holding(quote_spanned!(level.span()=> allow #lints))
            }
            _ => self.to_token_stream(),
        }
    }

    fn holding(&self, meta: TokenStream) -> TokenStream {
        let [hash, brackets] = &self.written;
        match self.condition() {
            Some(condition) => {
                quote_spanned!(brackets.span()=> #hash [cfg_attr(#condition, #meta)])
            }
            None => quote_spanned!(brackets.span()=> #hash [#meta]),
        }
    }
}

impl ToTokens for Attribute {
    fn to_tokens(&self, stream: &mut TokenStream) {
        let Self { meta, written, .. } = self;
        // An attribute has no operators, so its fragments need no grouping.
        stream.extend(match self.conditions.is_empty() {
            true => quote!(#(#written)*),
            false => self.holding(quote!(#(#meta)*)),
        });
    }
}

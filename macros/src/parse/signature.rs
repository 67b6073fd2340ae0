//! A function's header, cut into slices of the user's own tokens.

use crate::parse::{
    attributes::{self, Attribute},
    extent::MacroCall,
    fragments::join,
    item::{self, Item},
    tokens::{self, is_pair, is_punct, is_word},
};
use proc_macro2::{Delimiter, Group, Ident, TokenTree};
use syn::{Pat, parse::Parser};

pub struct Signature<'a> {
    /// The visibility and the qualifiers.
    pub prefix: &'a [TokenTree],
    pub fn_token: &'a TokenTree,
    pub name: Ident,
    pub generics: &'a [TokenTree],
    pub parentheses: Group,
    /// The type after `->`, if there is one.
    pub output: &'a [TokenTree],
    pub where_clause: &'a [TokenTree],
    /// All that follows the parentheses.
    pub suffix: &'a [TokenTree],
}

pub struct Parameter {
    pub attributes: Vec<Attribute>,
    /// All that precedes the colon, which may be `&mut self`.
    pub pattern: Vec<TokenTree>,
    /// The colon and the type, if they are there.
    pub typed: Vec<TokenTree>,
}

impl<'a> Signature<'a> {
    pub fn of(item: &Item<'a>) -> Option<Self> {
        let (prefix, rest) = item.header.split_at_checked(item.keyword_index)?;
        let [fn_token, name, rest @ ..] = rest else { return None };
        let rest =
            rest.split_last().filter(|(last, _)| is_punct(last, ';')).map_or(rest, |it| it.1);
        let (index, parentheses) = tokens::outside_angles(rest).find_map(|index| {
            Some((index, tokens::group(&rest[index], Delimiter::Parenthesis)?))
        })?;
        let suffix = &rest[index + 1..];
        let end = suffix.iter().position(|token| is_word(token, "where")).unwrap_or(suffix.len());
        Some(Self {
            prefix,
            fn_token,
            name: syn::parse2(name.clone().into()).ok()?,
            generics: &rest[..index],
            parentheses,
            output: if is_pair(suffix, 0, ['-', '>']) { &suffix[2..end] } else { &[] },
            where_clause: &suffix[end..],
            suffix,
        })
    }

    pub fn parameters(&self) -> Vec<Parameter> {
        let list = tokens::list(self.parentheses.stream());
        let parse = |tokens: &[TokenTree]| {
            let (attributes, rest) = tokens.split_at(item::outer_attributes(tokens));
            let colon = (0..rest.len()).find(|&index| tokens::is_colon(rest, index));
            let (pattern, typed) = rest.split_at(colon.unwrap_or(rest.len()));
            let attributes = attributes::parse(attributes);
            Parameter { attributes, pattern: pattern.to_vec(), typed: typed.to_vec() }
        };
        tokens::split(&list, ',').into_iter().map(parse).collect()
    }

    /// Such a type may be `!`.
    pub fn has_macro_as_output(&self) -> bool {
        MacroCall::ending(&tokens::opened(self.output)).is_some()
    }

    pub fn never_returns(&self) -> bool {
        matches!(&tokens::opened(self.output)[..], [only] if is_punct(only, '!'))
    }
}

impl Parameter {
    /// Its `self`, if it is the receiver.
    pub fn receiver(&self) -> Option<&TokenTree> {
        self.pattern.last().filter(|last| is_word(last, "self"))
    }

    pub fn is_variadic(&self) -> bool {
        self.typed.last().or(self.pattern.last()).is_some_and(|last| is_punct(last, '.'))
    }

    /// The variables that it binds without `ref`, in order.
    pub fn bound_by_value(&self) -> Vec<Ident> {
        let mut names = Vec::new();
        if let Some(TokenTree::Ident(receiver)) = self.receiver() {
            names.push(receiver.clone());
        } else if let Some(name) = self.name() {
            names.push(name);
        } else if let Ok(pattern) = Pat::parse_multi.parse2(join(&self.pattern)) {
            bound_by_value(&pattern, &mut names);
        }
        names
    }

    /// Its name, if the pattern is `name` or `mut name`.
    pub fn name(&self) -> Option<Ident> {
        match &tokens::opened(&self.pattern)[..] {
            [TokenTree::Ident(name)] if name != "_" => Some(name.clone()),
            [word, TokenTree::Ident(name)] if is_word(word, "mut") => Some(name.clone()),
            _ => None,
        }
    }
}

fn bound_by_value(pattern: &Pat, names: &mut Vec<Ident>) {
    let parts: Vec<&Pat> = match pattern {
        Pat::Ident(binding) => {
            // `None` looks like a binding too.
            let is_variable = !binding.ident.to_string().starts_with(char::is_uppercase);
            names.extend((is_variable && binding.by_ref.is_none()).then(|| binding.ident.clone()));
            binding.subpat.iter().map(|(_, inner)| &**inner).collect()
        }
        Pat::Paren(inner) => vec![&inner.pat],
        Pat::Reference(inner) => vec![&inner.pat],
        Pat::Or(cases) => cases.cases.iter().take(1).collect(),
        Pat::Tuple(tuple) => tuple.elems.iter().collect(),
        Pat::TupleStruct(tuple) => tuple.elems.iter().collect(),
        Pat::Slice(slice) => slice.elems.iter().collect(),
        Pat::Struct(record) => record.fields.iter().map(|field| &*field.pat).collect(),
        _ => Vec::new(),
    };
    parts.into_iter().for_each(|part| bound_by_value(part, names));
}

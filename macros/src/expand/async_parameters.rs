//! The way of an `async fn`'s parameters, past the options and into the async block.
//!
//! As in the compiler's own lowering, the function takes each argument whole and the block matches
//! the user's pattern. That keeps the order of drops, and the lints on each binding.

use crate::{
    expand::site::local,
    parse::{
        attributes::{self, Attribute, LINT_LEVELS},
        fragments::join,
        options::Options,
        signature::{Parameter, Signature},
        tokens::{self, is_word},
    },
};
use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::quote;
use syn::{Pat, PatIdent, parse::Parser};

#[derive(Default)]
pub struct Handover {
    /// The function's parameters.
    pub declared: TokenStream,
    /// Statements that take the arguments in order, and bind what the options use.
    pub for_options: TokenStream,
    /// Statements that start the async block.
    pub for_body: TokenStream,
}

impl Handover {
    pub fn new(signature: &Signature, options: &Options) -> Self {
        let mut handover = Self::default();
        for (index, parameter) in signature.parameters().iter().enumerate() {
            match parameter.receiver() {
                Some(receiver) => handover.add_receiver(parameter, receiver),
                None => handover.add(parameter, index, options),
            }
        }
        handover
    }

    /// `self` cannot be bound again. It stays where the block captured it, and is dropped last.
    fn add_receiver(&mut self, parameter: &Parameter, receiver: &TokenTree) {
        let Parameter { attributes, pattern, typed } = parameter;
        let written = join(&[&pattern[..], typed].concat());
        let cfg = attributes::only(attributes, |attribute| attribute.is_one_of(&["cfg"]));
        self.declared.extend(quote!(#(#attributes)* #written,));
        self.for_options.extend(quote!(#cfg let _ = &#receiver;));
        self.for_body.extend(quote!(#cfg let _ = &#receiver;));
    }

    fn add(&mut self, parameter: &Parameter, index: usize, options: &Options) {
        let Parameter { attributes, pattern, typed } = parameter;
        let is_for_let = |it: &Attribute| it.is_one_of(&["cfg"]) || it.is_one_of(LINT_LEVELS);
        let own = attributes::only(attributes, is_for_let);
        let copied = attributes.iter().filter(|it| is_for_let(it)).map(Attribute::unexpecting);
        let copied: TokenStream = copied.collect();

        let name = parameter.name();
        let whole = name.clone().unwrap_or_else(|| local(&format!("argument{index}")));
        let (declared, typed) = (attributes.iter().map(Attribute::unexpecting), join(typed));
        self.declared.extend(quote!(#(#declared)* #whole #typed,));

        let is_mutable = name.is_none() || tokens::find_word(pattern, "mut").is_some();
        let mutable = is_mutable.then(|| quote!(mut));
        let take_whole = quote!(#copied let #mutable #whole = #whole;);
        self.for_options.extend(take_whole.clone());

        let (written, mut bound) = (join(pattern), Vec::new());
        if let Ok(tree) = Pat::parse_multi.parse2(written.clone()) {
            bindings(&tree, &mut bound);
        }
        let used: Vec<_> =
            bound.iter().map(|it| &it.ident).filter(|it| options.mentions(it)).collect();
        let is_borrowed = bound.iter().any(|binding| binding.by_ref.is_some());
        if name.is_some() {
            self.for_body.extend(quote!(#own let #written = #whole;));
        } else if used.is_empty() || is_borrowed {
            if !used.is_empty() {
                let lent = lending(pattern, &bound);
                let names = bound.iter().map(|binding| &binding.ident);
                self.for_options
                    .extend(quote!(#copied let #lent = #whole; #(#copied let _ = #names;)*));
            }
            self.for_body.extend(quote!(#take_whole #own let #written = #whole;));
        } else {
            let taken = edited(pattern, &|before, token| match is_word(token, "mut") {
                true if !before.is_some_and(|it| tokens::is_punct(it, '&')) => quote!(mut),
                _ => quote!(#token),
            });
            self.for_options.extend(quote!(#copied let #taken = #whole;));
            let (bindings, names) =
                (bound.iter().map(|it| &it.mutability), bound.iter().map(|it| &it.ident));
            let names: Vec<_> = names.collect();
            self.for_body.extend(quote!(#own let (#(#bindings #names,)*) = (#(#names,)*);));
        }
        // A variable that only the options use is not unused.
        self.for_body.extend(quote!(#(#copied let _ = #used;)*));
    }
}

/// A pattern with `ref` in it, as one that moves nothing, so the block can match it again.
fn lending(pattern: &[TokenTree], bound: &[PatIdent]) -> TokenStream {
    let is_moved = |name: &Ident| bound.iter().any(|it| it.by_ref.is_none() && it.ident == *name);
    edited(pattern, &|before, token| match token {
        _ if is_word(token, "mut") && !before.is_some_and(|it| tokens::is_punct(it, '&')) => {
            quote!()
        }
        TokenTree::Ident(name) if is_moved(name) => quote!(ref #name),
        _ => quote!(#token),
    })
}

/// The pattern with `edit` applied to each word but a field's name. It also gets the token before.
fn edited(
    pattern: &[TokenTree],
    edit: &dyn Fn(Option<&TokenTree>, &TokenTree) -> TokenStream,
) -> TokenStream {
    let mut output = Vec::new();
    for (index, token) in pattern.iter().enumerate() {
        match token {
            TokenTree::Group(group) => {
                output.push(
                    tokens::regroup(group, edited(&tokens::list(group.stream()), edit)).into(),
                );
            }
            _ if pattern.get(index + 1).is_some_and(|next| tokens::is_punct(next, ':')) => {
                output.push(token.clone());
            }
            _ => output.extend(edit(pattern[..index].last(), token)),
        }
    }
    join(&output)
}

fn bindings(pattern: &Pat, found: &mut Vec<PatIdent>) {
    let parts: Vec<&Pat> = match pattern {
        Pat::Ident(binding) => {
            // `None` looks like a binding too. If it is one, the block captures it where it is used.
            let is_bare = binding.by_ref.is_none() && binding.mutability.is_none();
            if !is_bare || !binding.ident.to_string().starts_with(char::is_uppercase) {
                found.push(binding.clone());
            }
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
    parts.into_iter().for_each(|part| bindings(part, found));
}

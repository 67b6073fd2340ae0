//! Room for generated code in the user's block.

use crate::{
    expand::site::local,
    parse::{
        fragments::{self, join},
        item, tokens,
    },
};
use proc_macro2::{Group, Ident, TokenStream};
use quote::{ToTokens, quote};

/// Puts `added` before the block's statements. They stay in their own block, so that errors and
/// lints read as they do without the annotation.
pub fn prepend(block: &Group, added: TokenStream, rt: &TokenStream) -> Group {
    let code = tokens::list(block.stream());
    // After the leading items, it draws no lint about items that follow statements.
    let (preamble, statements) = code.split_at(item::preamble(&code));
    let (preamble, statements) = match preamble.is_empty() || fragments::has_ambiguous(&code) {
        true => split_attributes(block, rt),
        false => (join(preamble), join(statements)),
    };
    tokens::regroup(block, quote!(#preamble #added #statements))
}

/// The block's inner attributes, and the rest.
pub fn split_attributes(block: &Group, rt: &TokenStream) -> (TokenStream, TokenStream) {
    let (whole, code) = (block.stream(), tokens::list(block.stream()));
    match code.split_at(item::inner_attributes(&code)) {
        ([], _) => (quote!(), whole),
        // Only `macro_rules!` can cut a stream and keep its fragments.
        (attributes, _) if fragments::has_ambiguous(&code) => {
            (join(attributes), quote!(#rt::statements! { #whole }))
        }
        (attributes, statements) => (join(attributes), join(statements)),
    }
}

/// Statements that make `name` stand for the return type of the function or async block round them.
pub fn return_type(name: &Ident, rt: &TokenStream) -> TokenStream {
    let value = local("value");
    quote!(let #name = #rt::ReturnType::NEW; if let #rt::Some(#value) = #name.none() { return #value; })
}

/// The value of a block that may never end, with no lint on the code that follows it.
pub fn reachable(block: &impl ToTokens, rt: &TokenStream) -> TokenStream {
    quote!(if true #block else { #rt::ReturnType::NEW.value() })
}

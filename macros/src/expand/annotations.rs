//! The `#[gpu_range]` attributes of the items in an annotated block.

use crate::parse::attributes::{self, Attribute};
use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::Error;

/// Calls `expand` with an item's other attributes and the options of its `#[gpu_range]`. Under
/// `cfg_attr` it is called for each case, and the compiler picks.
pub fn with_own_options(
    attributes: &[Attribute],
    own: Option<TokenStream>,
    expand: &mut dyn FnMut(&[Attribute], Option<TokenStream>) -> TokenStream,
) -> TokenStream {
    let Some(index) = attributes.iter().position(is_annotation) else {
        return expand(attributes, own);
    };
    let mut others = attributes.to_vec();
    let annotation = others.remove(index);
    let (under, otherwise) = match annotation.condition() {
        Some(condition) => (quote!(#[cfg(#condition)]), Some(quote!(#[cfg(not(#condition))]))),
        None => (quote!(), None),
    };
    let after = |cfg: &TokenStream| {
        [attributes::parse(&Vec::from_iter(cfg.clone())), others.clone()].concat()
    };
    let mut output = with_own_options(&after(&under), Some(annotation.arguments()), expand);
    if own.is_some() {
        let message = "this item has a `#[gpu_range]` already: put the options in one";
        let error = Error::new(annotation.span(), message).into_compile_error();
        let cfg = attributes::only(&after(&under), |attribute| attribute.is_one_of(&["cfg"]));
        output.extend(quote!(#cfg #error));
    }
    output.extend(otherwise.map(|cfg| with_own_options(&after(&cfg), own, expand)));
    output
}

fn is_annotation(attribute: &Attribute) -> bool {
    attribute.may_be_macro() && {
        let path = attribute.path();
        path.rsplit(':').next() == Some("gpu_range") || Some(path) == own_path()
    }
}

/// The path by which the attribute that is being expanded was written, which may be an alias.
fn own_path() -> Option<String> {
    let text = Span::call_site().source_text()?;
    let path = text.trim_start_matches(['#', '[', ' ']).split(['(', '[', '{', ']']).next()?;
    Some(path.split_whitespace().collect())
}

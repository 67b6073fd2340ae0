//! The `#[gpu_range]` attributes of the items in an annotated block.

use crate::parse::attributes::{self, Attribute};
use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::Error;

/// What an item's `#[gpu_range]` attributes say, under some conditions of their `cfg_attr`s.
#[derive(Clone)]
pub struct Case {
    /// The conditions, as `#[cfg]` attributes. The compiler picks the case.
    pub cfg: TokenStream,
    /// The options, if an attribute applies.
    pub own: Option<TokenStream>,
}

/// An item's other attributes, and the cases of its annotations, of which `own` is the first.
pub fn split(
    attributes: Vec<Attribute>,
    own: Option<TokenStream>,
    errors: &mut TokenStream,
) -> (Vec<Attribute>, Vec<Case>) {
    let (annotations, others): (Vec<_>, Vec<_>) = attributes.into_iter().partition(is_annotation);
    let mut cases = vec![Case { cfg: quote!(), own }];
    for annotation in annotations {
        for Case { cfg, own } in std::mem::take(&mut cases) {
            let condition = annotation.condition().into_iter().collect::<Vec<_>>();
            let applies = quote!(#cfg #(#[cfg(#condition)])*);
            if own.is_some() {
                let message = "this item has a `#[gpu_range]` already: put the options in one";
                errors.extend(report(Error::new(annotation.span(), message), &applies, &others));
            }
            cases.push(Case { cfg: applies, own: Some(annotation.arguments()) });
            if let [condition] = &condition[..] {
                cases.push(Case { cfg: quote!(#cfg #[cfg(not(#condition))]), own });
            }
        }
    }
    (others, cases)
}

/// The error, where the case is picked and the item with these attributes exists.
pub fn report(error: Error, case: &TokenStream, attributes: &[Attribute]) -> TokenStream {
    let cfg = attributes::only(attributes, |attribute| attribute.is_one_of(&["cfg"]));
    let errors = error.into_iter().map(Error::into_compile_error);
    quote!(#(#case #cfg #errors)*)
}

/// The attributes, after those of a case.
pub fn under(case: &TokenStream, attributes: &[Attribute]) -> Vec<Attribute> {
    [&attributes::parse(&Vec::from_iter(case.clone())), attributes].concat()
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

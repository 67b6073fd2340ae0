//! The attribute: on one item, and through the items of an `impl`, a trait or a module.

use crate::{
    expand::{annotations::with_own_options, extern_block, function, site},
    form::Form,
    parse::{
        attributes::{self, Attribute},
        fragments::join,
        item::{self, Item, ItemKind},
        options::Options,
        signature::Signature,
        tokens,
    },
    validate,
};
use proc_macro2::{Group, Span, TokenStream, TokenTree};
use quote::quote;
use syn::{Error, Result};

/// What an item takes from the annotated blocks round it.
#[derive(Default)]
struct Enclosing {
    options: Options,
    /// Whether the block was typed as such, rather than made by a procedural macro.
    is_handwritten: bool,
}

pub fn expand(options: TokenStream, code: TokenStream) -> TokenStream {
    if site::is_in(&code) {
        let message = "this has a range already, from an annotation that did not know this name: \
                       write `gpu_range` here, or remove one";
        let error = Error::new(Span::call_site(), message).into_compile_error();
        return quote!(#code #error);
    }
    let (mut options, mut output) = (Some(options), TokenStream::new());
    item::for_each(&tokens::list(code), &mut |item| {
        output.extend(match options.take() {
            Some(own) => annotate(item, Some(own), &Enclosing::default()),
            None => join(item.tokens),
        });
    });
    output
}

/// The item, annotated with its own options laid over those of its block.
fn annotate(item: &Item, own: Option<TokenStream>, block: &Enclosing) -> TokenStream {
    with_own_options(&attributes::parse(item.attributes), own, &mut |attributes, own| {
        let unchanged = || {
            let code = join(item.unattributed());
            quote!(#(#attributes)* #code)
        };
        match rewrite(item, attributes, own, block) {
            Ok(rewritten) => rewritten.unwrap_or_else(unchanged),
            Err(error) => {
                // Items inside may carry the attribute, which is not in scope there.
                let skip = Options::parse(Form::Block, quote!(skip)).unwrap_or_default();
                let kept = match (&item.body, item.kind) {
                    (Some(body), ItemKind::Block) => members(item, attributes, body, skip),
                    _ => unchanged(),
                };
                let cfg = attributes::only(attributes, |attribute| attribute.is_one_of(&["cfg"]));
                let errors = error.into_iter().map(Error::into_compile_error);
                quote!(#kept #(#cfg #errors)*)
            }
        }
    })
}

/// What replaces the item and its attributes, unless it stays as it is.
fn rewrite(
    item: &Item,
    attributes: &[Attribute],
    own: Option<TokenStream>,
    block: &Enclosing,
) -> Result<Option<TokenStream>> {
    let is_explicit = own.is_some();
    let own = Options::parse(Form::Function, own.unwrap_or_default())?;
    if item.kind == ItemKind::Block {
        validate::options::check(Form::Block, &own)?;
    }
    let options = own.over(&block.options);
    let refuse = |token: Option<&TokenTree>, message: &str| match is_explicit {
        true => Err(Error::new(token.map_or_else(Span::call_site, TokenTree::span), message)),
        false => Ok(None),
    };
    match (item.kind, &item.body) {
        (ItemKind::Block, Some(body)) => Ok(Some(members(item, attributes, body, options))),
        _ if options.has("skip") => Ok(None),
        // A macro above the block added it, as bon does beside each function with a builder.
        (ItemKind::Function, Some(_))
            if !is_explicit && block.is_handwritten && item.is_generated() =>
        {
            Ok(None)
        }
        (ItemKind::Function, Some(_)) if item.qualifier("const").is_some() => refuse(
            item.qualifier("const"),
            "a `const fn` cannot call a profiler: remove `const`, or annotate its callers",
        ),
        (ItemKind::Function, Some(_)) if attributes.iter().any(Attribute::is_naked) => {
            refuse(item.keyword(), "a naked function has no room for a range: annotate its callers")
        }
        // Rebuilding the braces would move the compiler's error, which it would then give twice.
        (ItemKind::Function, Some(body)) if item::ends_mid_expression(body) => Ok(None),
        (ItemKind::Function, Some(body)) => Signature::of(item)
            .map(|signature| {
                function::Function { item, attributes, signature, body, is_explicit }
                    .expand(&options)
            })
            .transpose(),
        (ItemKind::ExternBlock, Some(body)) if is_explicit => {
            extern_block::expand(attributes, item.header, body, &options).map(Some)
        }
        (ItemKind::Function, None) => refuse(
            item.keyword(),
            "this function has no body: annotate its implementations, or its `extern` block",
        ),
        _ => refuse(
            item.keyword(),
            "`#[gpu_range]` goes on a function, an `impl`, a trait, an inline `mod` or an \
             `extern` block; inside a function write `scoped_range!`",
        ),
    }
}

/// A block with each of its members annotated.
fn members(item: &Item, attributes: &[Attribute], body: &Group, options: Options) -> TokenStream {
    let block =
        Enclosing { options, is_handwritten: !item.keyword().is_some_and(tokens::is_generated) };

    let code = tokens::list(body.stream());
    let (inner_attributes, members) = code.split_at(item::inner_attributes(&code));
    let mut output = join(inner_attributes);
    item::for_each(members, &mut |member| output.extend(annotate(member, None, &block)));
    let (header, body) = (join(item.header), tokens::regroup(body, output));
    quote!(#(#attributes)* #header #body)
}

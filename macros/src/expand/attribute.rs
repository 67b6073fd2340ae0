//! The attribute: on one item, and through the items of an `impl`, a trait or a module.

use crate::{
    expand::{
        annotations::{self, Case},
        extern_block,
        function::Function,
        site,
    },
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

/// An item's options, with those of the blocks round it, where the `#[cfg]` attributes hold.
#[derive(Default)]
struct Choice {
    cfg: TokenStream,
    options: Options,
    /// Whether the item has an attribute of its own.
    is_explicit: bool,
}

/// What an item takes from the annotated block round it.
struct Enclosing {
    choices: Vec<Choice>,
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
    let outermost = Enclosing { choices: vec![Choice::default()], is_handwritten: false };
    item::for_each(&tokens::list(code), &mut |item| {
        output.extend(match options.take() {
            Some(own) => annotate(item, Some(own), &outermost),
            None => join(item.tokens),
        });
    });
    output
}

/// The item, annotated with its own options laid over those of its block, and then its errors.
fn annotate(item: &Item, own: Option<TokenStream>, block: &Enclosing) -> TokenStream {
    let mut errors = TokenStream::new();
    let (attributes, cases) =
        annotations::split(attributes::parse(item.attributes), own, &mut errors);
    let mut report =
        |error, cfg: &TokenStream| errors.extend(annotations::report(error, cfg, &attributes));

    let mut choices = Vec::new();
    for Choice { cfg: outer, options: inherited, .. } in &block.choices {
        for Case { cfg, own } in &cases {
            let cfg = quote!(#outer #cfg);
            // After an error the items inside still lose their attributes, which are not in scope.
            let options = own_options(item, own.clone()).unwrap_or_else(|error| {
                report(error, &cfg);
                Options::parse(Form::Block, quote!(skip)).unwrap_or_default()
            });
            choices.push(Choice {
                cfg,
                options: options.over(inherited),
                is_explicit: own.is_some(),
            });
        }
    }

    let (header, written) = (join(item.header), join(item.unattributed()));
    let code = match (item.kind, &item.body) {
        (ItemKind::Block, Some(body)) => {
            let is_handwritten = !item.keyword().is_some_and(tokens::is_generated);
            let body = members(body, &Enclosing { choices, is_handwritten });
            quote!(#(#attributes)* #header #body)
        }
        (ItemKind::ExternBlock, Some(body)) if choices.iter().any(|it| it.is_explicit) => {
            let expand = |Choice { cfg, options, is_explicit }: &Choice| {
                let attributes = annotations::under(cfg, &attributes);
                let wrapped = (*is_explicit && !options.has("skip"))
                    .then(|| extern_block::expand(&attributes, item.header, body, options))
                    .and_then(|wrapped| wrapped.map_err(|error| report(error, cfg)).ok());
                wrapped.unwrap_or_else(|| quote!(#(#attributes)* #written))
            };
            choices.iter().map(expand).collect()
        }
        _ => {
            let timed = |choice: &Choice| {
                let body = timed_body(item, &attributes, choice, block);
                body.map_err(|error| report(error, &choice.cfg)).ok().flatten()
            };
            let bodies: Vec<_> = choices.iter().map(timed).collect();
            match item.body.as_ref().and_then(|plain| one_body(plain, &choices, bodies)) {
                Some(body) => quote!(#(#attributes)* #header #body),
                None => quote!(#(#attributes)* #written),
            }
        }
    };
    quote!(#code #errors)
}

fn own_options(item: &Item, own: Option<TokenStream>) -> Result<Options> {
    let options = Options::parse(Form::Function, own.unwrap_or_default())?;
    if item.kind == ItemKind::Block {
        validate::options::check(Form::Block, &options)?;
    }
    Ok(options)
}

/// A block's braces, with each member annotated.
fn members(body: &Group, block: &Enclosing) -> Group {
    let code = tokens::list(body.stream());
    let (inner_attributes, members) = code.split_at(item::inner_attributes(&code));
    let mut output = join(inner_attributes);
    item::for_each(members, &mut |member| output.extend(annotate(member, None, block)));
    tokens::regroup(body, output)
}

/// The compiler picks among the choices inside the function, so that other macros see it once.
fn one_body(plain: &Group, choices: &[Choice], timed: Vec<Option<Group>>) -> Option<Group> {
    if choices.len() == 1 || timed.iter().all(Option::is_none) {
        return timed.into_iter().next()?;
    }
    let cfg = choices.iter().map(|choice| &choice.cfg);
    let bodies = timed.iter().map(|body| body.as_ref().unwrap_or(plain));
    Some(tokens::regroup(plain, quote!(#(#cfg #bodies)*)))
}

/// What replaces a function's body, unless the item stays as it is.
fn timed_body(
    item: &Item,
    attributes: &[Attribute],
    choice: &Choice,
    block: &Enclosing,
) -> Result<Option<Group>> {
    let &Choice { ref options, is_explicit, .. } = choice;
    let refuse = |token: Option<&TokenTree>, message: &str| match is_explicit {
        true => Err(Error::new(token.map_or_else(Span::call_site, TokenTree::span), message)),
        false => Ok(None),
    };
    match (item.kind, &item.body) {
        _ if options.has("skip") => Ok(None),
        // A macro above the block added it, as bon does beside each function with a builder.
        _ if !is_explicit && block.is_handwritten && item.is_generated() => Ok(None),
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
                Function { item, attributes, signature, body, is_explicit }.timed_body(options)
            })
            .transpose(),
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

//! The attribute: on one item, and through the items of an `impl`, a trait or a module.

use super::{extern_block, function};
use crate::{
    form::Form,
    parse::{
        item::{self, Item, Kind},
        options::Options,
        tokens::{self, is_punct, is_word},
    },
    validate,
};
use proc_macro2::{Delimiter, Group, Span, TokenStream, TokenTree};
use quote::quote;
use syn::{Error, Result};

pub fn attribute(options: TokenStream, item: TokenStream) -> TokenStream {
    let mut tokens = tokens::list(item);
    // An `$item` fragment may follow other attributes.
    let attributes = Item::first(&tokens).attributes.len();
    if tokens.len() == attributes + 1
        && let Some(inner) = tokens::invisible(&tokens[attributes])
    {
        tokens.splice(attributes.., inner);
    }
    let item = Item::first(&tokens);
    let mut output = annotate(&item, item.attributes, Some(options), &Options::default());
    output.extend(tokens[item.tokens.len()..].iter().cloned());
    output
}

/// The item under `attributes`, annotated with `own` options laid over those of its block.
fn annotate(
    item: &Item,
    attributes: &[TokenTree],
    own: Option<TokenStream>,
    block: &Options,
) -> TokenStream {
    let mut output: TokenStream = attributes.iter().cloned().collect();
    let as_written = || item.tokens[item.attributes.len()..].iter().cloned();
    match expand(item, attributes, own, block) {
        Ok(Expansion::Item(expanded)) => output.extend(expanded),
        Ok(Expansion::Items(expanded)) => return expanded,
        Ok(Expansion::Unchanged) => output.extend(as_written()),
        Err(error) => {
            // Items inside may carry the attribute, which is not in scope there.
            let skip = Options::parse(Form::Block, quote!(skip)).unwrap_or_default();
            match (&item.body, item.kind) {
                (Some(body), Kind::Block) => output.extend(block_of(item, body, &skip)),
                _ => output.extend(as_written()),
            }
            output.extend(error.into_compile_error());
        }
    }
    output
}

enum Expansion {
    Unchanged,
    /// The item, less its attributes.
    Item(TokenStream),
    /// Several items, with their attributes.
    Items(TokenStream),
}

fn expand(
    item: &Item,
    attributes: &[TokenTree],
    own: Option<TokenStream>,
    block: &Options,
) -> Result<Expansion> {
    let is_explicit = own.is_some();
    let own = Options::parse(Form::Function, own.unwrap_or_default())?;
    if item.kind == Kind::Block {
        validate::options(Form::Block, &own)?;
    }
    let options = own.over(block);
    let refuse = |token: Option<&TokenTree>, message: &str| match is_explicit {
        true => Err(Error::new(token.map_or_else(Span::call_site, TokenTree::span), message)),
        false => Ok(Expansion::Unchanged),
    };
    match (item.kind, &item.body) {
        (Kind::Block, Some(body)) => Ok(Expansion::Item(block_of(item, body, &options))),
        _ if options.has("skip") => Ok(Expansion::Unchanged),
        (Kind::Function, Some(_)) if item.qualifier("const").is_some() => refuse(
            item.qualifier("const"),
            "a `const fn` cannot call a profiler: remove `const`, or annotate its callers",
        ),
        (Kind::Function, Some(_)) if is_naked(item) => {
            refuse(item.keyword(), "a naked function has no room for a range: annotate its callers")
        }
        // Rebuilding the braces would move the compiler's error, which it would then give twice.
        (Kind::Function, Some(body)) if item::ends_mid_expression(body) => Ok(Expansion::Unchanged),
        (Kind::Function, Some(body)) => function::expand(item, body, &options).map(Expansion::Item),
        (Kind::ExternBlock, Some(body)) if is_explicit => {
            extern_block::expand(attributes, item.header, body, &options).map(Expansion::Items)
        }
        (Kind::Function, None) => refuse(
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

fn is_naked(item: &Item) -> bool {
    item.attribute_list().any(|attribute| {
        matches!(tokens::list(attribute.stream()).as_slice(), [word, inner]
            if is_word(word, "unsafe") && inner.to_string() == "(naked)")
    })
}

fn block_of(item: &Item, body: &Group, options: &Options) -> TokenStream {
    let (header, body) = (item.header, tokens::regroup(body, members(body.stream(), options)));
    quote!(#(#header)* #body)
}

fn members(code: TokenStream, options: &Options) -> TokenStream {
    let code = tokens::list(code);
    let (inner_attributes, mut rest) = code.split_at(item::inner_attributes(&code));
    let mut output: TokenStream = inner_attributes.iter().cloned().collect();
    while !rest.is_empty() {
        let item = Item::first(rest);
        rest = &rest[item.tokens.len()..];
        if let (Kind::Unknown, [TokenTree::Group(fragment)]) = (item.kind, item.header)
            && fragment.delimiter() == Delimiter::None
        {
            let (attributes, fragment) = (item.attributes, fragment.stream());
            output.extend(members(quote!(#(#attributes)* #fragment), options));
        } else {
            output.extend(with_own_options(&item, |attributes, own| {
                annotate(&item, attributes, own, options)
            }));
        }
    }
    output
}

/// Calls `expand` with the item's other attributes and the options of its `#[gpu_range]`. Under
/// `cfg_attr` it is called for both cases, and the compiler picks.
pub fn with_own_options(
    item: &Item,
    mut expand: impl FnMut(&[TokenTree], Option<TokenStream>) -> TokenStream,
) -> TokenStream {
    for (index, attribute) in item.attribute_list().enumerate() {
        let others = || [&item.attributes[..index * 2], &item.attributes[index * 2 + 2..]].concat();
        let attribute = flatten(attribute.stream());
        if let Some(own) = gpu_range_options(&attribute) {
            return expand(&others(), Some(own));
        }
        if let [name, TokenTree::Group(arguments)] = attribute.as_slice()
            && is_word(name, "cfg_attr")
            && let arguments = tokens::list(arguments.stream())
            && let Some(comma) = arguments.iter().position(|token| is_punct(token, ','))
            && let Some(own) = gpu_range_options(&arguments[comma + 1..])
        {
            let condition = &arguments[..comma];
            let under = |cfg| [tokens::list(cfg), others()].concat();
            let with = expand(&under(quote!(#[cfg(#(#condition)*)])), Some(own));
            let without = expand(&under(quote!(#[cfg(not(#(#condition)*))])), None);
            return quote!(#with #without);
        }
    }
    expand(item.attributes, None)
}

/// Opens a `$meta` fragment.
fn flatten(stream: TokenStream) -> Vec<TokenTree> {
    let tokens = tokens::list(stream);
    tokens.first().filter(|_| tokens.len() == 1).and_then(tokens::invisible).unwrap_or(tokens)
}

fn gpu_range_options(attribute: &[TokenTree]) -> Option<TokenStream> {
    let (path, options) = match attribute {
        [path @ .., TokenTree::Group(options)] => (path, options.stream()),
        path => (path, TokenStream::new()),
    };
    let is_path = path.iter().all(|token| !is_punct(token, ',') && !is_punct(token, '='));
    (is_path && is_word(path.last()?, "gpu_range")).then_some(options)
}

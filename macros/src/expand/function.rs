//! One annotated function.

use super::{future, site::Site};
use crate::{
    form::Form,
    parse::{
        item::{self, Item},
        options::Options,
        tokens,
    },
    validate,
};
use proc_macro2::{Group, Span, TokenStream};
use quote::quote;
use syn::Result;

/// The function without its attributes.
pub fn expand(item: &Item, body: &Group, options: &Options) -> Result<TokenStream> {
    let mut site = Site::new(options, item.name().map_or_else(Span::call_site, |name| name.span()));
    if options.label().is_none() && item.has_receiver() {
        site.add_spec(quote!(.method()));
    }
    let statements = tokens::list(body.stream());
    let is_async = item.qualifier("async").is_some();
    let tail = if is_async { None } else { future::wrap_tail(&site, &statements) };
    if !is_async && tail.is_none() {
        validate::options(Form::Function, options)?;
        let (header, body) = (item.header, prepend(body, site.guard()));
        return Ok(quote!(#(#header)* #body));
    }
    validate::options(Form::AsyncFunction, options)?;
    validate::no_range_across_await(body.stream())?;
    match tail {
        None => future::async_fn(&site, options, item.header, body),
        Some(statements) => {
            let body = prepend(&tokens::regroup(body, statements), site.future_hook());
            let header = item.header;
            Ok(quote!(#(#header)* #body))
        }
    }
}

/// Puts `added` before the block's statements. They stay in their own block, so that errors and
/// lints read as they do without the annotation.
pub fn prepend(block: &Group, added: TokenStream) -> Group {
    let code = tokens::list(block.stream());
    let (preamble, statements) = item::split_preamble(&code);
    let mut stream: TokenStream = preamble.iter().cloned().collect();
    stream.extend(added);
    stream.extend(statements.iter().cloned());
    tokens::regroup(block, stream)
}

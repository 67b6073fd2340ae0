//! The function-like macros.

use super::{function, site::Site};
use crate::{
    form::Form,
    parse::{
        options::Options,
        tokens::{self, braces, is_punct},
    },
    validate,
};
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::Result;

/// `input` is `$crate`, then what the user wrote.
pub fn call(form: Form, input: TokenStream) -> TokenStream {
    let mut input = input.into_iter();
    let krate = input.next();
    let arguments: TokenStream = input.collect();
    expand(form, quote!(crate = #krate), arguments.clone()).unwrap_or_else(|error| {
        let error = error.into_compile_error();
        let last = tokens::list(arguments).into_iter().rfind(|token| !is_punct(token, ','));
        match last.as_ref().and_then(braces).map(|block| block.stream()) {
            Some(statements) if form == Form::Scoped => quote!({ #error #statements }),
            _ => error,
        }
    })
}

fn expand(form: Form, defaults: TokenStream, arguments: TokenStream) -> Result<TokenStream> {
    let options = Options::parse(form, arguments)?.over(&Options::parse(form, defaults)?);
    validate::options(form, &options)?;
    let mut site = Site::new(&options, Span::call_site());
    site.add_spec(match form {
        Form::Start => quote!(.start_end()),
        Form::Mark | Form::Counter => quote!(.instant()),
        _ => quote!(),
    });
    Ok(match (form, &options.subject) {
        (Form::Scoped, None) => site.guard(),
        (Form::Scoped, Some(block)) => {
            let guard = site.guard();
            match tokens::list(block.clone()).as_slice() {
                [only] if braces(only).is_some() => {
                    let body = braces(only).map(|block| function::prepend(&block, guard));
                    // The user's own braces would draw `unused_braces` on a one-line block.
                    let statements = body.map(|body| body.stream());
                    quote!({ #statements })
                }
                _ => quote!({ #guard #block }),
            }
        }
        (Form::Future, Some(future)) => {
            let rt = &site.rt;
            let (hook, future) = (site.future_hook(), site.wrap(quote!(#rt::into_future(#future))));
            quote!({ #hook #future })
        }
        (Form::Start, _) => site.open(quote!(Range)),
        (Form::Counter, Some(value)) => {
            site.add_number("value", value);
            discard(site.open(quote!(Counter)))
        }
        (Form::Push, _) => discard(site.open(quote!(Manual))),
        _ => discard(site.open(quote!(Mark))),
    })
}

fn discard(event: impl ToTokens) -> TokenStream {
    quote!({ let _ = #event; })
}

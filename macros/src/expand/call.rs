//! The function-like macros.

use crate::{
    expand::{
        body,
        site::{SiteCode, local},
    },
    form::Form,
    parse::{
        options::Options,
        tokens::{self, braces, is_punct},
    },
    validate,
};
use gpu_range_core::Flag;
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::{Result, spanned::Spanned};

/// `input` is `$crate;`, then what the user wrote.
pub fn expand(form: Form, input: TokenStream) -> TokenStream {
    let mut input = input.into_iter();
    let krate = input.next();
    let arguments: TokenStream = input.skip(1).collect();
    event(form, quote!(crate = #krate), arguments.clone()).unwrap_or_else(|error| {
        let error = error.into_compile_error();
        let last = tokens::list(arguments).into_iter().rfind(|token| !is_punct(token, ','));
        match last.as_ref().and_then(braces).map(|block| block.stream()) {
            Some(statements) if form == Form::Scoped => quote!({ #error #statements }),
            _ => error,
        }
    })
}

fn event(form: Form, defaults: TokenStream, arguments: TokenStream) -> Result<TokenStream> {
    let first = arguments.clone().into_iter().next();
    let arguments =
        if form == Form::AddFields { quote!("(fields)", fields(#arguments)) } else { arguments };
    let options = Options::parse(form, arguments)?.over(&Options::parse(form, defaults)?);
    validate::options::check(form, &options)?;
    let mut site = SiteCode::new(&options, Span::call_site());
    match form {
        Form::Start => site.add_flag(Flag::StartEnd),
        Form::Mark | Form::Counter => site.add_flag(Flag::Instant),
        Form::Items => site.add_flag(Flag::Items),
        Form::AddFields => site.add_flag(Flag::AddsFields),
        _ => {}
    }
    Ok(match (form, &options.subject) {
        (Form::Scoped, None) => {
            statement(&site, first.map_or_else(Span::call_site, |it| it.span()))
        }
        (Form::Scoped, Some(block)) => round_block(&site, block),
        (Form::Future, Some(future)) => {
            let (rt, hook) = (&site.rt, site.future_hook());
            // With no block round it, the future's temporaries live as long as they would alone.
            quote!(#rt::Timed::new(#hook, #rt::into_future(#future)))
        }
        (Form::Items, Some(source)) => {
            let (rt, hook) = (&site.rt, site.future_hook());
            let name = syn::Ident::new("source", Span::mixed_site().located_at(source.span()));
            let first = local("hook");
            let timed = quote!(#rt::Probe(&#name).items().timed(#first, #name));
            quote!(match (#hook, #source) { (#first, #name) => #timed })
        }
        (Form::Start, _) => site.open(quote!(Range)),
        (Form::Counter, Some(value)) => {
            site.add_number("value", value);
            discard(site.open(quote!(Counter)))
        }
        (Form::AddFields, _) => discard(site.open(quote!(AddedFields))),
        (Form::Push, _) => discard(site.open(quote!(Manual))),
        _ => discard(site.open(quote!(Mark))),
    })
}

/// A macro cannot tell where it stands. Where an expression must, the compiler takes the empty
/// block and quotes the token after it in its error, so that token is the advice.
fn statement(site: &SiteCode, place: Span) -> TokenStream {
    let advice = quote_spanned! {Span::call_site().located_at(place)=>
        "this is a statement with no guard to bind: write `scoped_range!(..);` with its `;`, or give it a block: `scoped_range!(.., { .. })`";
    };
    let guard = site.guard();
    // The compiler would suggest a `;` in this crate's source, but one follows `$crate` already.
    let (rt, code) = (&site.rt, quote!({} #advice #guard));
    quote_spanned!(rt.span()=> #rt::statements! { #code })
}

/// The braces stay the user's, since their edition says when the last temporaries drop.
fn round_block(site: &SiteCode, block: &TokenStream) -> TokenStream {
    let (guard, written) = (site.guard(), tokens::list(block.clone()));
    let Some(braces) = written.iter().find_map(braces) else { return quote!({ #guard #block }) };
    let mut block = match written.len() {
        1 => body::prepend(&braces, guard, &site.rt),
        _ => tokens::regroup(&braces, quote!(#guard #block)),
    };
    // With the span of both braces, lints would take it for a block that the user could move.
    block.set_span(braces.span_close());
    quote!(#block)
}

fn discard(event: impl ToTokens) -> TokenStream {
    quote!({ let _ = #event; })
}

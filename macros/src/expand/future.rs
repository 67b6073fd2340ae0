//! Functions whose work happens in a future.

use super::site::{Site, local};
use crate::parse::{
    item,
    options::Options,
    tokens::{self, braces, is_punct, is_word},
};
use proc_macro2::{Delimiter, Group, Span, TokenStream, TokenTree};
use quote::{format_ident, quote};
use syn::{
    FnArg, Ident, Pat, PatType, ReceiverKind, Result, ReturnType, Signature, Type, Visibility,
    parse::{ParseStream, Parser},
    parse_quote,
};

/// The statements with their last async block wrapped, if they end in one: bare, in `Box::pin`,
/// or before `.boxed()`.
pub fn wrap_tail(site: &Site, statements: &[TokenTree]) -> Option<TokenStream> {
    match statements {
        [before @ .., dot, method, call]
            if is_punct(dot, '.')
                && ["boxed", "boxed_local"].iter().any(|m| is_word(method, m)) =>
        {
            let before = wrap_tail(site, before)?;
            Some(quote!(#before #dot #method #call))
        }
        [before @ .., last] if is_box_pin_statement(before) => {
            let call = tokens::group(last, Delimiter::Parenthesis)?;
            let mut argument = tokens::list(call.stream());
            argument.pop_if(|token| is_punct(token, ','));
            let call = tokens::regroup(&call, wrap_tail(site, &argument)?);
            Some(quote!(#(#before)* #call))
        }
        [before @ .., block] => {
            let keywords = if is_word(before.last()?, "move") { 2 } else { 1 };
            let (before, keywords) = before.split_at(before.len().checked_sub(keywords)?);

            (is_word(&keywords[0], "async") && ends_a_statement(before) && braces(block).is_some())
                .then(|| {
                    let future = site.wrap(quote!(#(#keywords)* #block));
                    quote!(#(#before)* #future)
                })
        }
        [] => None,
    }
}

fn ends_a_statement(tokens: &[TokenTree]) -> bool {
    tokens.last().is_none_or(|token| is_punct(token, ';') || braces(token).is_some())
}

/// Whether the last statement so far is `Box::pin`, by any path, and nothing more.
fn is_box_pin_statement(tokens: &[TokenTree]) -> bool {
    let is_in_path =
        |token: &&TokenTree| matches!(token, TokenTree::Ident(_)) || is_punct(token, ':');
    let (before, path) =
        tokens.split_at(tokens.len() - tokens.iter().rev().take_while(is_in_path).count());
    matches!(path, [.., owner, _, _, name] if is_word(owner, "Box") && is_word(name, "pin"))
        && ends_a_statement(before)
}

/// Moves the body into an async block that is polled through the site's hook.
pub fn async_fn(
    site: &Site,
    options: &Options,
    header: &[TokenTree],
    body: &Group,
) -> Result<TokenStream> {
    let parse =
        |input: ParseStream| Ok((input.parse::<Visibility>()?, input.parse::<Signature>()?));
    let (visibility, mut signature) = parse.parse2(header.iter().cloned().collect())?;
    let take_parameters = take_parameters(&mut signature, options, &site.rt);

    // An async block has no declared type, so `?` and coercions would not see the function's.
    // Two returns that never run tie the types together without naming them.
    let (rt, output) = (&site.rt, local("output"));
    let never_returns =
        matches!(&signature.output, ReturnType::Type(_, ty) if matches!(**ty, Type::Never(_)));
    let (declare, tie) = match never_returns {
        // Any statement keeps the body's braces from looking unused.
        true => (quote!(), quote!(let () = ();)),
        false => {
            (quote!(let #output = #rt::Output::NEW;), quote!(if false { return #output.value(); }))
        }
    };

    let code = tokens::list(body.stream());
    let (preamble, statements) = item::split_preamble(&code);
    // The outer braces are of edition 2024, so the body's last temporaries go before the
    // parameters, as they do in a plain async function of any edition.
    let inner = tokens::regroup(body, quote!(#tie #(#statements)*));
    let block = quote!({ #take_parameters #inner });
    let (hook, future) = (site.future_hook(), site.wrap(quote!(async move #block)));
    let body = tokens::regroup(body, quote!(#(#preamble)* #declare #tie #hook #future.await));
    Ok(quote!(#visibility #signature #body))
}

/// Statements that move every parameter into the async block, to be dropped in the usual order.
///
/// A block drops what it captured in the order of first use, so it names the parameters last to
/// first. They are used where they lie, which stores no third copy in the future. A pattern that
/// leaves part of its value unbound is matched inside the block, and so are those after it.
fn take_parameters(signature: &mut Signature, options: &Options, rt: &TokenStream) -> TokenStream {
    let (mut captures, mut matches) = (Vec::new(), TokenStream::new());
    for (index, parameter) in signature.inputs.iter_mut().enumerate() {
        let PatType { attrs, pat, ty, .. } = match parameter {
            FnArg::Typed(parameter) => parameter,
            FnArg::Receiver(receiver) => {
                if !matches!(receiver.kind, ReceiverKind::Reference(..)) {
                    let name = receiver.self_token;
                    captures.push(quote!(let _ = &#name;));
                }
                continue;
            }
        };
        let cfg = attrs.iter().filter(|attribute| attribute.path().is_ident("cfg"));
        let cfg = quote!(#(#cfg)*);
        if matches!(**ty, Type::Reference(_)) {
            // Nothing is dropped with it, so the block takes it only if the body uses it.
            continue;
        }
        let mut names = Vec::new();
        let binds_all = bindings(pat, &mut names);
        let plain = match &mut **pat {
            Pat::Ident(name) if name.by_ref.is_none() && name.subpat.is_none() => Some(name),
            _ => None,
        };
        // Options are evaluated outside the block, so what they use must be bound there.
        let is_used = names.iter().any(|name| options.mentions(name));
        // Naming `_unused` would draw a lint about using it.
        let is_nameable = !names.iter().any(|name| name.to_string().starts_with('_'));
        if matches.is_empty() && (is_used || binds_all && is_nameable) {
            captures.extend(names.iter().map(|name| quote!(#cfg let _ = &#name;)));
        } else if is_used {
            let mutability = plain.and_then(|name| name.mutability.take());
            matches.extend(
                names
                    .iter()
                    .map(|name| quote!(#cfg let #mutability #name = #name; let _ = &#name;)),
            );
        } else {
            // The same spelling, for the docs, but a variable that only this code can see.
            let mut whole = plain
                .as_ref()
                .map_or_else(|| format_ident!("__arg{index}"), |name| name.ident.clone());
            whole.set_span(Span::mixed_site());
            matches.extend(match plain {
                // Without the call, clippy would see a binding with no effect.
                Some(_) => quote!(#cfg let #pat = #rt::identity(#whole);),
                None => quote!(#cfg let mut #whole = #whole; #cfg let #pat = #whole;),
            });
            **pat = parse_quote!(#whole);
        }
    }
    captures.reverse();
    quote!(#(#captures)* #matches)
}

/// Collects the names that a pattern binds, and says whether they own the whole value.
fn bindings(pattern: &Pat, names: &mut Vec<Ident>) -> bool {
    let mut all = |patterns: &mut dyn Iterator<Item = &Pat>| {
        patterns.filter(|pattern| !bindings(pattern, names)).count() == 0
    };
    match pattern {
        Pat::Ident(name) => {
            let is_simple = all(&mut name.subpat.iter().map(|(_, inner)| &**inner));
            names.push(name.ident.clone());
            is_simple && name.by_ref.is_none()
        }
        Pat::Paren(inner) => bindings(&inner.pat, names),
        Pat::Reference(inner) => bindings(&inner.pat, names),
        Pat::Or(cases) => all(&mut cases.cases.iter().take(1)),
        Pat::Tuple(tuple) => all(&mut tuple.elems.iter()),
        Pat::TupleStruct(tuple) => all(&mut tuple.elems.iter()),
        Pat::Slice(slice) => all(&mut slice.elems.iter()),
        Pat::Struct(record) => {
            all(&mut record.fields.iter().map(|field| &*field.pat)) && record.rest.is_none()
        }
        _ => false,
    }
}

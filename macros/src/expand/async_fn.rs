//! An `async fn`: its body moves into an async block that is polled through the site's hook.

use crate::{
    expand::{
        async_parameters::Handover,
        body,
        site::{SiteCode, local},
    },
    parse::{
        fragments::join,
        options::Options,
        signature::Signature,
        tokens::{self, is_pair, is_punct, is_word},
    },
};
use proc_macro2::{Group, Span, TokenStream, TokenTree};
use quote::{quote, quote_spanned};

pub struct AsyncFn<'a> {
    pub signature: &'a Signature<'a>,
    pub body: &'a Group,
    pub site: &'a SiteCode<'a>,
    pub options: &'a Options,
    /// Whether something will look for the keyword.
    pub stays_async: bool,
}

impl AsyncFn<'_> {
    /// The function without its attributes.
    ///
    /// An `async fn` round the block would store each argument once more, and nest the types twice
    /// as deep. So where it can, this writes the `fn` that the compiler makes of an `async fn`.
    pub fn expand(&self) -> TokenStream {
        let Signature { prefix, fn_token, name, output, .. } = self.signature;
        let (rt, return_type) = (&self.site.rt, local("return_type"));
        let handover = Handover::new(self.signature, self.options);
        let parameters = tokens::regroup(&self.signature.parentheses, handover.declared.clone());
        let hooked = quote!(#rt::Hooked::new);
        let generics = join(self.signature.generics);
        let (attributes, statements) = body::split_attributes(self.body, rt);

        // Only a function may be said to return `!`, and a type macro may hide one.
        if self.stays_async || tokens::find(output, &|rest| is_punct(&rest[0], '!')).is_some() {
            let (declare, tie) = match self.signature.never_returns() {
                true => (quote!(), quote!()),
                false => (
                    quote!(let #return_type = #rt::ReturnType::NEW;),
                    quote!(if false { return #return_type.value(); }),
                ),
            };
            let future = self.future(&handover, &tie, statements, &hooked);
            // The closure keeps what the options borrow out of the outer future.
            let code = quote!(#attributes #declare #tie #rt::call_once(move || #future).await);
            let (prefix, suffix) = (join(prefix), join(self.signature.suffix));
            let body = tokens::regroup(self.body, code);
            return quote!(#prefix #fn_token #name #generics #parameters #suffix #body);
        }

        let unit = tokens::list(quote!(()));
        let output = if output.is_empty() { &unit[..] } else { output };
        let (inferred, output) = (without_impl(output), join(output));
        let tie = quote!(if false { return #rt::ReturnType::<#inferred>::NEW.value(); });
        let future = if self.options.has_run_time_values() {
            let pair = self.future(&handover, &tie, statements, &quote!());
            quote!(#rt::AtFirstPoll::new(move || #pair))
        } else {
            self.future(&handover, &tie, statements, &hooked)
        };
        let prefix: Vec<_> = prefix.iter().filter(|it| !is_word(it, "async")).cloned().collect();
        let (prefix, where_clause) = (join(&prefix), join(self.signature.where_clause));
        // As generated code it is of edition 2024, so it captures every lifetime, as `async` does.
        let generated = Span::call_site().located_at(self.signature.parentheses.span());
        let mut returns = quote_spanned!(generated=> -> impl #rt::Future<Output = #output);
        // Its end is the user's, so that a lint on the header points at the header.
        let end = self.signature.output.last().map_or(parameters.span(), TokenTree::span);
        returns.extend(quote_spanned!(end=> >));
        let body = tokens::regroup(self.body, quote!(#attributes #future));
        quote!(#prefix #fn_token #name #generics #parameters #returns #where_clause #body)
    }

    /// A block that evaluates the options and gives `combine` the hook and the future.
    ///
    /// An async block has no declared type, so `?` and coercions would not see the function's.
    /// `tie` is a return that never runs and supplies it.
    fn future(
        &self,
        handover: &Handover,
        tie: &TokenStream,
        statements: TokenStream,
        combine: &TokenStream,
    ) -> TokenStream {
        let Handover { for_options, for_body, .. } = handover;
        let (hook, open) = (local("hook"), self.site.future_hook());
        // An arm drops the body's last temporaries before the parameters, in any edition.
        let inner = tokens::regroup(self.body, statements);
        let block = tokens::regroup(self.body, quote!(#for_body #tie match () { () => #inner }));
        // Coverage counts only in a block that has the user's span.
        let block = quote_spanned!(self.body.span()=> async move #block);
        quote!({ #for_options let #hook = #open; #combine(#hook, #block) })
    }
}

/// The type with `_` for each `impl Trait`, which a body cannot name.
fn without_impl(mut written: &[TokenTree]) -> TokenStream {
    let mut output = Vec::new();
    while let [token, rest @ ..] = written {
        written = rest;
        match token {
            _ if is_word(token, "impl") => {
                let ends = |&index: &usize| {
                    is_punct(&rest[index], ',')
                        || is_punct(&rest[index], ';')
                        || is_punct(&rest[index], '>')
                            && !is_pair(rest, index.wrapping_sub(1), ['-', '>'])
                };
                written = &rest[tokens::outside_angles(rest).find(ends).unwrap_or(rest.len())..];
                output.extend(quote!(_));
            }
            TokenTree::Group(group)
                if tokens::find_word(std::slice::from_ref(token), "impl").is_some() =>
            {
                output.push(
                    tokens::regroup(group, without_impl(&tokens::list(group.stream()))).into(),
                );
            }
            _ => output.push(token.clone()),
        }
    }
    join(&output)
}

//! An `async fn`: its body moves into an async block that is polled through the site's hook.

use crate::{
    expand::{
        body,
        site::{SiteCode, local},
    },
    parse::{
        attributes::{self, Attribute, LINT_LEVELS},
        signature::{Parameter, Signature},
        tokens,
    },
};
use proc_macro2::{Group, Ident, TokenStream};
use quote::quote;
use syn::ext::IdentExt;

pub struct AsyncFn<'a> {
    pub signature: &'a Signature<'a>,
    pub body: &'a Group,
    pub site: &'a SiteCode<'a>,
    /// Whether another attribute macro comes next, which may use the parameters too.
    pub precedes_macro: bool,
}

impl AsyncFn<'_> {
    pub fn timed_body(&self) -> Group {
        let (rt, open) = (&self.site.rt, self.site.future_hook());
        let (hook, declared, inferred) = (local("hook"), local("declared"), local("inferred"));
        let (attributes, statements) = body::split_attributes(self.body, rt);
        let (declare, infer) = (body::return_type(&declared, rt), body::return_type(&inferred, rt));
        let (captures, unused) = (self.captures(), self.unused_parameters(&open));

        // An async block has no declared type, so `?` and coercions would not see the function's.
        let tie = quote!(#infer #inferred.is(#declared););
        let end = self.last_statement(tokens::regroup(self.body, statements));
        // Coverage counts only in a block that has the user's span.
        let block = tokens::regroup(self.body, quote!(#captures #tie #end));
        // The closure keeps what the options borrow out of the outer future.
        let timed =
            quote!(move || { let #hook = #open; #rt::Timed::new(#hook, async move #block) });
        let code = quote!(#attributes #unused #declare #rt::call_once(#timed).await);
        tokens::regroup(self.body, code)
    }

    /// Gives the async block the value of the user's. Clippy refuses an async block that ends in
    /// a future, such as a `JoinHandle`, and the compiler warns of a `return` with a `!`.
    fn last_statement(&self, block: Group) -> TokenStream {
        let value = body::reachable(&block, &self.site.rt);
        match self.signature.never_returns() || self.signature.has_macro_as_output() {
            true => quote!(match () { () => #block }),
            false => quote!(return #value;),
        }
    }

    /// Moves each parameter into the block whole, the last one first. Captures drop in the order
    /// of their first use, so that is a plain function's order. Clippy must not see these uses.
    fn captures(&self) -> TokenStream {
        let mut captures = TokenStream::new();
        for parameter in self.signature.parameters().iter().rev() {
            let cfg = attributes::only(&parameter.attributes, |it| it.is_one_of(&["cfg"]));
            let names = moved_names(parameter).into_iter().rev();
            captures.extend(quote!(#(#[cfg(not(clippy))] #cfg let _ = &#names;)*));
        }
        captures
    }

    /// A capture counts as a use, so a namesake draws the warning of each unused parameter.
    fn unused_parameters(&self, options: &TokenStream) -> TokenStream {
        let text = format!("{options} {}", self.body);
        let is_unused = |name: &Ident| {
            let word = name.unraw().to_string();
            !self.precedes_macro
                && word.starts_with(char::is_lowercase)
                && word != "self"
                && !text.split(|c: char| !c.is_alphanumeric() && c != '_').any(|it| it == word)
        };
        let mut namesakes = TokenStream::new();
        for parameter in self.signature.parameters() {
            let applies = |it: &&Attribute| it.is_one_of(&["cfg"]) || it.is_one_of(LINT_LEVELS);
            let attributes = parameter.attributes.iter().filter(applies);
            let attributes: TokenStream = attributes.map(Attribute::unexpecting).collect();
            let names = moved_names(&parameter).into_iter().filter(is_unused);
            namesakes.extend(quote!(#(#[cfg(not(clippy))] { #attributes let #names = (); })*));
        }
        namesakes
    }
}

/// The variables that own a part of the argument. Only one that is truly unused meets an `expect`.
fn moved_names(parameter: &Parameter) -> Vec<Ident> {
    let expects_no_use = parameter.attributes.iter().any(|attribute| {
        let lints = tokens::list(attribute.arguments());
        attribute.is_one_of(&["expect"])
            && lints.iter().any(|lint| tokens::is_any_word(lint, &["unused", "unused_variables"]))
    });
    if expects_no_use { Vec::new() } else { parameter.bound_by_value() }
}

//! An `extern` block: each function becomes a wrapper that records its arguments and result.

use super::{
    block::with_own_options,
    site::{Site, crate_path, local},
};
use crate::{
    form::Form,
    parse::{
        item::{self, Item, Kind},
        options::Options,
        tokens::{self, is_word},
    },
    validate::{self, VALUE_LIMIT},
};
use proc_macro2::{Group, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::{
    Attribute, Error, FnArg, ForeignItemFn, Ident, Pat, Result, ReturnType, Safety, Type,
    Visibility, ext::IdentExt, parse::Parser, parse_quote,
};

/// Attributes that belong on the foreign declaration, not on its wrapper.
const LINK_ATTRIBUTES: &[&str] = &["link_name", "link_ordinal"];

struct Block<'a> {
    attributes: Vec<Attribute>,
    header: &'a [TokenTree],
    body: &'a Group,
    options: &'a Options,
}

pub fn expand(
    attributes: &[TokenTree],
    header: &[TokenTree],
    body: &Group,
    options: &Options,
) -> Result<TokenStream> {
    validate::options(Form::ExternBlock, options)?;
    if let Some(name) = options.find("name") {
        return Err(Error::new(name.span, "put `name` on one function, or use `group`"));
    }
    let code = tokens::list(body.stream());
    let (inner_attributes, mut rest) = code.split_at(item::inner_attributes(&code));
    let parsed = Attribute::parse_outer.parse2(attributes.iter().cloned().collect())?;
    let block = Block { attributes: parsed, header, body, options };
    let cfg = block.only(&["cfg"]);

    let (mut untraced, mut wrappers, mut table) = (quote!(), quote!(), Vec::new());
    while !rest.is_empty() {
        let item = Item::first(rest);
        rest = &rest[item.tokens.len()..];
        let declaration = &item.tokens[item.attributes.len()..];
        let id = table.len() as u32;
        let mut entry = quote!();
        untraced.extend(with_own_options(&item, |attributes, own| {
            let declaration = quote!(#(#attributes)* #(#declaration)*);
            if item.kind != Kind::Function {
                return declaration;
            }
            match block.wrapper(declaration.clone(), own, id) {
                Ok(Some((wrapper, operation))) => {
                    wrappers.extend(quote!(#cfg #wrapper));
                    entry.extend(operation);
                    quote!()
                }
                Ok(None) => declaration,
                Err(error) => {
                    wrappers.extend(error.into_compile_error());
                    declaration
                }
            }
        }));
        table.extend((!entry.is_empty()).then_some(entry));
    }
    let krate = crate_path(options);
    let table = options.tokens("operations").map(|head| {
        quote! {
            /// The traced functions of an `extern` block.
            #cfg #head: #krate::Operations = #krate::__private::operations(&[#(#table)*]);
        }
    });
    let body = tokens::regroup(body, quote!(#(#inner_attributes)* #untraced));
    Ok(quote!(#(#attributes)* #(#header)* #body #wrappers #table))
}

fn is_one_of(attribute: &Attribute, names: &[&str]) -> bool {
    tokens::find_ident(attribute.meta.to_token_stream(), &|word, _| names.iter().any(|n| word == n))
        .is_some_and(|word| {
            attribute.path().is_ident(&word) || attribute.path().is_ident("cfg_attr")
        })
}

impl Block<'_> {
    fn only(&self, names: &[&str]) -> TokenStream {
        let attributes = self.attributes.iter().filter(|attribute| is_one_of(attribute, names));
        quote!(#(#attributes)*)
    }

    /// The wrapper and its entry in the table, unless the function passes through.
    fn wrapper(
        &self,
        declaration: TokenStream,
        own: Option<TokenStream>,
        id: u32,
    ) -> Result<Option<(TokenStream, TokenStream)>> {
        let mut function: ForeignItemFn = syn::parse2(declaration)?;
        let own = Options::parse(Form::ExternBlock, own.unwrap_or_default())?;
        validate::options(Form::ExternBlock, &own)?;
        if own.has("skip") || function.sig.variadic.is_some() {
            return Ok(None);
        }
        let name = function.sig.ident.clone();
        let label = name.unraw().to_string();
        let options = own.over(self.options).over(&Options::parse(Form::Function, quote!(#label))?);

        let mut site = Site::new(&options, name.span());
        let rt = site.rt.clone();
        let mut foreign = function.clone();
        let (mut arguments, mut argument_names) = (Vec::new(), Vec::new());
        for (index, parameter) in function.sig.inputs.iter_mut().enumerate() {
            let FnArg::Typed(parameter) = parameter else { continue };
            let name = match &*parameter.pat {
                Pat::Ident(name) => name.ident.unraw().to_string(),
                _ => format!("arg{index}"),
            };
            let argument = match &*parameter.pat {
                Pat::Ident(name) if name.ident != foreign.sig.ident => exempt(&name.ident),
                _ => Ident::new(&format!("arg{index}"), Span::mixed_site()),
            };
            *parameter.pat = parse_quote!(#argument);
            let cfg = parameter.attrs.iter().filter(|attribute| attribute.path().is_ident("cfg"));
            let cfg = quote!(#(#cfg)*);
            if index < VALUE_LIMIT - 1 && cfg.is_empty() {
                site.add_value(name.clone(), quote!(#rt::Probe(&#argument).foreign()));
            }
            arguments.push(quote!(#cfg #argument));
            argument_names.push(quote!(#cfg #name));
        }

        let (guard, result) = (local("guard"), local("result"));
        let mut call = quote!(unsafe { #name(#(#arguments),*) });
        if matches!(&function.sig.output, ReturnType::Type(_, ty) if !matches!(**ty, Type::Never(_)))
        {
            site.add_result();
            call = quote! {
                let #result = #call;
                #rt::returned(#guard, #rt::Probe(&#result).foreign());
                #result
            };
        }

        foreign.vis = Visibility::Inherited;
        foreign.attrs.retain(|attribute| is_one_of(attribute, LINK_ATTRIBUTES));
        function.attrs.retain(|attribute| !is_one_of(attribute, LINK_ATTRIBUTES));
        let ForeignItemFn { attrs, vis, mut sig, .. } = function;
        sig.ident = exempt(&name);
        sig.safety = match sig.safety {
            Safety::Safe(_) => Safety::Default,
            _ => Safety::Unsafe(Default::default()),
        };
        let abi = self.header.iter().skip_while(|token| !is_word(token, "extern"));
        sig.abi = Some(syn::parse2(quote!(#(#abi)*))?);

        let cfg = attrs.iter().filter(|attribute| attribute.path().is_ident("cfg"));
        let operation = quote!(#(#cfg)* #rt::operation(#id, #label, &[#(#argument_names),*]),);
        let (header, open) = (self.header, site.guard());
        let (link, lints) = (self.only(&["link"]), self.only(&["allow"]));
        // The user's braces keep the block in their edition, which may not want `unsafe` on it.
        let foreign = tokens::regroup(self.body, foreign.into_token_stream());
        let wrapper = quote! {
            #lints #(#attrs)* #[inline] #vis #sig {
                #link #(#header)* #foreign
                #open
                #call
            }
        };
        Ok(Some((wrapper, operation)))
    }
}

/// Foreign names are exempt from naming lints. Marking them as generated keeps them so.
fn exempt(name: &Ident) -> Ident {
    let mut name = name.clone();
    name.set_span(Span::call_site().located_at(name.span()));
    name
}

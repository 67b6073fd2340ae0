//! An `extern` block: each function becomes a wrapper that records its arguments and result.

use crate::{
    expand::{
        annotations::{self, Case},
        body,
        site::{SiteCode, crate_path, local},
    },
    form::Form,
    parse::{
        attributes::{self, Attribute, LINT_LEVELS},
        fragments::join,
        item::{self, Item, ItemKind},
        options::Options,
        signature::{Parameter, Signature},
        tokens::{self, is_any_word, is_punct, is_word},
    },
    validate,
};
use gpu_range_core::VALUE_LIMIT;
use proc_macro2::{Group, Span, TokenStream, TokenTree};
use quote::quote;
use syn::{Abi, Error, Ident, Result, ext::IdentExt};

/// Attributes that belong on the foreign declaration, not on its wrapper.
const LINK_ATTRIBUTES: &[&str] = &["link_name", "link_ordinal"];

struct Block<'a> {
    attributes: &'a [Attribute],
    header: &'a [TokenTree],
    body: &'a Group,
    options: &'a Options,
}

pub fn expand(
    attributes: &[Attribute],
    header: &[TokenTree],
    body: &Group,
    options: &Options,
) -> Result<TokenStream> {
    validate::options::check(Form::ExternBlock, options)?;
    if let Some(name) = options.find("name") {
        return Err(Error::new(name.span, "put `name` on one function, or use `group`"));
    }
    let code = tokens::list(body.stream());
    let (inner_attributes, members) = code.split_at(item::inner_attributes(&code));
    let as_outer: Vec<_> =
        inner_attributes.iter().filter(|it| !is_punct(it, '!')).cloned().collect();
    let attributes = &[attributes, &attributes::parse(&as_outer)].concat();
    let block = Block { attributes, header, body, options };
    let cfg = named(attributes, &["cfg"]);

    let (mut declarations, mut wrappers, mut table) = (quote!(), quote!(), Vec::new());
    item::for_each(members, &mut |item| {
        let (id, mut entry) = (table.len() as u32, quote!());
        let (attributes, cases) =
            annotations::split(attributes::parse(item.attributes), None, &mut wrappers);
        for Case { cfg: case, own } in cases {
            let (attributes, declaration) =
                (annotations::under(&case, &attributes), join(item.unattributed()));
            match block.wrapper(item, &attributes, own, id) {
                Ok(Some((wrapper, operation))) => {
                    // The docs show the declaration, which has the parameters' own names.
                    declarations.extend(quote!(#[cfg(doc)]));
                    wrappers.extend(quote!(#[cfg(not(doc))] #cfg #wrapper));
                    entry.extend(operation);
                }
                Ok(None) => {}
                Err(error) => wrappers.extend(annotations::report(error, &cfg, &attributes)),
            }
            declarations.extend(quote!(#(#attributes)* #declaration));
        }
        table.extend((!entry.is_empty()).then_some(entry));
    });
    let krate = crate_path(options);
    let table = options.tokens("operations").map(|head| {
        quote! {
            /// The traced functions of an `extern` block.
            #cfg #head: #krate::Operations = #krate::__private::operations(&[#(#table)*]);
        }
    });
    let (header, body) = (join(header), tokens::regroup(body, declarations));
    let attributes = attributes.iter().map(Attribute::unexpecting);
    Ok(quote!(#(#attributes)* #header #body #wrappers #table))
}

fn named(attributes: &[Attribute], names: &[&str]) -> TokenStream {
    attributes::only(attributes, |attribute| attribute.is_one_of(names))
}

impl Block<'_> {
    /// The wrapper and its entry in the table, unless the item passes through.
    fn wrapper(
        &self,
        item: &Item,
        attributes: &[Attribute],
        own: Option<TokenStream>,
        id: u32,
    ) -> Result<Option<(TokenStream, TokenStream)>> {
        let (ItemKind::Function, Some(signature)) = (item.kind, Signature::of(item)) else {
            return Ok(None);
        };
        let own = Options::parse(Form::ExternBlock, own.unwrap_or_default())?;
        validate::options::check(Form::ExternBlock, &own)?;
        let parameters = signature.parameters();
        if own.has("skip") || parameters.iter().any(Parameter::is_variadic) {
            return Ok(None);
        }
        let Signature { prefix, fn_token, name, .. } = &signature;
        let label = name.unraw().to_string();
        let options = own.over(self.options).over(&Options::parse(Form::Function, quote!(#label))?);

        let mut site = SiteCode::new(&options, name.span());
        let rt = site.rt.clone();
        let (mut declared, mut arguments, mut argument_names) = (quote!(), quote!(), quote!());
        for (index, parameter) in parameters.iter().enumerate() {
            let Parameter { attributes, typed, .. } = parameter;
            let name =
                parameter.name().map_or_else(|| format!("arg{index}"), |it| it.unraw().to_string());
            // A declaration's names bind nothing, so a static or a const may have one of them.
            let argument = local(&format!("argument{index}"));
            let (cfg, written) =
                (named(attributes, &["cfg"]), join(typed.get(1..).unwrap_or_default()));
            if index < VALUE_LIMIT - 1 && cfg.is_empty() {
                site.add_value(name.clone(), quote!(#rt::Probe(&#argument).foreign()));
            }
            declared.extend(quote!(#cfg #argument: #rt::Unlinted<#written>,));
            arguments.extend(quote!(#cfg #argument,));
            argument_names.extend(quote!(#cfg #name,));
        }

        let (guard, result) = (local("guard"), local("result"));
        let mut call = quote!(unsafe { #name(#arguments) });
        let mut suffix = join(signature.suffix);
        if !signature.output.is_empty() && !signature.never_returns() {
            let (output, where_clause) = (join(signature.output), join(signature.where_clause));
            // A `!` can stand nowhere but after the arrow.
            if !signature.has_macro_as_output() {
                suffix = quote!(-> #rt::Unlinted<#output> #where_clause);
            }
            site.add_result();
            let (declared, value) = (local("declared"), quote!(#rt::Probe(#result).foreign()));
            let declare = body::return_type(&declared, &rt);
            call = quote!(#declare #declared.inspect(|| #call, |#result| #rt::returned(#guard, #value)));
        }

        let is_visibility = |token: &&TokenTree| !is_any_word(token, &["safe", "unsafe"]);
        let (visibility, private) =
            item.unattributed().split_at(prefix.iter().take_while(is_visibility).count());
        let (visibility, exempt) = (join(visibility), exempt(name));
        let safety = item.qualifier("safe").is_none().then(|| quote!(unsafe));
        let abi = self.header.iter().skip_while(|token| !is_word(token, "extern"));
        let abi: Abi = syn::parse2(abi.cloned().collect())?;
        let generics = join(signature.generics);

        let cfg = named(attributes, &["cfg"]);
        let operation = quote!(#cfg #rt::operation(#id, #label, &[#argument_names]),);
        let (header, open) = (join(self.header), site.guard());
        let link = named(self.attributes, &["link"]);
        // A wrapper need not draw the lints of its declaration, so it can expect none.
        let lints = self.attributes.iter().filter(|it| it.is_one_of(LINT_LEVELS));
        let own = attributes.iter().filter(|it| !it.is_one_of(LINK_ATTRIBUTES));
        let own: TokenStream = lints.chain(own).map(Attribute::unexpecting).collect();
        let mut foreign = named(attributes, LINK_ATTRIBUTES);
        foreign.extend(join(private));
        // The user's braces keep the block in their edition, which may not want `unsafe` on it.
        let foreign = tokens::regroup(self.body, foreign);
        let wrapper = quote! {
            #own #[inline] #visibility #safety #abi #fn_token #exempt #generics(#declared) #suffix {
                #link #header #foreign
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

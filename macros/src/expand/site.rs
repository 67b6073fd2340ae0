//! One site: its static, and the code that opens an event there.

use crate::parse::{
    constants::Const,
    fields::Style,
    label::{Formatted, Label},
    options::Options,
    tokens::{self, is_word},
};
use gpu_range_core::{Flag, MARKER_PREFIX};
use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::{Ident, ext::IdentExt, spanned::Spanned};

/// Writes the code of one site.
pub struct SiteCode<'a> {
    options: &'a Options,
    /// The path of the runtime's private module.
    pub rt: TokenStream,
    /// Where the site is reported to be.
    location: Span,
    /// The type whose path gives the default label.
    marker: Ident,
    /// Calls that add to the site's `Spec`, beyond those the options give.
    spec: TokenStream,
    names: Vec<String>,
    values: Vec<TokenStream>,
}

/// A variable that the user's code cannot see.
pub fn local(name: &str) -> Ident {
    Ident::new(&format!("__gpu_range_{name}"), Span::mixed_site())
}

pub fn crate_path(options: &Options) -> TokenStream {
    options.tokens("crate").cloned().unwrap_or_else(|| quote!(::gpu_range))
}

impl<'a> SiteCode<'a> {
    pub fn new(options: &'a Options, location: Span) -> Self {
        let krate = crate_path(options);
        let rt = quote!(#krate::__private);
        let mut site = Self {
            options,
            rt: rt.clone(),
            location,
            marker: Ident::new("__GpuRangeHere", Span::call_site()),
            spec: quote!(),
            names: vec![],
            values: vec![],
        };
        if let Some(Label::Formatted(_)) = options.label() {
            site.add_spec(quote!(.formatted()));
        }
        for (_, flag) in Flag::OPTIONS.iter().filter(|(name, _)| options.has(name)) {
            site.add_flag(*flag);
        }
        if let Some(payload) = options.expr("payload") {
            site.add_number("payload", payload);
            site.add_flag(Flag::Payload);
        }
        for field in options.fields() {
            let (value, held) = (&field.value, site.held(&field.value));
            let template = match field.style {
                Style::Typed => {
                    site.add_value(field.name.value(), site.lend("field", value));
                    continue;
                }
                Style::Display => quote_spanned!(value.span()=> "{}"),
                Style::Debug => quote_spanned!(value.span()=> "{:?}"),
            };
            let text = quote!(#rt::Text::format(#rt::format_args!(#template, #held)));
            site.add_value(field.name.value(), quote!(#rt::field(#text.as_str())));
        }
        if let Some(id) = options.expr("correlation") {
            site.add_value("correlation".to_owned(), quote!(#rt::correlation(#id)));
            site.add_flag(Flag::Correlates);
        }
        site
    }

    /// Fixes the function's name in the default label, whatever another macro renames it to.
    pub fn keep_name(&mut self, name: &Ident) {
        self.marker = Ident::new(&format!("{MARKER_PREFIX}{}", name.unraw()), Span::call_site());
    }

    pub fn add_spec(&mut self, call: TokenStream) {
        self.spec.extend(call);
    }

    pub fn add_flag(&mut self, flag: Flag) {
        let (rt, flag) = (&self.rt, Ident::new(&format!("{flag:?}"), Span::call_site()));
        self.spec.extend(quote!(.with(#rt::Flag::#flag)));
    }

    pub fn add_value(&mut self, name: String, value: TokenStream) {
        self.names.push(name);
        self.values.push(value);
    }

    /// Names one more value, which the range gets when it ends.
    pub fn add_result(&mut self) {
        self.names.push("return".to_owned());
        self.add_flag(Flag::Returns);
    }

    pub fn add_number(&mut self, name: &str, number: &impl ToTokens) {
        let rt = &self.rt;
        self.add_value(name.to_owned(), quote!(#rt::number(#number)));
    }

    /// Calls a function of the runtime on a reference, so that an error points at `value`.
    fn lend(&self, function: &str, value: &TokenStream) -> TokenStream {
        let (rt, function) = (&self.rt, Ident::new(function, Span::call_site()));
        let reference = quote_spanned!(value.span()=> &(#value));
        quote!(#rt::#function(#reference))
    }

    fn rt_at(&self, place: Span) -> TokenStream {
        let relocate = |mut token: TokenTree| {
            token.set_span(token.span().located_at(place));
            token
        };
        self.rt.clone().into_iter().map(relocate).collect()
    }

    /// A format argument. Scalars are copied, so the idle path need not keep them in memory.
    fn held(&self, value: &impl ToTokens) -> TokenStream {
        let (rt, span) = (&self.rt, Span::call_site().located_at(value.span()));
        quote_spanned!(span=> *#rt::Probe(&(#value)).hold())
    }

    fn text(&self, text: &Const<String>) -> TokenStream {
        match text {
            Const::Known(text) => quote!(#text),
            Const::Expr(expr) => {
                let rt = self.rt_at(expr.span());
                quote_spanned!(expr.span()=> #rt::checked(#expr))
            }
        }
    }

    /// An expression that declares the static and gives a reference to it.
    fn callsite(&self) -> TokenStream {
        let Self { options, rt, marker, names, spec, .. } = self;
        let (marker, mut calls) = match options.label() {
            None => (quote! { enum #marker {} }, quote!(function(#rt::type_name::<#marker>))),
            Some(Label::Static(text)) => {
                let text = self.text(text);
                (quote!(), quote!(named(#text)))
            }
            Some(Label::Formatted(Formatted { template, .. })) => {
                (quote!(), quote!(named(#template)))
            }
        };
        calls.extend(quote_spanned!(self.location=> .here));
        calls.extend(quote_spanned!(self.location=> (#rt::option_env!("GPU_RANGE_DOMAIN"))));
        for given in &options.given {
            let method = Ident::new(given.key, Span::call_site());
            if let Some(text) = options.text(given.key) {
                let text = self.text(text);
                calls.extend(quote!(.#method(#text)));
            }
        }
        calls.extend(options.color().map(|color| match color {
            Const::Known(color) => {
                let argb = color.to_argb();
                quote!(.color(#rt::Color::argb(#argb)))
            }
            Const::Expr(color) => quote!(.color(#color)),
        }));
        if !names.is_empty() {
            calls.extend(quote!(.values(&[#(#names),*])));
        }
        quote!({
            #marker
            static __GPU_RANGE_SITE: #rt::Callsite = #rt::Callsite::new(#rt::Spec::#calls #spec);
            &__GPU_RANGE_SITE
        })
    }

    fn format_arguments(&self, label: &Formatted) -> TokenStream {
        let Formatted { template, uses, positional, named } = label;
        let mut arguments: Vec<_> = positional.iter().map(|value| self.held(value)).collect();
        let captured =
            uses.names.iter().filter(|name| named.iter().all(|(given, _)| given != name));
        let captured =
            captured.filter_map(|name| syn::parse_str::<Ident>(name).ok()).map(|mut name| {
                name.set_span(template.span());
                (name.clone(), self.held(&name))
            });
        let named = named.iter().map(|(name, value)| (name.clone(), self.held(value)));
        arguments.extend(named.chain(captured).map(|(name, value)| quote!(#name = #value)));
        let rt = &self.rt;
        quote!(#rt::format_args!(#template #(, #arguments)*))
    }

    /// An expression that opens an event and gives the runtime's type `form`.
    pub fn open(&self, form: TokenStream) -> TokenStream {
        let Self { options, rt, values, .. } = self;
        let callsite = self.callsite();
        let is_on_device = options.has("sync") || options.has("stream");
        let label = match options.label() {
            Some(Label::Formatted(label)) => {
                let arguments = self.format_arguments(label);
                quote!(#rt::Some(#arguments))
            }
            _ if values.is_empty() && !is_on_device => {
                return quote!(<#rt::#form as #rt::Form>::bare(#callsite));
            }
            _ => quote!(#rt::None),
        };
        let (callsite_name, site) = (local("callsite"), local("site"));
        let arguments = quote!(#site, #label, &[#(#values),*]);
        let (open, idle) = if is_on_device {
            let stream = options
                .expr("stream")
                .map_or_else(|| quote!(#rt::None), |stream| self.lend("stream", stream));
            (quote!(#rt::OnDevice::open(#arguments, #stream)), quote!(#rt::OnDevice::IDLE))
        } else {
            let form = quote!(<#rt::#form as #rt::Form>);
            (quote!(#form::open(#arguments)), quote!(#form::idle(#callsite_name)))
        };
        quote!({
            let #callsite_name = #callsite;
            match #callsite_name.wanted() {
                #rt::Some(#site) => #open,
                #rt::None => #idle,
            }
        })
    }

    /// An expression that evaluates the option `parent`, if anything records.
    fn parent(&self) -> Option<TokenStream> {
        let (rt, parent) = (&self.rt, self.lend("parent", self.options.expr("parent")?));
        Some(quote!(if #rt::is_open() { #parent } else { #rt::None }))
    }

    /// Statements that open a range to the end of their block.
    pub fn guard(&self) -> TokenStream {
        self.guard_under(None)
    }

    /// The same, each under the attribute `cfg`.
    pub fn guard_under(&self, cfg: Option<TokenStream>) -> TokenStream {
        let (rt, window, guard) = (&self.rt, local("window"), local("guard"));
        let window =
            self.options.has("capture").then(|| quote!(#cfg let #window = #rt::Window::open();));
        let open =
            self.open(if self.options.has("start_end") { quote!(Range) } else { quote!(Guard) });
        let adoption = local("adoption");
        let adoption =
            self.parent().map(|parent| quote!(#cfg let #adoption = #rt::adopt(#parent);));
        quote!(#window #adoption #cfg let #guard = #open;)
    }

    /// An expression that evaluates the options, and gives what happens round a future's polls.
    pub fn future_hook(&self) -> TokenStream {
        let rt = &self.rt;
        let form = if self.options.has("start_end") { quote!(WholeLife) } else { quote!(EachPoll) };
        let mut hook = self.open(form);
        if let Some(parent) = self.parent() {
            hook = quote!(#rt::Adopted::new(#parent, #hook));
        }
        if self.options.has("capture") { quote!(#rt::Windowed::new(#hook)) } else { hook }
    }
}

/// Whether the code holds a site that has already been written out.
pub fn is_in(code: &TokenStream) -> bool {
    let is_site = |rest: &[TokenTree]| matches!(rest, [module, _, _, name, ..] if is_word(module, "__private") && is_word(name, "Callsite"));
    code.to_string().contains("__GPU_RANGE_SITE")
        && tokens::find(&tokens::list(code.clone()), &is_site).is_some()
}

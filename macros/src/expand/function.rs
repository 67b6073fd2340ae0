//! One annotated function.

use crate::{
    expand::{async_fn::AsyncFn, body, returned_future, site::SiteCode},
    form::Form,
    parse::{attributes::Attribute, item::Item, options::Options, signature::Signature},
    validate,
};
use proc_macro2::Group;
use quote::quote;
use syn::Result;

pub struct Function<'a> {
    pub item: &'a Item<'a>,
    pub attributes: &'a [Attribute],
    pub signature: Signature<'a>,
    pub body: &'a Group,
    /// Whether it has an attribute of its own.
    pub is_explicit: bool,
}

impl Function<'_> {
    pub fn timed_body(&self, options: &Options) -> Result<Group> {
        let Self { item, attributes, signature, body, .. } = self;
        let mut site = SiteCode::new(options, signature.name.span());
        let has_receiver = || signature.parameters().iter().any(|it| it.receiver().is_some());
        if options.label().is_none() && has_receiver() {
            site.add_spec(quote!(.method()));
        }
        let precedes_macro = attributes.iter().any(Attribute::may_be_macro);
        if precedes_macro {
            site.keep_name(&signature.name);
        }
        let check_future = || {
            validate::options::check(Form::AsyncFunction, options)?;
            validate::awaits::check_async_code(body.stream())
        };

        if item.qualifier("async").is_some() {
            check_future()?;
            let function = AsyncFn { signature, body, site: &site, precedes_macro };
            return Ok(function.timed_body());
        }
        if let Some(body) = returned_future::timed(signature, body, &site, options) {
            check_future()?;
            return Ok(body);
        }
        validate::options::check(Form::Function, options)?;
        let cfg = self.hides_from_clippy(options).then(|| quote!(#[cfg(not(clippy))]));
        Ok(body::prepend(body, site.guard_under(cfg), &site.rt))
    }

    /// Some lints judge a body's exact shape, which a guard changes. Clippy still sees the guard
    /// where options need it, and where it would otherwise advise a `const fn`, which is refused.
    fn hides_from_clippy(&self, options: &Options) -> bool {
        let has_canonical_body =
            self.signature.name == "clone" || self.signature.name == "partial_cmp";
        match has_canonical_body {
            true => !options.has_run_time_values() && !options.has("stream"),
            false => (!self.is_explicit || self.body.stream().is_empty()) && !options.has_names(),
        }
    }
}

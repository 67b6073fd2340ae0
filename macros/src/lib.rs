//! The procedural macros of `gpu-range`. Use them through that crate, which documents them.
//!
//! They know syntax only: no vendor, no feature, no environment. Tokens go through `parse`, then
//! `validate`, then `expand`. After an error the user's code is emitted beside it, unannotated.

mod expand;
mod form;
mod parse;
#[cfg(test)]
mod tests;
mod validate;

use form::Form;
use proc_macro::TokenStream;

#[proc_macro_attribute]
pub fn gpu_range(options: TokenStream, item: TokenStream) -> TokenStream {
    expand::attribute::expand(options.into(), item.into()).into()
}

#[doc(hidden)]
#[proc_macro]
pub fn scoped_range(input: TokenStream) -> TokenStream {
    expand::call::expand(Form::Scoped, input.into()).into()
}

#[doc(hidden)]
#[proc_macro]
pub fn mark(input: TokenStream) -> TokenStream {
    expand::call::expand(Form::Mark, input.into()).into()
}

#[doc(hidden)]
#[proc_macro]
pub fn start_range(input: TokenStream) -> TokenStream {
    expand::call::expand(Form::Start, input.into()).into()
}

#[doc(hidden)]
#[proc_macro]
pub fn future_range(input: TokenStream) -> TokenStream {
    expand::call::expand(Form::Future, input.into()).into()
}

#[doc(hidden)]
#[proc_macro]
pub fn item_range(input: TokenStream) -> TokenStream {
    expand::call::expand(Form::Items, input.into()).into()
}

#[doc(hidden)]
#[proc_macro]
pub fn push_range(input: TokenStream) -> TokenStream {
    expand::call::expand(Form::Push, input.into()).into()
}

#[doc(hidden)]
#[proc_macro]
pub fn counter(input: TokenStream) -> TokenStream {
    expand::call::expand(Form::Counter, input.into()).into()
}

#[doc(hidden)]
#[proc_macro]
pub fn add_fields(input: TokenStream) -> TokenStream {
    expand::call::expand(Form::AddFields, input.into()).into()
}

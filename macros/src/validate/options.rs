//! Checks that need more than one option, or the form.

use crate::{
    form::Form,
    parse::{label::Label, options::Options, tokens},
    validate::awaits,
};
use gpu_range_core::VALUE_LIMIT;
use proc_macro2::Span;
use syn::{Error, Result};

pub fn check(form: Form, options: &Options) -> Result<()> {
    if let Some(given) = options.given.iter().find(|given| !form.takes(given.key)) {
        let advice = match (given.key, form) {
            ("name", _) => "put it on one function, or use `group`",
            ("sync" | "stream", Form::AsyncFunction | Form::Future | Form::Items) => {
                "put it on a `scoped_range!` round the launches"
            }
            ("parent", _) => "put it on a `scoped_range!` round this",
            ("capture", _) => "use `gpu_range::Capture::start()`",
            _ => "remove it",
        };
        let message = format!("`{}` makes no sense on {}: {advice}", given.key, form.title());
        return Err(Error::new(given.span, message));
    }
    if options.has("start_end")
        && let Some(given) = ["batch", "sync", "stream"].iter().find_map(|key| options.find(key))
    {
        let message = format!("`{}` needs a push/pop range: remove it or `start_end`", given.key);
        return Err(Error::new(given.span, message));
    }
    if let (Form::Counter | Form::ExternBlock, Some(Label::Formatted(label))) =
        (form, options.label())
    {
        let message = format!("{} needs a fixed name: remove the placeholders", form.title());
        return Err(Error::new(label.template.span(), message));
    }
    fields(options)?;
    subject(form, options)
}

fn fields(options: &Options) -> Result<()> {
    let mut names = Vec::from_iter(
        ["payload", "correlation"].into_iter().filter(|key| options.has(key)).map(String::from),
    );
    for field in options.fields() {
        let name = field.name.value();
        let message = if names.contains(&name) {
            format!("there is already a value called `{name}`: rename one")
        } else if names.len() == VALUE_LIMIT {
            format!("an event holds {VALUE_LIMIT} values at most: remove some")
        } else {
            names.push(name);
            continue;
        };
        return Err(Error::new(field.name.span(), message));
    }
    Ok(())
}

fn subject(form: Form, options: &Options) -> Result<()> {
    let missing = match (form, &options.subject) {
        (Form::Future, Some(future)) => return awaits::check_async_code(future.clone()),
        (Form::Scoped, Some(block)) if !options.has("start_end") => {
            return awaits::check_block(&tokens::list(block.clone()));
        }
        (Form::Future, None) => "write the future last: `future_range!(\"label\", future)`",
        (Form::Items, None) => "write the iterator last: `item_range!(\"label\", iterator)`",
        (Form::AddFields, _) if options.fields().is_empty() => {
            "write a field: `add_fields!(name = value)`"
        }
        (Form::Counter, subject) if subject.is_none() || options.label().is_none() => {
            "write a name and a value: `counter!(\"name\", value)`"
        }
        _ => return Ok(()),
    };
    Err(Error::new(Span::call_site(), missing))
}

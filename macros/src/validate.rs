//! Checks that need more than one option, or the code that is annotated.

use crate::{
    form::Form,
    parse::{
        label::Label,
        options::Options,
        tokens::{self, braces, is_punct, is_word},
    },
};
use proc_macro2::{Span, TokenStream, TokenTree};
use syn::{Error, Result};

/// The runtime's limit on the values of one event.
pub const VALUE_LIMIT: usize = 32;

pub fn options(form: Form, options: &Options) -> Result<()> {
    if let Some(given) = options.given.iter().find(|given| !form.takes(given.key)) {
        let advice = match (given.key, form) {
            ("name", _) => "put it on one function, or use `group`",
            ("sync" | "stream", Form::AsyncFunction | Form::Future) => {
                "put it on a `scoped_range!` round the launches"
            }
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
    let mut names = Vec::from_iter(options.has("payload").then(|| "payload".to_owned()));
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
        (Form::Future, Some(future)) => return no_range_across_await(future.clone()),
        (Form::Scoped, Some(block)) if !options.has("start_end") => {
            return first_await(&tokens::list(block.clone())).map_or(Ok(()), held);
        }
        (Form::Future, None) => "write the future last: `future_range!(\"label\", future)`",
        (Form::Counter, subject) if subject.is_none() || options.label().is_none() => {
            "write a name and a value: `counter!(\"name\", value)`"
        }
        _ => return Ok(()),
    };
    Err(Error::new(Span::call_site(), missing))
}

/// Rejects a `scoped_range!(..);` statement whose block goes on to await.
pub fn no_range_across_await(code: TokenStream) -> Result<()> {
    let code = tokens::list(code);
    for (index, token) in code.iter().enumerate() {
        if let TokenTree::Group(group) = token {
            no_range_across_await(group.stream())?;
        } else if let [name, bang, TokenTree::Group(arguments), rest @ ..] = &code[index..]
            && is_word(name, "scoped_range")
            && is_punct(bang, '!')
            && Options::parse(Form::Scoped, arguments.stream())
                .is_ok_and(|options| options.subject.is_none() && !options.has("start_end"))
            && let Some(span) = first_await(rest)
        {
            return held(span);
        }
    }
    Ok(())
}

fn held(span: Span) -> Result<()> {
    Err(Error::new(
        span,
        "a `scoped_range!` is open across this `.await`, so other tasks would nest inside it: \
         use `future_range!(\"label\", async { .. }).await`, or add `start_end`",
    ))
}

/// The first `.await` that suspends this code, rather than an async block or closure in it.
fn first_await(code: &[TokenTree]) -> Option<Span> {
    let mut code = code.iter();
    while let Some(token) = code.next() {
        if is_word(token, "await") {
            return Some(token.span());
        } else if is_word(token, "async") {
            code.find(|token| braces(token).is_some() || is_punct(token, ';'));
        } else if let TokenTree::Group(group) = token
            && let Some(span) = first_await(&tokens::list(group.stream()))
        {
            return Some(span);
        }
    }
    None
}

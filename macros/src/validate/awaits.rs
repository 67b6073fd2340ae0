//! A push/pop range that is open across an `.await`. What is uncertain is let through.

use crate::{
    form::Form,
    parse::{
        extent::{self, MacroCall},
        options::Options,
        tokens::{self, is_any_word, is_pair, is_punct, is_word},
    },
};
use proc_macro2::{Span, TokenStream, TokenTree};
use syn::{Error, Result};

const JOINS: &[&str] = &["join", "try_join"];
const SELECTS: &[&str] = &["select", "select_biased"];
const ASYNC_CRATES: &[&str] = &["tokio", "futures", "futures_util"];

/// Checks the block of a `scoped_range!`, which may stand in any code.
pub fn check_block(block: &[TokenTree]) -> Result<()> {
    refuse(first_await(block, false))
}

/// Checks each `scoped_range!` in code that is known to be async.
pub fn check_async_code(code: TokenStream) -> Result<()> {
    match code.to_string().contains("scoped_range") {
        true => check_ranges(&tokens::list(code)),
        false => Ok(()),
    }
}

fn check_ranges(code: &[TokenTree]) -> Result<()> {
    for (index, token) in code.iter().enumerate() {
        let TokenTree::Group(group) = token else { continue };
        check_ranges(&tokens::list(group.stream()))?;
        if MacroCall::ending(&code[..=index]).is_some_and(|call| call.is_one_of(&["scoped_range"]))
            && let Ok(options) = Options::parse(Form::Scoped, group.stream())
            && !options.has("start_end")
        {
            match options.subject.map(tokens::list) {
                None => refuse(first_await(&code[index + 1..], true))?,
                // What the macro will report itself must not be reported twice.
                Some(block) if check_block(&block).is_ok() => refuse(first_await(&block, true))?,
                Some(_) => {}
            }
        }
    }
    Ok(())
}

fn refuse(suspension: Option<(Span, String)>) -> Result<()> {
    let Some((span, what)) = suspension else { return Ok(()) };
    let message = format!(
        "a `scoped_range!` is open across this `{what}`, so other tasks would nest inside it: \
         use `future_range!(\"label\", async {{ .. }}).await`, or add `start_end`"
    );
    Err(Error::new(span, message))
}

/// The first place that suspends this code, rather than an async block or closure in it.
fn first_await(code: &[TokenTree], is_async: bool) -> Option<(Span, String)> {
    let mut index = 0;
    while let Some(token) = code.get(index) {
        if let Some(length) = extent::nested_body(code, index) {
            index += length;
            continue;
        }
        index += 1;
        let found = match (token, MacroCall::ending(&code[..index])) {
            (_, Some(call)) if suspends(&call, is_async) => {
                call.path.last().map(|name| (name.span(), format!("{name}!")))
            }
            // Another macro may put its arguments in an async block, as `stream!` does.
            (_, Some(call)) if !call.is_plain() => None,
            (TokenTree::Group(group), _) => first_await(&tokens::list(group.stream()), is_async),
            _ => is_word(token, "await").then(|| (token.span(), ".await".to_owned())),
        };
        if found.is_some() {
            return found;
        }
    }
    None
}

/// Other crates have a `join!` for strings and a `select!` for channels, so a name is not enough.
fn suspends(call: &MacroCall, is_async: bool) -> bool {
    let arguments = &call.arguments;
    match &call.path[..] {
        [owner, .., _] => {
            is_any_word(owner, ASYNC_CRATES)
                && [JOINS, SELECTS, &["pending"]].iter().any(|names| call.is_one_of(names))
        }
        _ if call.is_one_of(JOINS) => {
            let has_literal = arguments.iter().any(|token| matches!(token, TokenTree::Literal(_)));
            is_async && !has_literal || arguments.iter().any(|token| is_word(token, "async"))
        }
        // A branch that waits for a future reads `pattern = future =>`.
        _ => {
            let arrow = (0..arguments.len()).find(|&index| is_pair(arguments, index, ['=', '>']));
            call.is_one_of(SELECTS)
                && arrow.is_some_and(|arrow| arguments[..arrow].iter().any(|t| is_punct(t, '=')))
        }
    }
}

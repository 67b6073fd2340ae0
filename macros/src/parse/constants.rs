//! The values of options that end up in a site's static.

use crate::parse::{spelling::nearest, tokens};
use gpu_range_core::{Color, text_problem};
use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::{Error, Expr, ExprLit, Lit, LitInt, LitStr, Result, spanned::Spanned};

#[derive(Clone)]
pub enum Const<T> {
    /// A literal, checked here.
    Known(T),
    /// Left to the compiler.
    Expr(TokenStream),
}

pub fn ungroup(expr: &Expr) -> &Expr {
    match expr {
        Expr::Group(group) => ungroup(&group.expr),
        _ => expr,
    }
}

pub fn string_literal(expr: &Expr) -> Option<&LitStr> {
    match ungroup(expr) {
        Expr::Lit(ExprLit { lit: Lit::Str(literal), .. }) => Some(literal),
        _ => None,
    }
}

/// Whether the spelling shows a run-time value. The compiler catches the rest, less helpfully.
pub fn is_run_time(expr: &Expr) -> bool {
    match ungroup(expr) {
        Expr::Path(path) => path.path.get_ident().is_some_and(|name| {
            name.to_string().trim_start_matches('_').starts_with(char::is_lowercase)
        }),
        Expr::Reference(inner) => is_run_time(&inner.expr),
        Expr::Unary(inner) => is_run_time(&inner.expr),
        Expr::Field(inner) => is_run_time(&inner.base),
        Expr::Index(inner) => is_run_time(&inner.expr) || is_run_time(&inner.index),
        Expr::MethodCall(inner) => is_run_time(&inner.receiver),
        Expr::Macro(inner) => inner.mac.path.is_ident("format"),
        _ => false,
    }
}

fn expression<T>(option: &str, expr: Expr, written: TokenStream) -> Result<Const<T>> {
    if let Some(word) = tokens::find_word(&tokens::list(written.clone()), "Self") {
        let message = format!(
            "`{option}` is kept in a static, which cannot name `Self`: write the type's name"
        );
        return Err(Error::new(word.span(), message));
    }
    if is_run_time(&expr) {
        let message = format!(
            "`{option}` must be a literal or a `const`; for a run-time value use `gpu_range::Attributes`"
        );
        return Err(Error::new_spanned(expr, message));
    }
    Ok(Const::Expr(written))
}

pub fn check_text(literal: &LitStr) -> Result<()> {
    text_problem(&literal.value())
        .map_or(Ok(()), |problem| Err(Error::new(literal.span(), problem)))
}

pub fn text(option: &str, (expr, written): (Expr, TokenStream)) -> Result<Const<String>> {
    if let Some(literal) = string_literal(&expr) {
        check_text(literal)?;
        return Ok(Const::Known(literal.value()));
    }
    if let Expr::Lit(_) = ungroup(&expr) {
        return Err(Error::new(expr.span(), format!("write `{option}` as a string, in quotes")));
    }
    expression(option, expr, written)
}

pub fn color((expr, written): (Expr, TokenStream)) -> Result<Const<Color>> {
    match ungroup(&expr) {
        Expr::Lit(ExprLit { lit: Lit::Str(text), .. }) => color_text(text).map(Const::Known),
        Expr::Lit(ExprLit { lit: Lit::Int(number), .. }) => color_number(number).map(Const::Known),
        Expr::Path(path) if is_run_time(&expr) => {
            let name = path.to_token_stream().to_string();
            match name.parse::<Color>() {
                Ok(_) => Err(Error::new_spanned(path, format!("write it in quotes: \"{name}\""))),
                Err(_) => expression("color", expr, written),
            }
        }
        _ => expression("color", expr, written),
    }
}

fn color_text(literal: &LitStr) -> Result<Color> {
    let text = literal.value();
    text.parse::<Color>().map_err(|advice| {
        let advice = match nearest(&text, Color::names()) {
            Some(name) => format!("did you mean \"{name}\"?"),
            None => advice.to_string(),
        };
        Error::new(literal.span(), format!("unknown colour {text:?}: {advice}"))
    })
}

fn color_number(literal: &LitInt) -> Result<Color> {
    let spelling = literal.to_string().replace('_', "");
    match spelling.trim_end_matches(literal.suffix()).strip_prefix("0x").map(str::len) {
        Some(6) => literal.base10_parse().map(Color::hex),
        Some(8) => literal.base10_parse().map(Color::argb),
        _ => Err(Error::new(literal.span(), "write the colour as `0xRRGGBB` or `0xAARRGGBB`")),
    }
}

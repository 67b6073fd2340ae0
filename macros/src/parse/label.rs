//! Labels: constant text, or `format!` syntax with its arguments.

use crate::parse::{
    constants::{self, Const},
    fragments,
};
use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::{Error, Expr, Ident, LitStr, Result, Token, ext::IdentExt, parse::ParseStream};

#[derive(Clone)]
pub enum Label {
    Static(Const<String>),
    Formatted(Formatted),
}

#[derive(Clone)]
pub struct Formatted {
    pub template: LitStr,
    pub uses: Uses,
    pub positional: Vec<TokenStream>,
    pub named: Vec<(Ident, TokenStream)>,
}

/// The arguments that a format string asks for.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Uses {
    pub positional: usize,
    pub names: Vec<String>,
}

impl Uses {
    /// Malformed placeholders are left for `format_args!` to report.
    pub fn of(template: &str) -> Self {
        let mut uses = Self::default();
        let mut implicit = 0;
        let mut rest = template;
        while let Some((_, after)) = rest.split_once('{') {
            if let Some(after) = after.strip_prefix('{') {
                rest = after;
                continue;
            }
            let (placeholder, after) = after.split_once('}').unwrap_or((after, ""));
            let (argument, spec) = placeholder.split_once(':').unwrap_or((placeholder, ""));
            implicit += usize::from(argument.trim().is_empty()) + usize::from(spec.contains(".*"));
            uses.add(argument.trim());
            for (end, _) in spec.match_indices('$') {
                let count = spec[..end].rsplit(|c: char| !c.is_alphanumeric() && c != '_').next();
                // A zero before a name is the padding flag.
                let count = count.unwrap_or_default();
                uses.add(count.strip_prefix('0').filter(|name| !name.is_empty()).unwrap_or(count));
            }
            rest = after;
        }
        uses.positional = uses.positional.max(implicit);
        uses
    }

    fn add(&mut self, argument: &str) {
        match argument.parse::<usize>() {
            Ok(index) => self.positional = self.positional.max(index.saturating_add(1)),
            Err(_) if argument.is_empty() || self.has(argument) => {}
            Err(_) => self.names.push(argument.to_owned()),
        }
    }

    pub fn has(&self, name: &str) -> bool {
        self.names.iter().any(|used| used == name)
    }
}

/// Reads a label, and the positional arguments that it asks for.
pub fn parse(input: ParseStream) -> Result<Label> {
    let (expr, written) = fragments::expression(input)?;
    let Some(template) = constants::string_literal(&expr).cloned() else {
        if constants::is_run_time(&expr) {
            return Err(run_time_label(&expr));
        }
        return constants::text("name", (expr, written)).map(Label::Static);
    };
    let text = template.value();
    constants::check_text(&template)?;
    if !text.replace("{{", "").replace("}}", "").contains(['{', '}']) {
        return Ok(Label::Static(Const::Known(text.replace("{{", "{").replace("}}", "}"))));
    }
    let uses = Uses::of(&text);
    let mut positional = Vec::new();
    while positional.len() < uses.positional {
        if input.parse::<Option<Token![,]>>()?.is_none() || input.is_empty() || is_named(input) {
            let message = format!(
                "the label asks for {} argument(s) and has {}: write them straight after it, \
                 or `{{{{` for a brace",
                uses.positional,
                positional.len()
            );
            return Err(Error::new(template.span(), message));
        }
        positional.push(fragments::expression(input)?.1);
    }
    Ok(Label::Formatted(Formatted { template, uses, positional, named: Vec::new() }))
}

/// Whether `name = ..` comes next.
pub fn is_named(input: ParseStream) -> bool {
    input.peek(Ident::peek_any) && input.peek2(Token![=]) && !input.peek2(Token![==])
}

pub fn run_time_label(expr: &Expr) -> Error {
    let advice = match constants::ungroup(expr) {
        Expr::Path(name) => format!("write `\"{{{}}}\"`", name.to_token_stream()),
        Expr::Macro(_) => "drop `format!` and keep its arguments, as in `\"{name}\"`".to_owned(),
        _ => "write `\"{}\", value`, or `\"{name}\"` for a variable".to_owned(),
    };
    Error::new_spanned(
        expr,
        format!("a label is a literal or a `const`; for run-time text {advice}"),
    )
}

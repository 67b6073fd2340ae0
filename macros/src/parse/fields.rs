//! `fields(a, b = expr, c = %display, d = ?debug)`.

use crate::parse::{constants, fragments, label};
use proc_macro2::TokenStream;
use syn::{
    Error, Expr, ExprField, Ident, LitStr, Member, Result, Token,
    ext::IdentExt,
    parse::{Parse, ParseStream},
    spanned::Spanned,
};

#[derive(Clone, Copy)]
pub enum Style {
    Typed,
    Display,
    Debug,
}

#[derive(Clone)]
pub struct Field {
    pub name: LitStr,
    pub style: Style,
    pub value: TokenStream,
}

impl Parse for Field {
    fn parse(input: ParseStream) -> Result<Self> {
        let name = if label::is_named(input) {
            Some(name_of(&input.call(Ident::parse_any)?))
        } else if input.peek(LitStr) && input.peek2(Token![=]) {
            Some(input.parse()?)
        } else {
            None
        };
        if let Some(name) = &name {
            constants::check_text(name)?;
            input.parse::<Token![=]>()?;
        }
        let style = if input.parse::<Option<Token![%]>>()?.is_some() {
            Style::Display
        } else if input.parse::<Option<Token![?]>>()?.is_some() {
            Style::Debug
        } else {
            Style::Typed
        };
        let (tree, value) = fragments::expression(input)?;
        Ok(Self { name: name.map_or_else(|| implied_name(&tree), Ok)?, style, value })
    }
}

fn name_of(ident: &Ident) -> LitStr {
    LitStr::new(&ident.unraw().to_string(), ident.span())
}

fn implied_name(value: &Expr) -> Result<LitStr> {
    match constants::ungroup(value) {
        Expr::Path(path) => path.path.segments.last().map(|segment| &segment.ident),
        Expr::Field(ExprField { member: Member::Named(name), .. }) => Some(name),
        _ => None,
    }
    .map(name_of)
    .ok_or_else(|| Error::new(value.span(), "this field needs a name: write `name = value`"))
}

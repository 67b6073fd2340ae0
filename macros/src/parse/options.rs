//! The one option grammar that serves every macro.

use crate::form::{self, Form};
use crate::parse::{
    constants::{self, Const},
    fields::Field,
    fragments,
    label::{self, Label},
    spelling::nearest,
};
use gpu_range_core::Color;
use proc_macro2::{Span, TokenStream};
use quote::ToTokens;
use syn::{
    Error, Expr, Ident, Path, Result, Token, Visibility,
    ext::IdentExt,
    parenthesized,
    parse::{Parse, ParseStream, Parser},
    token,
};

#[derive(Clone)]
enum Value {
    Flag,
    Label(Label),
    Color(Const<Color>),
    Text(Const<String>),
    Expr(TokenStream),
    Fields(Vec<Field>),
    /// A path, or the head of a declaration.
    Tokens(TokenStream),
}

#[derive(Clone)]
pub struct Given {
    pub key: &'static str,
    pub span: Span,
    value: Value,
}

#[derive(Clone, Default)]
pub struct Options {
    pub given: Vec<Given>,
    /// The block of `scoped_range!`, the future of `future_range!` or the value of `counter!`.
    pub subject: Option<TokenStream>,
}

macro_rules! value {
    ($options:ident, $key:expr, $variant:ident) => {
        match $options.find($key) {
            Some(Given { value: Value::$variant(value), .. }) => Some(value),
            _ => None,
        }
    };
}

impl Options {
    pub fn find(&self, key: &str) -> Option<&Given> {
        self.given.iter().find(|given| given.key == key)
    }

    pub fn has(&self, key: &str) -> bool {
        self.find(key).is_some()
    }

    pub fn label(&self) -> Option<&Label> {
        value!(self, "name", Label)
    }

    pub fn color(&self) -> Option<&Const<Color>> {
        value!(self, "color", Color)
    }

    pub fn text(&self, key: &str) -> Option<&Const<String>> {
        value!(self, key, Text)
    }

    pub fn expr(&self, key: &str) -> Option<&TokenStream> {
        value!(self, key, Expr)
    }

    pub fn fields(&self) -> &[Field] {
        value!(self, "fields", Fields).map_or(&[], Vec::as_slice)
    }

    pub fn tokens(&self, key: &str) -> Option<&TokenStream> {
        value!(self, key, Tokens)
    }

    /// Whether any option is evaluated at run time.
    pub fn has_run_time_values(&self) -> bool {
        self.has("payload")
            || self.has("correlation")
            || self.has("parent")
            || self.has("fields")
            || matches!(self.label(), Some(Label::Formatted(_)))
    }

    /// Whether any option names something, which would be unused without it.
    pub fn has_names(&self) -> bool {
        self.given.iter().any(|given| {
            !matches!(
                given.value,
                Value::Flag
                    | Value::Color(Const::Known(_))
                    | Value::Text(Const::Known(_))
                    | Value::Label(Label::Static(Const::Known(_)))
            )
        })
    }

    /// These options, and those of the enclosing block that they do not replace.
    pub fn over(mut self, block: &Self) -> Self {
        for given in &block.given {
            if !self.has(given.key) && given.key != "operations" {
                self.given.push(given.clone());
            }
        }
        self
    }

    pub fn parse(form: Form, tokens: TokenStream) -> Result<Self> {
        let mut options = Self::default();
        if tokens.is_empty() {
            return Ok(options);
        }
        (|input: ParseStream| {
            while !input.is_empty() {
                options.argument(form, input)?;
                if !input.is_empty() && input.parse::<Option<Token![,]>>()?.is_none() {
                    return Err(input.error("expected a comma before this"));
                }
            }
            Ok(())
        })
        .parse2(tokens)?;
        Ok(options)
    }

    fn argument(&mut self, form: Form, input: ParseStream) -> Result<()> {
        let span = input.span();
        let word = input.cursor().ident().map(|(word, _)| word.to_string()).unwrap_or_default();
        let is_key = form::options().any(|key| key == word);
        let is_first = self.given.is_empty() && self.subject.is_none();
        if label::is_named(input) || word == "fields" && input.peek2(token::Paren) {
            return self.option(input);
        }
        if self.subject.is_none()
            && let Some(subject) = subject(form, input, is_first, &word)?
        {
            self.subject = Some(subject);
            return Ok(());
        }
        // A variable called `name` is far likelier than that option with no value.
        if is_key && word != "name" {
            return self.option(input);
        }
        let (expr, _) = fragments::expression(&input.fork())?;
        let is_word = matches!(constants::ungroup(&expr), Expr::Path(_) | Expr::Call(_));
        let is_slip = nearest(&word, form::flags().chain(["fields"])).is_some();
        if is_word && !word.is_empty() && (is_slip || !is_first) {
            return self.option(input);
        }
        if !is_first {
            let message = "expected an option: a label goes first, and its arguments follow it";
            return Err(Error::new_spanned(expr, message));
        }
        self.insert("name", span, Value::Label(label::parse(input)?))
    }

    fn option(&mut self, input: ParseStream) -> Result<()> {
        let word = input.call(Ident::parse_any)?;
        let Some(key) = form::options().find(|key| word == key) else {
            return self.format_argument(word, input);
        };
        let is_flag = form::flags().any(|flag| flag == key);
        let advice = match (key, input.parse::<Option<Token![=]>>()?.is_some()) {
            ("fields", _) if !input.peek(token::Paren) => "write `fields(a, b = value)`".to_owned(),
            (_, true) if is_flag => format!("`{key}` takes no value: write it alone"),
            _ if !is_flag && (input.is_empty() || input.peek(Token![,])) => {
                format!("`{key}` needs a value: write `{key} = ..`")
            }
            (_, false) if !is_flag && key != "fields" => format!("write `{key} = ..`"),
            _ => return self.insert(key, word.span(), value(key, input)?),
        };
        Err(Error::new(word.span(), advice))
    }

    fn format_argument(&mut self, word: Ident, input: ParseStream) -> Result<()> {
        let name = word.to_string();
        for given in &mut self.given {
            if let Value::Label(Label::Formatted(label)) = &mut given.value
                && label.uses.has(&name)
            {
                if input.parse::<Option<Token![=]>>()?.is_none() {
                    return Err(Error::new(word.span(), "the label already takes this: remove it"));
                }
                label.named.push((word, fragments::expression(input)?.1));
                return Ok(());
            }
        }
        let advice = match nearest(&name, form::options()) {
            Some(key) => format!("did you mean `{key}`?"),
            None => format!("to record a value write `fields({name} = ..)`"),
        };
        Err(Error::new(word.span(), format!("unknown option `{name}`: {advice}")))
    }

    fn insert(&mut self, key: &'static str, span: Span, value: Value) -> Result<()> {
        if self.has(key) {
            return Err(Error::new(span, format!("`{key}` is given twice: remove one")));
        }
        self.given.push(Given { key, span, value });
        Ok(())
    }
}

fn value(key: &str, input: ParseStream) -> Result<Value> {
    Ok(match key {
        "name" => Value::Label(label::parse(input)?),
        "color" => Value::Color(constants::color(fragments::expression(input)?)?),
        "domain" | "category" | "group" => {
            Value::Text(constants::text(key, fragments::expression(input)?)?)
        }
        "payload" | "stream" | "correlation" | "parent" => {
            Value::Expr(fragments::expression(input)?.1)
        }
        "fields" => {
            let list;
            parenthesized!(list in input);
            Value::Fields(list.parse_terminated(Field::parse, Token![,])?.into_iter().collect())
        }
        "crate" => Value::Tokens(input.call(Path::parse_mod_style)?.into_token_stream()),
        "operations" => {
            let (visibility, name) = (input.parse::<Visibility>()?, input.parse::<Ident>()?);
            Value::Tokens(quote::quote!(#visibility static #name))
        }
        _ => Value::Flag,
    })
}

/// Takes the form's subject if it comes next. Blocks stay tokens, so they may be half typed.
fn subject(
    form: Form,
    input: ParseStream,
    is_first: bool,
    word: &str,
) -> Result<Option<TokenStream>> {
    let is_block = match form {
        Form::Scoped => input.peek(token::Brace) || word == "unsafe",
        Form::Future => word == "async",
        _ => false,
    };
    if is_block {
        let mut block = Vec::new();
        while !input.is_empty() && !input.peek(Token![,]) {
            block.push(input.parse()?);
        }
        return Ok(Some(fragments::join(&block)));
    }
    let is_next = match form {
        Form::Counter => !is_first && word != "verbose",
        Form::Future | Form::Items => {
            let ahead = input.fork();
            let is_label = constants::string_literal(&fragments::expression(&ahead)?.0).is_some();
            ahead.parse::<Option<Token![,]>>()?;
            ahead.is_empty() && !is_label
        }
        _ => false,
    };
    is_next.then(|| Ok(fragments::expression(input)?.1)).transpose()
}

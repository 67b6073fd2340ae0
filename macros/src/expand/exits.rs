//! The expressions whose values a function returns: each `return`'s, and its tail's branches.

use crate::parse::{
    attributes,
    extent::{self, MacroCall},
    fragments::join,
    item::{self, Item, ItemKind},
    tokens::{self, braces, is_any_word, is_pair, is_punct, is_word},
};
use proc_macro2::{Delimiter, Group, TokenTree};
use syn::{Expr, ExprBlock};

/// Gives an expression's replacement, if it has one.
pub type Edit<'a> = &'a mut dyn FnMut(&[TokenTree]) -> Option<Vec<TokenTree>>;

/// The group round its edited contents. One that needs no edit is not rebuilt.
pub fn in_group(token: &TokenTree, edit: Edit) -> Option<TokenTree> {
    let TokenTree::Group(group) = token else { return None };
    Some(tokens::regroup(group, join(&edit(&tokens::list(group.stream()))?)).into())
}

/// Edits the value of each `return` of the function. `other_macro` is told of each macro call
/// that may hide one.
pub fn returns(
    code: &[TokenTree],
    edit: Edit,
    other_macro: &mut dyn FnMut(),
) -> Option<Vec<TokenTree>> {
    let (mut output, mut index, mut is_edited) = (Vec::new(), 0, false);
    while let Some(token) = code.get(index) {
        let (length, edited) = if let Some(length) = extent::nested_body(code, index) {
            (length, None)
        } else if is_word(token, "return")
            && let Some((_, length)) = extent::expression(&code[index + 1..])
        {
            let value = &code[index + 1..][..length];
            let inner = returns(value, edit, other_macro);
            let value = edit(inner.as_deref().unwrap_or(value)).or(inner);
            (length + 1, value.map(|value| [vec![token.clone()], value].concat()))
        } else if let Some(call) = MacroCall::ending(&code[..=index])
            && !call.is_one_of(&["scoped_range"])
        {
            if !call.is_plain() || tokens::find_word(&call.arguments, "return").is_some() {
                other_macro();
            }
            (1, None)
        } else {
            (1, in_group(token, &mut |code| returns(code, edit, other_macro)).map(|it| vec![it]))
        };
        is_edited |= edited.is_some();
        output.extend(edited.unwrap_or_else(|| code[index..][..length].to_vec()));
        index += length;
    }
    is_edited.then_some(output)
}

/// Edits the expression that ends a list of statements, or under `#[cfg]` each that may.
pub fn tail(statements: &[TokenTree], edit: Edit) -> Option<Vec<TokenTree>> {
    let last_semicolon = statements.iter().rposition(|token| is_punct(token, ';'));
    let start = last_semicolon.map_or(item::inner_attributes(statements), |index| index + 1);
    let (before, mut rest) = statements.split_at(start);
    let (mut output, mut is_edited) = (before.to_vec(), false);
    while !rest.is_empty() {
        let item = Item::first(rest);
        let code = &rest[item.attributes.len()..];
        let length = match item.kind {
            ItemKind::Unknown if is_statement_fragment(code) => 1,
            ItemKind::Unknown => extent::statement(code)?,
            _ => item.unattributed().len(),
        };
        let value;
        (value, rest) = code.split_at(length);
        let is_alternative = || {
            let boxes =
                |rest: &[TokenTree]| is_any_word(&rest[0], &["pin", "boxed", "boxed_local"]);
            has_cfg(&item) && has_cfg(&Item::first(rest)) && tokens::find(value, &boxes).is_some()
        };
        let may_end = item.kind == ItemKind::Unknown && (rest.is_empty() || is_alternative());
        let edited = may_end.then(|| edit(value)).flatten();
        is_edited |= edited.is_some();
        output.extend([item.attributes, edited.as_deref().unwrap_or(value)].concat());
    }
    is_edited.then_some(output)
}

fn has_cfg(item: &Item) -> bool {
    attributes::parse(item.attributes).iter().any(|attribute| attribute.is_one_of(&["cfg"]))
}

/// Whether the code starts with a fragment that nothing continues.
fn is_statement_fragment(code: &[TokenTree]) -> bool {
    matches!(code, [first, next, ..] if tokens::invisible(first).is_some()
        && !matches!(next, TokenTree::Punct(_))
        && !is_word(next, "as")
        && tokens::group(next, Delimiter::Parenthesis).is_none())
}

/// Edits each branch that can give `value` its value.
pub fn branches(value: &[TokenTree], edit: Edit) -> Option<Vec<TokenTree>> {
    let (last, before) = value.split_last()?;
    let block = |token: &TokenTree, edit: Edit| {
        let block = braces(token)?.into();
        in_group(&block, &mut |code| tail(code, &mut |value| branches(value, edit)))
    };
    let ending_in = |last: TokenTree| [before, &[last]].concat();
    if before.is_empty() && braces(last).is_none() {
        let is_wrapper =
            |group: &Group| matches!(group.delimiter(), Delimiter::None | Delimiter::Parenthesis);
        if matches!(last, TokenTree::Group(group) if is_wrapper(group)) {
            return in_group(last, &mut |value| branches(value, edit)).map(ending_in);
        }
    }
    let (outline, length) = extent::expression(value)?;
    match outline {
        _ if length < value.len() => None,
        Expr::Block(ExprBlock { label: None, .. }) | Expr::Unsafe(_) => {
            block(last, edit).map(ending_in)
        }
        Expr::Match(_) => in_group(last, &mut |code| arms(code, edit)).map(ending_in),
        Expr::If(_) => {
            let (mut output, mut is_edited) = (value.to_vec(), false);
            for index in 0..value.len() {
                if value.get(index + 1).is_none_or(|next| is_word(next, "else"))
                    && let Some(edited) = block(&value[index], edit)
                {
                    (output[index], is_edited) = (edited, true);
                }
            }
            is_edited.then_some(output)
        }
        Expr::Return(_)
        | Expr::Break(_)
        | Expr::Continue(_)
        | Expr::While(_)
        | Expr::ForLoop(_) => None,
        Expr::Loop(_) if tokens::find_word(value, "break").is_none() => None,
        _ if MacroCall::ending(value).is_some_and(|call| {
            call.is_one_of(&["panic", "todo", "unimplemented", "unreachable"])
        }) =>
        {
            None
        }
        _ => edit(value),
    }
}

fn arms(mut code: &[TokenTree], edit: Edit) -> Option<Vec<TokenTree>> {
    let (mut output, mut is_edited) = (Vec::new(), false);
    while let Some(arrow) = (0..code.len()).find(|&index| is_pair(code, index, ['=', '>'])) {
        let (pattern, rest) = code.split_at(arrow + 2);
        let (value, rest) = rest.split_at(extent::statement(rest)?);
        let edited = branches(value, edit);
        is_edited |= edited.is_some();
        output.extend([pattern, edited.as_deref().unwrap_or(value)].concat());
        // A `loop` needs no comma after it, but a call round it does.
        if !rest.first().is_some_and(|next| is_punct(next, ',')) {
            output.extend(quote::quote!(,));
        }
        code = rest;
    }
    is_edited.then(|| [&output, code].concat())
}

/// What the body's `let` gives the variable that `exit` is, if nothing else has its name.
pub fn value_of_local(body: &[TokenTree], exit: &[TokenTree]) -> Option<Vec<TokenTree>> {
    let [TokenTree::Ident(name)] = exit else { return None };
    let mut mentions = Vec::new();
    find_mentions(body, &name.to_string(), &mut mentions);
    let [value, None] = <[_; 2]>::try_from(mentions).ok()? else { return None };
    value
}

/// Adds each mention outside closures and async blocks: its value if it is a `let`'s.
fn find_mentions(code: &[TokenTree], name: &str, found: &mut Vec<Option<Vec<TokenTree>>>) {
    let mut index = 0;
    while let Some(token) = code.get(index) {
        let (before, rest) = code.split_at(index);
        index += extent::nested_body(code, index).unwrap_or(1);
        if let TokenTree::Group(group) = token {
            find_mentions(&tokens::list(group.stream()), name, found);
        } else if is_word(token, name) {
            let is_let =
                before.iter().rfind(|it| !is_word(it, "mut")).is_some_and(|it| is_word(it, "let"));
            let rest = rest.split(|it| is_punct(it, ';')).next().unwrap_or(rest);
            let equals = tokens::outside_angles(rest).find(|&index| is_punct(&rest[index], '='));
            found.push(equals.filter(|_| is_let).map(|index| rest[index + 1..].to_vec()));
        }
    }
}

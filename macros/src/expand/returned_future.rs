//! A function that is not `async` but returns a future: the future is timed, on every path.

use crate::{
    expand::{
        body, exits,
        site::{SiteCode, local},
    },
    parse::{
        extent::{self, MacroCall},
        fragments::{self, join},
        options::Options,
        signature::Signature,
        tokens::{self, is_any_word, is_punct, is_word},
    },
};
use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use quote::{ToTokens, quote};

/// Bounds that the wrapper meets whenever the future in it does.
const KEPT_BOUNDS: &[&str] = &["Send", "Sync", "Unpin", "UnwindSafe", "RefUnwindSafe", "use"];

/// Functions that take a future, and give it pinned in a box.
const BOXING_CALLS: &[&str] = &["Box::pin", "FutureExt::boxed", "FutureExt::boxed_local"];
/// Functions that take anything, which may be a future.
const HOLDING_CALLS: &[&str] = &["Ok", "Some", "Box::new", "Box::into_pin"];

/// The body with its futures wrapped, unless the call alone is to be timed.
pub fn timed(
    signature: &Signature,
    body: &Group,
    site: &SiteCode,
    options: &Options,
) -> Option<Group> {
    let output = tokens::opened(signature.output);
    let (is_opaque, is_boxed) = (is_future_behind("impl", &output), is_boxed_future(&output));
    let is_lazy = !output.is_empty()
        && body.to_string().contains("async")
        && tokens::find_word(&tokens::list(body.stream()), "async").is_some();
    let is_on_device = options.has("sync") || options.has("stream");
    if !is_lazy && (is_on_device || !is_opaque && !is_boxed) {
        return None;
    }
    let (rt, exit, guard) = (&site.rt, local("exit"), local("guard"));
    let code = tokens::list(body.stream());
    let mut wrapper = Wrapper {
        rt,
        code: &code,
        is_lazy,
        is_boxed,
        may_rebox: is_never_generic(&output),
        has_async_exit: false,
    };
    wrapper.survey_exits();
    let wrapped = match is_opaque {
        true => wrapper.round_whole_body(signature, body)?,
        false if is_boxed || wrapper.has_async_exit => wrapper.in_each_branch(body)?,
        false => return None,
    };
    // With no async block of its own, the function may do its work before it returns.
    let (hook, during) =
        (site.future_hook(), (!is_lazy).then(|| quote!(let #guard = #exit.time_call();)));
    Some(body::prepend(&wrapped, quote!(let mut #exit = #rt::ExitHook::new(#hook); #during), rt))
}

struct Wrapper<'a> {
    rt: &'a TokenStream,
    /// The function's body.
    code: &'a [TokenTree],
    /// Whether the body has an async block, so that the call itself is not timed.
    is_lazy: bool,
    /// Whether the return type is seen to be a boxed future.
    is_boxed: bool,
    may_rebox: bool,
    has_async_exit: bool,
}

impl Wrapper<'_> {
    fn wrap(&self, future: TokenStream) -> Vec<TokenTree> {
        let (rt, exit) = (self.rt, local("exit"));
        tokens::list(quote!(#rt::ExitHook::wrap(#future, #exit)))
    }

    /// Learns what the exits say of the return type, before any is wrapped.
    fn survey_exits(&mut self) {
        let code = self.code;
        let mut note = |value: &[TokenTree]| {
            exits::branches(value, &mut |value| self.in_place(value).and(None))
        };
        exits::tail(code, &mut note);
        exits::returns(code, &mut note, &mut || {});
    }

    /// For `impl Future`, where every exit must be wrapped or none: they share one type.
    fn round_whole_body(&self, signature: &Signature, body: &Group) -> Option<Group> {
        let (code, mut may_hide_return) = (self.code, false);
        let wrap = &mut |value: &[TokenTree]| Some(self.wrap(join(value)));
        let edited = exits::returns(code, wrap, &mut || may_hide_return = true);
        // A recursive call gives a future that is wrapped already.
        let name = signature.name.to_string();
        let may_recurse = tokens::find_word(code, &name).is_some()
            && (edited.is_some() || code.iter().any(|token| is_any_word(token, &["if", "match"])));
        // An async block has a type of its own, so no other exit can stand beside it.
        if (may_hide_return || may_recurse) && !self.has_async_exit {
            return None;
        }
        let edited = edited.map(|code| tokens::regroup(body, join(&code)));
        if code.last().is_some_and(|last| is_punct(last, ';')) {
            return edited;
        }
        let (attributes, statements) =
            body::split_attributes(edited.as_ref().unwrap_or(body), self.rt);
        let block = tokens::regroup(body, statements);
        let future = self.wrap(match edited {
            Some(_) => body::reachable(&block, self.rt),
            // Any statement keeps the braces from looking unused.
            None => body::prepend(&block, quote!(let () = ();), self.rt).into_token_stream(),
        });
        Some(tokens::regroup(body, quote!(#attributes #(#future)*)))
    }

    /// For a boxed future, which is best wrapped before it is boxed.
    fn in_each_branch(&mut self, body: &Group) -> Option<Group> {
        let code = self.code;
        let mut wrap = |whole: &[TokenTree]| {
            exits::branches(whole, &mut |value| {
                let is_sole = std::ptr::eq(value, whole) && MacroCall::ending(value).is_none();
                self.in_place(value).or_else(|| self.boxed_already(value, is_sole))
            })
        };
        let edited = exits::returns(code, &mut wrap, &mut || {});
        let edited = exits::tail(edited.as_deref().unwrap_or(code), &mut wrap).or(edited)?;
        Some(tokens::regroup(body, join(&edited)))
    }

    /// An async block, or the future in `Box::pin(..)` or given to `boxed`, with any cast after
    /// and any `Ok(..)` or the like round it.
    fn in_place(&mut self, value: &[TokenTree]) -> Option<Vec<TokenTree>> {
        let code = self.code;
        let is_async = |value: &[TokenTree]| {
            is_async_block(value)
                || exits::value_of_local(code, value).is_some_and(|it| is_async_block(&it))
        };
        if is_async(value) {
            self.has_async_exit = true;
            return Some(self.wrap(join(value)));
        }
        if let Some(bound) = exits::value_of_local(code, value) {
            // It was boxed before the exit, so all that is left is to box it again.
            let mut probe = Wrapper { has_async_exit: false, ..*self };
            probe.in_place(&bound);
            self.has_async_exit |= probe.has_async_exit && probe.may_rebox;
            return None;
        }
        let mut wrap = |future: &[TokenTree]| {
            self.has_async_exit |= is_async(future);
            Some(self.wrap(join(future)))
        };
        match (extent::expression(value)?.0, value) {
            (syn::Expr::Cast(_), _) => {
                let (value, cast) = value.split_at(value.iter().position(|it| is_word(it, "as"))?);
                let value = exits::branches(value, &mut |value| self.in_place(value))?;
                Some([&value, cast].concat())
            }
            (syn::Expr::MethodCall(_), [future @ .., _, method, _])
                if is_any_word(method, &["boxed", "boxed_local"]) =>
            {
                Some([&wrap(future)?, &value[future.len()..]].concat())
            }
            (syn::Expr::Call(_), [path @ .., list]) if is_one_of(path, BOXING_CALLS) => {
                Some([path, &[in_argument(list, &mut wrap)?]].concat())
            }
            (syn::Expr::Call(_), [path @ .., list])
                if !self.is_boxed && is_one_of(path, HOLDING_CALLS) =>
            {
                // The function returns what holds a future, so its other exits are no futures.
                self.may_rebox = false;
                let wrap =
                    &mut |held: &[TokenTree]| exits::branches(held, &mut |it| self.in_place(it));
                Some([path, &[in_argument(list, wrap)?]].concat())
            }
            _ => None,
        }
    }

    /// One branch of several may be a call that never returns.
    fn boxed_already(&self, value: &[TokenTree], is_sole: bool) -> Option<Vec<TokenTree>> {
        let (rt, value, exit, future) = (self.rt, join(value), local("exit"), local("future"));
        let value = if is_sole { value } else { body::reachable(&quote!({ #value }), rt) };
        Some(tokens::list(if self.may_rebox {
            quote!(#rt::ExitHook::rebox(#value, #exit, |#future| {
                extern crate alloc;
                alloc::boxed::Box::pin(#future)
            }))
        } else {
            self.is_lazy.then(|| quote!(#rt::during(#exit.time_call(), #value)))?
        }))
    }
}

/// Whether the path ends in one of `names`.
fn is_one_of(path: &[TokenTree], names: &[&str]) -> bool {
    let path: String = path.iter().map(TokenTree::to_string).collect();
    names.iter().any(|name| path == *name || path.ends_with(&format!("::{name}")))
}

/// Edits the sole argument in a call's parentheses.
fn in_argument(list: &TokenTree, edit: exits::Edit) -> Option<TokenTree> {
    exits::in_group(list, &mut |list| match list {
        [argument @ .., comma] if is_punct(comma, ',') => edit(argument),
        argument => edit(argument),
    })
}

fn is_async_block(value: &[TokenTree]) -> bool {
    match &tokens::opened(value)[..] {
        [only] => tokens::group(only, Delimiter::Parenthesis)
            .is_some_and(|inner| is_async_block(&tokens::list(inner.stream()))),
        [word, block] | [word, _, block] => {
            is_word(word, "async") && tokens::braces(block).is_some()
        }
        _ => false,
    }
}

/// A path's last name, and what is in the `<..>` after it.
fn name_and_arguments(path: &[TokenTree]) -> Option<(TokenTree, Vec<TokenTree>)> {
    let path = Some(tokens::opened(path)).filter(|path| fragments::is_path(path))?;
    let open = path.iter().position(|token| is_punct(token, '<')).unwrap_or(path.len());
    let arguments = path.get(open + 1..path.len().checked_sub(1)?).unwrap_or_default();
    Some((
        path[..open].iter().rfind(|token| !is_punct(token, ':'))?.clone(),
        tokens::opened(arguments),
    ))
}

/// Whether the type is `impl Future` or `dyn Future`, with no bound that a wrapper would lose.
fn is_future_behind(keyword: &str, written: &[TokenTree]) -> bool {
    let [first, bounds @ ..] = written else { return false };
    let is_kept = |bound: &&[TokenTree]| {
        is_punct(&tokens::opened(bound)[0], '\'')
            || name_and_arguments(bound).is_some_and(|(name, _)| is_any_word(&name, KEPT_BOUNDS))
    };
    is_word(first, keyword)
        && {
            let others: Vec<_> =
                tokens::split(bounds, '+').into_iter().filter(|it| !is_kept(it)).collect();
            matches!(others[..], [only] if name_and_arguments(only).is_some_and(|(name, _)| is_word(&name, "Future")))
        }
}

fn is_boxed_future(written: &[TokenTree]) -> bool {
    name_and_arguments(written).is_some_and(|(name, pointer)| {
        is_any_word(&name, &["BoxFuture", "LocalBoxFuture"])
            || is_word(&name, "Pin")
                && name_and_arguments(&pointer).is_some_and(|(name, pointee)| {
                    is_word(&name, "Box") && is_future_behind("dyn", &pointee)
                })
    })
}

/// Whether the type surely has no generic parameter in it. A box goes in another only if its
/// future's output outlives it, which a parameter need not.
fn is_never_generic(written: &[TokenTree]) -> bool {
    let may_be_generic = |rest: &[TokenTree]| match rest {
        [word, ..] if is_any_word(word, &["impl", "Self"]) => true,
        [symbol, ..] if is_punct(symbol, '&') || is_punct(symbol, '!') => true,
        [TokenTree::Ident(name), after @ ..] => {
            name.to_string().starts_with(char::is_uppercase)
                && !is_any_word(&rest[0], &["Output", "String"])
                && !is_any_word(&rest[0], KEPT_BOUNDS)
                && !after.first().is_some_and(|next| is_punct(next, '<'))
        }
        _ => false,
    };
    // One lifetime is the box's own. A second is the output's.
    let lifetimes = join(written).to_string().matches('\'').count();
    matches!(written, [TokenTree::Ident(_)])
        || lifetimes <= 1 && tokens::find(written, &may_be_generic).is_none()
}

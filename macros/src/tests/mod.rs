mod signatures;

use crate::{
    expand::{attribute, call},
    form::Form,
    parse::{
        item::{Item, ItemKind},
        label::{Label, Uses},
        options::Options,
        tokens,
    },
};
use proc_macro2::TokenStream;
use proptest::{prelude::*, sample::select, test_runner::RngSeed};
use quote::quote;

#[test]
fn format_strings_name_their_arguments() {
    let uses = |template| {
        let Uses { positional, names } = Uses::of(template);
        (positional, names.join(" "))
    };
    assert_eq!(uses("{} {{}} {:?}"), (2, String::new()));
    assert_eq!(uses("{2} {a} {a:0width$.prec$}"), (3, "a width prec".into()));
    assert_eq!(uses("{:.*} {:1$}"), (3, String::new()));
}

#[test]
fn arguments_options_and_subject_are_told_apart() {
    let input = quote!("{} {n}", batch, n = 1, batch, color = "red", work(),);
    let options = Options::parse(Form::Future, input).unwrap();
    let Some(Label::Formatted(label)) = options.label() else { panic!("not formatted") };
    assert_eq!((label.positional.len(), label.named.len()), (1, 1));
    assert!(options.has("batch") && options.has("color"));
    assert_eq!(options.subject.unwrap().to_string(), "work ()");
}

#[test]
fn a_body_is_told_from_a_const_argument() {
    let code = tokens::list(quote!(
        pub(crate) fn f<F: Fn() -> u8>() -> A<{ N }> {
            body
        }
        fn g() {}
    ));
    let item = Item::first(&code);
    assert!(item.kind == ItemKind::Function);
    assert_eq!(item.body.unwrap().to_string(), "{ body }");
}

#[test]
fn a_malformed_abi_is_an_error() {
    let output = attribute::expand(quote!(), quote!(unsafe extern @ "C" { fn f(); }));
    assert!(output.to_string().contains("compile_error"));
}

#[rustfmt::skip]
const PIECES: &[&str] = &[
    ",", ",", ",", "=", "=", "name", "color", "domain", "group", "payload", "fields", "batch",
    "start_end", "capture", "sync", "stream", "skip", "crate", "operations", "parent", "x", "X", "Self", "self",
    "\"a\"", "\"{}\"", "\"{x}\"", "\"{\"", "\"{0$}\"", "\"{:é$}\"", "\"{r#x}\"", "\"{_}\"", "\"\"", "\"#é\"",
    "0x123456", "0x1", "7", "(a, b = %c, ?d)", "()", "(_: u8, (a, ..): T)", "{}", "{ x.await }",
    "{ async move {} }", "{ fn f(); }", "async", "move", "unsafe", "extern", "pub", "const", "fn", "impl",
    "mod", "#[gpu_range(skip)]", "#[cfg_attr(a, gpu_range)]", "#![a]", "<", ">", "->", ";", "!", ".",
];

fn soup() -> impl Strategy<Value = String> {
    prop::collection::vec(select(PIECES), 0..9).prop_map(|pieces| pieces.join(" "))
}

fn lex(text: &str) -> TokenStream {
    text.parse().unwrap()
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(2), ..Default::default() })]

    #[test]
    fn any_arguments_give_a_site_or_one_error(
        text in soup(),
        form in select(&[Form::Scoped, Form::Mark, Form::Future, Form::Counter][..]),
    ) {
        let output = call::expand(form, lex(&format!("krate; {text}"))).to_string();
        let count = |word| output.matches(word).count();
        prop_assert_eq!(count("compile_error") + count("static __GPU_RANGE_SITE"), 1, "{}", output);
    }

    #[test]
    fn a_function_survives_any_options(text in soup()) {
        let output = attribute::expand(lex(&text), quote!(fn kept() { body() })).to_string();
        prop_assert!(output.starts_with("fn kept ()") && output.contains("body ()"), "{}", output);
    }

    #[test]
    fn what_follows_any_members_of_a_block_survives(text in soup()) {
        let output = attribute::expand(quote!(), lex(&format!("mod m {{ {text}; struct Last; }}")));
        prop_assert!(output.to_string().contains("struct Last"));
    }
}

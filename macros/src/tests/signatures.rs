//! What the attribute gives out is what a macro below it takes in: each item once, as written.

use super::lex;
use crate::expand::attribute;
use proptest::{collection::vec, prelude::*, sample::select, test_runner::RngSeed};
use quote::{ToTokens, quote};
use syn::{Attribute, Block, File, ImplItem, Item, TraitItem};

const ATTRIBUTES: &[&str] = &[
    "",
    "/// Docs.\n#[must_use]",
    "#[below]",
    "#[tracing::instrument(skip(a))] #[inline]",
    "#[expect(unused)] #[cfg_attr(unix, below)]",
];
const QUALIFIERS: &[&str] = &["", "async", "async", "async unsafe", "unsafe extern \"C\""];
const GENERICS: &[&str] = &["", "<'a, T: Fn(u8) -> u8>", "<const N: usize, T: Into<A<{ N }>>,>"];
const RECEIVERS: &[&str] = &["", "self,", "mut self,", "&'a mut self,", "self: Pin<&mut Self>,"];
#[rustfmt::skip]
const PARAMETERS: &[&str] = &[
    "a: u8", "mut b: &'a str", "_: Key", "_c: impl Into<u8>", "ref d: T", "r#type: Map<K, V>",
    "(e, _): (u8, u8)", "Login { user, .. }: Login", "Json(mut body): Json<Vec<u8>>",
    "&[first, ref rest @ ..]: &[u8; 3]", "(Ok(x) | Err(x)): Result<u8, u8>", "pattern!(): u8",
    "#[cfg(unix)] f: fn(u8) -> u8", "#[expect(unused_variables)] g: u8", "#[below(skip)] h: u8",
];
#[rustfmt::skip]
const OUTPUTS: &[&str] = &[
    "", "-> u8", "-> !", "-> never!()", "-> Result<impl Debug + 'a, E>", "-> A<{ N }> where T: Send,",
    "-> impl Future<Output = u8>", "-> BoxFuture<'a, ()>", "where for<'b> &'b T: Copy",
];
#[rustfmt::skip]
const BODIES: &[&str] = &[
    "", "#![allow(unused)] a", "work(a).await?; b", "Box::pin(async move { a })",
    "if a { return Ok(async {}); } todo!()",
];
const OPTIONS: &[&str] = &["", "start_end", "fields(a, user), color = RED", "payload = e, capture"];
const ON_INNER_BLOCK: &[&str] =
    &["", "#[gpu_range(verbose)]", "#[cfg_attr(unix, gpu_range(skip))]"];
const ON_MEMBER: &[&str] =
    &["", "#[gpu_range(\"{a}\")]", "#[cfg_attr(a, gpu_range::gpu_range(skip))]"];
/// `@` is where an inner annotation may stand, and `$` where the functions do.
const BLOCKS: &[&str] = &[
    "#[below] impl<T> Model<T> { const N: u8 = 1; $ }",
    "#[below] impl Trait for Model { $ type Item = u8; }",
    "#[below] pub trait Trait { fn required(_: u8); $ }",
    "#[below] mod model { struct Model; $ }",
    "mod model { @ #[below] impl Model { $ } @ trait Trait { $ } }",
];

prop_compose! {
    fn function()(
        attributes in select(ATTRIBUTES),
        qualifiers in select(QUALIFIERS),
        generics in select(GENERICS),
        receiver in select(RECEIVERS),
        parameters in vec(select(PARAMETERS), 0..5),
        has_last_comma: bool,
        output in select(OUTPUTS),
        body in select(BODIES),
    ) -> String {
        let comma = if has_last_comma && !parameters.is_empty() { "," } else { "" };
        let parameters = receiver.to_owned() + &parameters.join(", ") + comma;
        format!("{attributes} {qualifiers} fn name{generics}({parameters}) {output} {{ {body} }}")
    }
}

/// The items with their functions' bodies emptied, and how many of those bodies had a site.
fn outline(code: &str) -> (String, usize) {
    fn empty(attributes: &mut Vec<Attribute>, body: &mut Block) -> usize {
        attributes.retain(|attribute| matches!(attribute.style, syn::AttrStyle::Outer));
        let statements = std::mem::take(&mut body.stmts);
        usize::from(quote!(#(#statements)*).to_string().contains("__GPU_RANGE_SITE"))
    }
    fn empty_all(item: &mut Item) -> usize {
        match item {
            Item::Fn(function) => empty(&mut function.attrs, &mut function.block),
            Item::Mod(module) => {
                module.content.iter_mut().flat_map(|it| &mut it.1).map(empty_all).sum()
            }
            Item::Impl(block) => (block.items.iter_mut())
                .map(|member| match member {
                    ImplItem::Fn(function) => empty(&mut function.attrs, &mut function.block),
                    _ => 0,
                })
                .sum(),
            Item::Trait(block) => (block.items.iter_mut())
                .map(|member| match member {
                    TraitItem::Fn(syn::TraitItemFn { attrs, default: Some(body), .. }) => {
                        empty(attrs, body)
                    }
                    _ => 0,
                })
                .sum(),
            _ => 0,
        }
    }
    let mut file: File = syn::parse_str(code).unwrap_or_else(|error| panic!("{error}: {code}"));
    let sites = file.items.iter_mut().map(empty_all).sum();
    (file.to_token_stream().to_string(), sites)
}

fn expanded(options: &str, code: &str) -> String {
    attribute::expand(lex(options), lex(code)).to_string()
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(3), cases: 200, ..Default::default() })]

    #[test]
    fn a_function_changes_only_in_its_body(options in select(OPTIONS), function in function()) {
        prop_assert_eq!(outline(&expanded(options, &function)), (outline(&function).0, 1));
    }

    #[test]
    fn a_block_changes_only_in_its_functions_bodies(
        options in select(OPTIONS),
        block in select(BLOCKS),
        functions in vec(function(), 1..3),
        on_function in select(ON_MEMBER),
        on_block in select(ON_INNER_BLOCK),
    ) {
        let written = |on_block: &str, on_function: &str| {
            let functions = functions.iter().map(|function| format!("{on_function} {function}"));
            block.replace('@', on_block).replace('$', &functions.collect::<String>())
        };
        let count = functions.len() * block.matches('$').count();
        let output = expanded(options, &written(on_block, on_function));
        prop_assert_eq!(outline(&output), (outline(&written("", "")).0, count));
    }
}

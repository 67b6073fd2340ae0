//! The rules of docs/architecture.md that the source itself shows.

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::{Path, PathBuf},
};

type Module = Vec<String>;

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap().into()
}

/// Each module's source, without its tests.
fn modules(folder: &Path, parent: &Module, found: &mut BTreeMap<Module, String>) {
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let name = path.file_stem().unwrap().to_str().unwrap().to_owned();
        let is_own = ["lib", "main", "mod"].contains(&&*name);
        let module: Module = parent.iter().cloned().chain((!is_own).then_some(name)).collect();
        if path.is_dir() {
            modules(&path, &module, found);
        } else if module.last().is_none_or(|name| name != "tests")
            && path.extension().unwrap() == "rs"
        {
            let source = fs::read_to_string(path).unwrap();
            found.insert(module, source.split("#[cfg(test)]\nmod tests {").next().unwrap().into());
        }
    }
}

fn modules_of(package: &Path) -> BTreeMap<Module, String> {
    let mut found = BTreeMap::new();
    modules(&package.join("src"), &Vec::new(), &mut found);
    found
}

/// Collects every path of two or more segments, as if it started in `scope`.
fn paths(tokens: TokenStream, scope: &Module, prefix: &Module, found: &mut Vec<Module>) {
    let tokens: Vec<_> = tokens.into_iter().collect();
    let text = |index: usize| match tokens.get(index) {
        Some(TokenTree::Group(_)) | None => String::new(),
        Some(token) => token.to_string(),
    };
    let is_separator = |index| text(index) == ":" && text(index + 1) == ":";
    let mut path = prefix.clone();
    for (index, token) in tokens.iter().enumerate() {
        let goes_on = index >= 2 && is_separator(index - 2);
        match token {
            TokenTree::Ident(word) => {
                if !goes_on {
                    path = prefix.clone();
                }
                match &*word.to_string() {
                    // In a macro it names the crate for those outside.
                    "crate" if index > 0 && text(index - 1) == "$" => path = scope.clone(),
                    "crate" => path.clear(),
                    "super" => _ = path.pop(),
                    "self" => {}
                    word => path.push(word.into()),
                }
                if !is_separator(index + 1)
                    && text(index + 1) != "!"
                    && (goes_on || prefix != scope)
                {
                    found.push(path.clone());
                }
            }
            TokenTree::Group(list) if goes_on && list.delimiter() == Delimiter::Brace => {
                // The marker tells a list of imports from the scope's own code.
                paths(list.stream(), &vec!["{".into()], &path, found);
            }
            TokenTree::Group(group) => {
                let is_module = index >= 2 && text(index - 2) == "mod";
                let inner =
                    scope.iter().cloned().chain(is_module.then(|| text(index - 1))).collect();
                paths(group.stream(), &inner, &inner, found);
            }
            TokenTree::Punct(star) if star.as_char() == '*' && goes_on => found.push(path.clone()),
            _ => {}
        }
    }
}

/// Who imports whom. A folder counts as one module among its siblings.
fn imports(modules: &BTreeMap<Module, String>) -> BTreeSet<(Module, Module)> {
    let mut edges = BTreeSet::new();
    for (from, source) in modules {
        let mut found = Vec::new();
        paths(source.parse().unwrap(), from, from, &mut found);
        for mut to in found {
            while !modules.contains_key(&to) && to.pop().is_some() {}
            let shared = from.iter().zip(&to).take_while(|(a, b)| a == b).count();
            let lifted = |module: &Module| module.iter().take(shared + 1).cloned().collect();
            edges.extend((to != *from).then(|| (lifted(from), lifted(&to))));
        }
    }
    edges
}

/// The imports that are left when those of modules that nothing imports are taken away, over and over.
fn circular(mut edges: BTreeSet<(Module, Module)>) -> Vec<String> {
    loop {
        let all = edges.clone();
        edges.retain(|(from, to)| {
            all.iter().any(|e| e.1 == *from) && all.iter().any(|e| e.0 == *to)
        });
        if edges.len() == all.len() {
            let name = |module: &Module| format!("crate::{}", module.join("::"));
            return edges
                .iter()
                .map(|(from, to)| format!("{} -> {}", name(from), name(to)))
                .collect();
        }
    }
}

#[test]
fn no_two_modules_import_each_other() {
    let folders = [root(), root().join("outputs")];
    let packages = folders.iter().flat_map(|folder| fs::read_dir(folder).unwrap());
    let packages: Vec<_> = packages
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.join("src").is_dir())
        .collect();
    assert!(packages.len() >= 10);
    let circles = packages.iter().map(|package| (package, circular(imports(&modules_of(package)))));
    assert_eq!(circles.filter(|(_, circle)| !circle.is_empty()).collect::<Vec<_>>(), []);
}

#[test]
fn a_circle_is_found_however_it_is_spelt() {
    let circle = |last: &str| {
        let sources =
            [("", "pub use a::A;"), ("a", "use crate::{b::{c::C}};"), ("b", ""), ("b c", last)];
        let module = |(path, source): (&str, &str)| {
            (path.split_whitespace().map(String::from).collect(), source.to_owned())
        };
        circular(imports(&sources.map(module).into())).len()
    };
    assert_eq!(circle("use std::a::A; mod inner { use super::*; }"), 0);
    assert_eq!(circle("fn f() { g(super::super::a::f()) }"), 2);
    assert_eq!(circle("use crate::A;"), 3);
}

#[test]
fn core_names_no_output() {
    let source = modules_of(&root().join("core")).into_values().collect::<String>();
    let is_code = |line: &&str| !line.is_empty() && !line.starts_with("//");
    let code: Vec<_> = source.lines().map(str::trim).filter(is_code).collect();
    assert!(code.len() > 1000);
    let code = code.concat().to_lowercase();
    let mut words = code.split(|c: char| !c.is_alphabetic());
    let outputs = ["nvtx", "roctx", "itt", "recorder", "cupti", "observer", "observers", "nsys"];
    assert_eq!(words.find(|word| outputs.contains(word)), None);
}

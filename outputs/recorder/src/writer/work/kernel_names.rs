//! C++ gives kernels names of a thousand characters, so an event has a short form and a number.

use crate::writer::{json::Json, timeline::Timeline};
use gpu_range_trace::format::{self, KERNEL_NAME_LIMIT};
use std::{collections::HashMap, sync::Arc};

/// Enough for the template arguments that tell PyTorch's kernels apart.
const SHORT_CHARACTERS: usize = 128;

#[derive(Default)]
pub(super) struct KernelNames {
    /// By full name: the members that stand for it in an event.
    members: HashMap<Arc<str>, Vec<u8>>,
    /// Whether any number has been given out before.
    has_started_again: bool,
}

impl KernelNames {
    /// Tells the trace of the name first, if that is needed.
    pub(super) fn members(&mut self, name: &Arc<str>, timeline: &mut Timeline) -> &[u8] {
        if self.members.len() == KERNEL_NAME_LIMIT && !self.members.contains_key(name) {
            self.members.clear();
            self.has_started_again = true;
        }
        let id = self.members.len();
        self.members.entry(name.clone()).or_insert_with(|| {
            let (short, mut members) = (shortened(name), Vec::new());
            // An event that is written late, or an endless queue, rules out using a number again.
            if short != **name && (!self.has_started_again || timeline.is_direct()) {
                let text = timeline.out.metadata(format::KERNEL).raw(r#""id":"#).integer(id);
                text.raw(r#","name":"#).string(name).raw("}}");
                members.raw(r#","kernel":"#).integer(id);
            }
            members.raw(r#","name":"#).string(&short);
            members
        })
    }
}

/// Without `void`, namespaces and parameters.
fn shortened(name: &str) -> String {
    let name = name.strip_prefix("void ").unwrap_or(name).replace("(anonymous namespace)::", "");
    let mut short = String::new();
    for part in without_parameters(&name).split_inclusive("::") {
        let outside = part.strip_suffix("::").map(|scope| {
            (scope, scope.trim_end_matches(|c: char| c.is_alphanumeric() || c == '_'))
        });
        // The scope of a lambda or of a template's member stays.
        short += outside.filter(|(scope, rest)| scope != rest).map_or(part, |(_, rest)| rest);
    }
    if let Some((end, _)) = short.char_indices().nth(SHORT_CHARACTERS) {
        short.replace_range(end.., "…");
    }
    if short.is_empty() { name } else { short }
}

fn without_parameters(name: &str) -> &str {
    let mut depth = 0;
    let start = name.rfind(|c| {
        depth += i32::from(c == ')') - i32::from(c == '(');
        depth == 0
    });
    start.filter(|_| name.ends_with(')')).map_or(name, |start| &name[..start])
}

#[cfg(test)]
mod tests {
    use super::{SHORT_CHARACTERS, shortened};
    use proptest::{prelude::*, test_runner::RngSeed};

    #[test]
    fn what_tells_kernels_apart_stays() {
        for (name, short) in [
            ("nvjet_sm90_tst_64x8", "nvjet_sm90_tst_64x8"),
            ("(unnamed)", "(unnamed)"),
            ("void gemm<float, 8>(float*, void (*)(int))", "gemm<float, 8>"),
            ("at::native::(anonymous namespace)::cat<c10::Half>(int)", "cat<Half>"),
            ("void each<at::exp(int)::{lambda()#2}>(int)", "each<exp(int)::{lambda()#2}>"),
        ] {
            assert_eq!(shortened(name), short);
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(20), ..Default::default() })]

        #[test]
        fn any_name_has_a_short_one(name in "é(a|é|::|:|<|>|\\(|\\)| ){0,200}[a)]") {
            let short = shortened(&name);
            prop_assert!(!short.is_empty());
            prop_assert!(short == name || short.chars().count() <= SHORT_CHARACTERS + 1);
        }
    }
}

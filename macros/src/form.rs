//! The forms of annotation, and which options each takes.

use gpu_range_core::Flag;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    Function,
    AsyncFunction,
    Block,
    ExternBlock,
    Scoped,
    Mark,
    Start,
    Future,
    Items,
    Push,
    Counter,
    AddFields,
}

#[rustfmt::skip]
const WITH_VALUES: &[&str] = &[
    "name", "color", "domain", "category", "group", "payload", "fields", "stream", "correlation",
    "parent", "operations", "crate",
];

/// The options that take no value.
pub fn flags() -> impl Iterator<Item = &'static str> {
    Flag::OPTIONS.iter().map(|(name, _)| *name).chain(["skip"])
}

pub fn options() -> impl Iterator<Item = &'static str> {
    WITH_VALUES.iter().copied().chain(flags())
}

impl Form {
    pub fn takes(self, option: &str) -> bool {
        use Form::*;
        match option {
            "name" => self != Block,
            "color" | "category" => self != Counter,
            "payload" | "fields" => !matches!(self, Counter | ExternBlock),
            "start_end" | "capture" | "parent" => {
                matches!(self, Function | AsyncFunction | Block | Scoped | Future | Items)
            }
            "batch" => {
                matches!(self, Function | AsyncFunction | Block | Scoped | Future | Items | Push)
            }
            "sync" | "stream" => matches!(self, Function | Block | Scoped),
            "skip" => matches!(self, Function | AsyncFunction | Block | ExternBlock),
            "correlation" => !matches!(self, Mark | Counter | ExternBlock),
            "operations" => self == ExternBlock,
            _ => true,
        }
    }

    /// How an error message names the form.
    pub fn title(self) -> &'static str {
        match self {
            Self::Function => "a function",
            Self::AsyncFunction => "an async function",
            Self::Block => "a block of functions",
            Self::ExternBlock => "an `extern` block",
            Self::Scoped => "`scoped_range!`",
            Self::Mark => "`mark!`",
            Self::Start => "`start_range!`",
            Self::Future => "`future_range!`",
            Self::Items => "`item_range!`",
            Self::Push => "`push_range!`",
            Self::Counter => "`counter!`",
            Self::AddFields => "`add_fields!`",
        }
    }
}

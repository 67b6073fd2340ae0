//! The forms of annotation, and which options each takes.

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
    Push,
    Counter,
}

#[rustfmt::skip]
pub const OPTIONS: &[&str] = &[
    "name", "color", "domain", "category", "group", "payload", "fields", "start_end", "batch",
    "capture", "sync", "stream", "verbose", "skip", "operations", "crate",
];

/// The options that take no value.
pub const FLAGS: &[&str] = &["start_end", "batch", "capture", "sync", "verbose", "skip"];

impl Form {
    pub fn takes(self, option: &str) -> bool {
        use Form::*;
        match option {
            "name" => self != Block,
            "color" | "category" => self != Counter,
            "payload" | "fields" => !matches!(self, Counter | ExternBlock),
            "start_end" | "capture" => {
                matches!(self, Function | AsyncFunction | Block | Scoped | Future)
            }
            "batch" => matches!(self, Function | AsyncFunction | Block | Scoped | Future | Push),
            "sync" | "stream" => matches!(self, Function | Block | Scoped),
            "skip" => matches!(self, Function | AsyncFunction | Block | ExternBlock),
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
            Self::Push => "`push_range!`",
            Self::Counter => "`counter!`",
        }
    }
}

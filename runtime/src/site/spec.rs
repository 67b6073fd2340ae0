//! What is known of a site at compile time.

use crate::{Color, event::text::LIMIT};
use std::panic::Location;

#[derive(Clone, Copy)]
pub(crate) enum Name {
    Text(&'static str),
    /// Gives the path of a type declared in the function. `type_name` is not const.
    Function(fn() -> &'static str),
}

#[derive(Clone, Copy)]
pub(crate) enum Trait {
    /// The name is a template, and each hit brings its text.
    Formatted,
    /// Each hit brings a name of its own.
    NamedPerHit,
    Method,
    /// The first value is the payload.
    Payload,
    /// The last value name is for the result, which comes with the pop.
    Returns,
    StartEnd,
    Instant,
    Batch,
    Capture,
    Sync,
    Verbose,
}

impl Trait {
    const fn bit(self) -> u16 {
        1 << self as u16
    }
}

#[derive(Clone, Copy)]
pub struct Spec {
    pub(crate) name: Name,
    pub(crate) group: Option<&'static str>,
    pub(crate) domain: Option<&'static str>,
    pub(crate) category: Option<&'static str>,
    pub(crate) color: Option<Color>,
    pub(crate) value_names: &'static [&'static str],
    pub(crate) file: &'static str,
    pub(crate) line: u32,
    traits: u16,
}

macro_rules! setters {
    ($($trait_setter:ident => $trait:ident),*; $($option:ident: $type:ty),*) => {
        $(pub const fn $trait_setter(self) -> Self {
            self.with(Trait::$trait)
        })*
        $(pub const fn $option(mut self, $option: $type) -> Self {
            self.$option = Some($option);
            self
        })*
    };
}

impl Spec {
    const fn new(name: Name) -> Self {
        let (group, domain, category, color) = (None, None, None, None);
        Self {
            name,
            group,
            domain,
            category,
            color,
            value_names: &[],
            file: "",
            line: 0,
            traits: 0,
        }
    }

    pub const fn named(name: &'static str) -> Self {
        Self::new(Name::Text(name))
    }

    pub const fn function(path: fn() -> &'static str) -> Self {
        Self::new(Name::Function(path))
    }

    /// Places the site at the caller, in its crate's default domain.
    #[track_caller]
    pub const fn here(mut self, default_domain: Option<&'static str>) -> Self {
        if let Some(domain) = default_domain
            && !domain.trim_ascii().is_empty()
        {
            self.domain = Some(domain.trim_ascii());
        }
        self.at(Location::caller().file(), Location::caller().line())
    }

    pub(crate) const fn at(mut self, file: &'static str, line: u32) -> Self {
        (self.file, self.line) = (file, line);
        self
    }

    pub const fn values(mut self, names: &'static [&'static str]) -> Self {
        self.value_names = names;
        self
    }

    setters! {
        formatted => Formatted, method => Method, payload => Payload, returns => Returns,
        start_end => StartEnd, instant => Instant, batch => Batch, capture => Capture,
        sync => Sync, verbose => Verbose;
        group: &'static str, domain: &'static str, category: &'static str, color: Color
    }

    pub(crate) const fn with(mut self, added: Trait) -> Self {
        self.traits |= added.bit();
        self
    }

    #[inline(always)]
    pub(crate) fn is(&self, asked: Trait) -> bool {
        self.traits & asked.bit() != 0
    }
}

/// Checks text from a `const`, which the macros cannot read. It only ever runs at compile time,
/// where a panic is an error at the user's token.
#[track_caller]
pub const fn checked(text: &'static str) -> &'static str {
    assert!(!text.trim_ascii().is_empty(), "this text is empty: write a name");
    assert!(text.len() <= LIMIT, "this text is too long: shorten it to 4096 bytes");
    let mut rest = text.as_bytes();
    while let [byte, after @ ..] = rest {
        assert!(*byte != 0, "this text holds a NUL, where profilers would cut it: remove it");
        rest = after;
    }
    text
}

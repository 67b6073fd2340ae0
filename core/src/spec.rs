//! What is known of a site at compile time.
#![cfg_attr(not(feature = "std"), allow(dead_code, reason = "only outputs read a site"))]

use crate::{
    color::Color,
    flag::Flag,
    function_name::write_function_label,
    limits::{VALUE_LIMIT, is_only_placeholder, text_problem},
};
use core::{fmt, panic::Location};

#[derive(Clone, Copy)]
pub(crate) enum Name {
    Text(&'static str),
    /// A call, since `type_name` is not const.
    Function {
        marker: fn() -> &'static str,
        is_method: bool,
    },
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Text(name) => f.write_str(name),
            Self::Function { marker, is_method } => write_function_label(marker(), is_method, f),
        }
    }
}

/// What a group adds to a label.
pub(crate) struct Group(pub(crate) Option<&'static str>);

impl fmt::Display for Group {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.map_or(Ok(()), |group| f.write_str("::").and_then(|()| f.write_str(group)))
    }
}

/// The constant part of a site.
#[derive(Clone, Copy)]
pub struct Spec {
    pub(crate) name: Name,
    pub(crate) group: Option<&'static str>,
    pub(crate) domain: Option<&'static str>,
    pub(crate) category: Option<&'static str>,
    pub(crate) color: Option<Color>,
    pub(crate) value_names: &'static [&'static str],
    /// Set where the filter needs Unicode's tables to ignore letter case.
    pub(crate) same_letter: Option<fn(char, char) -> bool>,
    pub(crate) file: &'static str,
    pub(crate) line: u32,
    flags: u16,
}

pub(crate) fn same_letter(a: char, b: char) -> bool {
    a == b || a.to_lowercase().eq(b.to_lowercase())
}

impl Spec {
    const fn new(name: Name) -> Self {
        Self {
            name,
            group: None,
            domain: None,
            category: None,
            color: None,
            value_names: &[],
            same_letter: None,
            file: "",
            line: 0,
            flags: 0,
        }
    }

    /// With this label or template.
    pub const fn named(name: &'static str) -> Self {
        Self::new(Name::Text(name)).filtered_by(name)
    }

    /// Labelled after the function in which a type is declared, given its `type_name`.
    pub const fn function(marker: fn() -> &'static str) -> Self {
        Self::new(Name::Function { marker, is_method: false })
    }

    /// Says that the function takes `self`.
    pub const fn method(mut self) -> Self {
        if let Name::Function { is_method, .. } = &mut self.name {
            *is_method = true;
        }
        self
    }

    /// Says that the label is a template. One that is only a placeholder names each hit.
    pub const fn formatted(mut self) -> Self {
        if matches!(self.name, Name::Text(template) if is_only_placeholder(template)) {
            self.same_letter = Some(same_letter);
            self = self.with(Flag::NamedPerHit);
        }
        self.with(Flag::Formatted)
    }

    /// Notes text that the filter may be matched against.
    pub const fn filtered_by(mut self, text: &str) -> Self {
        if !text.is_ascii() {
            self.same_letter = Some(same_letter);
        }
        self
    }

    /// Places the site at the caller, in its crate's default domain.
    #[track_caller]
    pub const fn here(mut self, default_domain: Option<&'static str>) -> Self {
        if let Some(domain) = default_domain
            && !domain.trim_ascii().is_empty()
        {
            self = self.domain(domain.trim_ascii());
        }
        self.at(Location::caller().file(), Location::caller().line())
    }

    /// Places the site in the source.
    pub const fn at(mut self, file: &'static str, line: u32) -> Self {
        (self.file, self.line) = (file, line);
        self
    }

    /// Names the values that each hit brings. Those past the limit are left out.
    pub const fn values(mut self, names: &'static [&'static str]) -> Self {
        self.value_names =
            if names.len() > VALUE_LIMIT { names.split_at(VALUE_LIMIT).0 } else { names };
        self
    }

    /// Makes the label `name::group`.
    pub const fn group(mut self, group: &'static str) -> Self {
        self.group = Some(group);
        self.filtered_by(group)
    }

    /// Sets the domain.
    pub const fn domain(mut self, domain: &'static str) -> Self {
        self.domain = Some(domain);
        self.filtered_by(domain)
    }

    /// Sets the category.
    pub const fn category(mut self, category: &'static str) -> Self {
        self.category = Some(category);
        self
    }

    /// Sets the colour.
    pub const fn color(mut self, color: Color) -> Self {
        self.color = Some(color);
        self
    }

    /// Sets a flag.
    pub const fn with(mut self, flag: Flag) -> Self {
        self.flags |= 1 << flag as u16;
        self
    }

    pub(crate) const fn without_flags(mut self) -> Self {
        self.flags = 0;
        self
    }

    /// Whether a flag is set.
    #[inline]
    pub const fn has(&self, flag: Flag) -> bool {
        self.flags & 1 << flag as u16 != 0
    }
}

/// Checks text from a `const`, which the macros cannot read. It only ever runs at compile time,
/// where a panic is an error at the user's token.
#[track_caller]
pub const fn checked(text: &'static str) -> &'static str {
    if let Some(problem) = text_problem(text) {
        panic!("{}", problem);
    }
    text
}

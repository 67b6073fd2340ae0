//! Sites: the places in a program that make events.

use crate::{
    color::Color,
    filter::Filter,
    flag::Flag,
    gate::OUTPUT_LIMIT,
    hash::stable_hash,
    spec::{Group, Name, Spec},
    sys::RawLock,
    text::{CText, Text},
};
use std::{
    fmt,
    sync::atomic::{AtomicBool, AtomicPtr, AtomicU32, Ordering::Relaxed},
};

/// One annotation, as an observer or an output sees it. It lasts for the whole run.
///
/// ```
/// let events = gpu_range::testing::record(|| gpu_range::mark!("ready", domain = "engine"));
/// let site = events[0].site;
/// assert_eq!((site.label(), site.domain(), site.file()), ("ready", Some("engine"), file!()));
/// ```
pub struct Site {
    is_admitted: AtomicBool,
    id: u32,
    color: Color,
    /// For each output's place in the gate, its binding to this site.
    pub(crate) bindings: [AtomicPtr<()>; OUTPUT_LIMIT],
    /// Held while an output registers it.
    pub(crate) registering: RawLock,
    label: CText<'static>,
    pub(crate) spec: Spec,
}

#[inline]
pub(crate) fn admits(spec: &Spec, label: &str) -> bool {
    let same_letter = spec.same_letter.unwrap_or(|a, b| a.eq_ignore_ascii_case(&b));
    Filter::get().admits(spec.domain, label, spec.has(Flag::Verbose), same_letter)
}

impl Site {
    pub(crate) fn new(spec: &Spec) -> Self {
        static NEXT_ID: AtomicU32 = AtomicU32::new(0);
        let text = Text::format(format_args!("{}{}", spec.name, Group(spec.group))).leak();
        let label = text.as_str();
        Self {
            is_admitted: AtomicBool::new(false),
            id: NEXT_ID.fetch_add(1, Relaxed),
            color: spec.color.unwrap_or_else(|| Self::color_of(label)),
            bindings: Default::default(),
            registering: RawLock::default(),
            label: text,
            spec: *spec,
        }
    }

    pub(crate) fn ask_filter(&self) {
        let is_exempt = [Flag::NamedPerHit, Flag::Adopts, Flag::AddsFields]
            .into_iter()
            .any(|flag| self.has(flag));
        let is_admitted = is_exempt || admits(&self.spec, self.label());
        self.is_admitted.store(is_admitted, Relaxed);
    }

    /// The colour that a label gets by default: a mid-tone, for dark and light themes alike.
    pub fn color_of(label: &str) -> Color {
        let [red, green, blue, ..] = stable_hash(label).to_be_bytes().map(|c| 80 + c / 2);
        Color::rgb(red, green, blue)
    }

    /// A small number that stands for this site throughout the run.
    #[inline]
    pub fn id(&self) -> u32 {
        self.id
    }

    /// The label, with its group. For a formatted label, this is the template.
    pub fn label(&self) -> &'static str {
        self.c_label().as_str()
    }

    /// The label, for a C function.
    #[inline]
    pub fn c_label(&self) -> CText<'static> {
        self.label
    }

    /// Where the label is a function's name: the path of a type declared in that function.
    #[doc(hidden)]
    #[inline]
    pub fn function_marker(&self) -> Option<&'static str> {
        if let Name::Function { marker, .. } = self.spec.name { Some(marker()) } else { None }
    }

    /// The source file.
    pub fn file(&self) -> &str {
        self.spec.file
    }

    /// The line in [`file`](Self::file).
    pub fn line(&self) -> u32 {
        self.spec.line
    }

    /// The domain, unless it is the default one.
    pub fn domain(&self) -> Option<&'static str> {
        self.spec.domain
    }

    /// The category.
    pub fn category(&self) -> Option<&'static str> {
        self.spec.category
    }

    /// The colour given, or else the one picked from the label.
    #[inline]
    pub fn color(&self) -> Color {
        self.color
    }

    /// The names of the values that its hits may bring, the payload included.
    #[inline]
    pub fn value_names(&self) -> &'static [&'static str] {
        self.spec.value_names
    }

    /// Whether a flag is set.
    #[inline]
    pub fn has(&self, flag: Flag) -> bool {
        self.spec.has(flag)
    }

    /// Whether the filter lets it through.
    #[inline]
    pub fn is_admitted(&self) -> bool {
        self.is_admitted.load(Relaxed)
    }
}

impl fmt::Debug for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} at {}:{}", self.label(), self.file(), self.line())
    }
}

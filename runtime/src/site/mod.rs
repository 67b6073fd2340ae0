//! Sites: the places in a program that make events.

#[allow(missing_docs, reason = "only the macros use it")]
pub(crate) mod callsite;
mod function_name;
#[allow(missing_docs, reason = "only the macros use it")]
pub(crate) mod spec;

pub(crate) use spec::Trait;

use crate::{
    Color,
    control::{hints, startup::Settings},
    event::text::{self, CText, Text},
    outputs::{itt, nvtx},
};
use callsite::Callsite;
use spec::{Name, Spec};
use std::{
    fmt,
    sync::atomic::{AtomicU32, Ordering::Relaxed},
};

/// One annotation, as an [`Observer`](crate::Observer) sees it. It lasts for the whole run.
///
/// ```
/// let events = gpu_range::testing::record(|| gpu_range::mark!("ready", domain = "engine"));
/// let site = events[0].site;
/// assert_eq!((site.label(), site.domain(), site.file()), ("ready", Some("engine"), file!()));
/// ```
// The recorder keeps a count in the low bits of a site's address.
#[repr(align(64))]
pub struct Site {
    is_admitted: bool,
    id: u32,
    color: Color,
    pub(crate) c_label: CText<'static>,
    pub(crate) nvtx: nvtx::Site,
    pub(crate) itt: itt::Site,
    pub(crate) spec: Spec,
    pub(crate) callsite: &'static Callsite,
}

impl Site {
    fn create(callsite: &'static Callsite, settings: &Settings) -> &'static Self {
        static NEXT_ID: AtomicU32 = AtomicU32::new(0);
        let spec = callsite.spec;
        let name = match spec.name {
            Name::Text(name) => name.to_owned(),
            Name::Function(path) => function_name::label(path(), spec.is(Trait::Method)),
        };
        let mut text = Text::EMPTY;
        text.write_label(format_args!("{name}"), spec.group);
        let c_label = text.leak();
        let label = c_label.as_str();
        let is_admitted = spec.is(Trait::NamedPerHit)
            || settings.filter.admits(spec.domain, label, spec.is(Trait::Verbose));
        let color = spec.color.unwrap_or_else(|| color_of(label));
        let mut site = Self {
            is_admitted,
            id: NEXT_ID.fetch_add(1, Relaxed),
            color,
            c_label,
            nvtx: Default::default(),
            itt: Default::default(),
            spec,
            callsite,
        };
        if is_admitted && settings.nvtx.is_ok() {
            site.nvtx = nvtx::Site::register(&site);
        }
        if is_admitted && settings.itt.is_ok() {
            site.itt = itt::Site::register(&site);
        }
        if settings.logs {
            hints::print(&site);
        }
        Box::leak(Box::new(site))
    }

    /// A small number that stands for this site throughout the run.
    #[inline]
    pub fn id(&self) -> u32 {
        self.id
    }

    /// The label, with its group. For a formatted label, this is the template.
    pub fn label(&self) -> &str {
        self.c_label.as_str()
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
    pub fn domain(&self) -> Option<&str> {
        self.spec.domain
    }

    /// The category.
    pub fn category(&self) -> Option<&str> {
        self.spec.category
    }

    /// The colour given, or else the one picked from the label.
    #[inline]
    pub fn color(&self) -> Color {
        self.color
    }

    #[inline(always)]
    pub(crate) fn is(&self, asked: Trait) -> bool {
        self.spec.is(asked)
    }

    pub(crate) fn is_admitted(&self) -> bool {
        self.is_admitted
    }
}

impl fmt::Debug for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} at {}:{}", self.label(), self.file(), self.line())
    }
}

/// Unlike the standard hasher, this is the same in every build.
pub(crate) fn stable_hash(text: &str) -> u32 {
    let mix =
        |hash: u64, word: u64| (hash.rotate_left(29) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (mix(text::words(text.as_bytes()).fold(1, mix), 0) >> 32) as u32
}

/// A mid-tone, so that the label reads on it in dark and light themes.
pub(crate) fn color_of(label: &str) -> Color {
    let [red, green, blue, _] = stable_hash(label).to_be_bytes().map(|c| 80 + c / 2);
    Color::rgb(red, green, blue)
}

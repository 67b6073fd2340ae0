//! One visit to a site, with its arguments evaluated.

use crate::{
    color::Color,
    flag::Flag,
    site::{Site, admits},
    spec::Group,
    sys::keeping_errno,
    text::{CText, Text},
    value::Value,
};
use std::{
    fmt::{Arguments, Write},
    num::NonZeroU32,
};

/// An event, as an output gets it.
#[derive(Clone, Copy)]
pub struct Hit<'a> {
    pub(crate) site: &'static Site,
    pub(crate) own_label: Option<&'a Text>,
    pub(crate) color: Color,
    pub(crate) is_bare: bool,
    pub(crate) future: Option<NonZeroU32>,
    /// Never more than the site has names for.
    pub(crate) values: &'a [Option<Value<'a>>],
}

impl<'a> Hit<'a> {
    /// With values in the order of the site's names. Those that have no name are left out.
    #[inline]
    pub fn new(site: &'static Site, values: &'a [Option<Value<'a>>]) -> Self {
        let values = &values[..values.len().min(site.value_names().len())];
        Self {
            site,
            own_label: None,
            color: site.color(),
            is_bare: values.is_empty(),
            future: None,
            values,
        }
    }

    /// Formats the label, then calls `record`. A `Display` may panic or hit a site, so it runs
    /// while nothing is half done.
    #[inline]
    pub fn with_formatted<R>(self, label: Option<Arguments>, record: impl FnOnce(&Hit) -> R) -> R {
        let (mut text, mut hit);
        hit = self;
        if let Some(label) = label {
            text = Text::EMPTY;
            _ = keeping_errno(|| text.write_fmt(label));
            if self.site.spec.group.is_some() {
                _ = write!(text, "{}", Group(self.site.spec.group));
            }
            hit = hit.with_label(Some(&text));
        }
        record(&hit)
    }

    /// The same with this label in place of the site's.
    #[inline]
    #[must_use]
    pub fn with_label(self, own_label: Option<&'a Text>) -> Self {
        Self { own_label, is_bare: self.is_bare && own_label.is_none(), ..self }
    }

    /// The same with another colour.
    #[inline]
    #[must_use]
    pub fn with_color(self, color: Color) -> Self {
        Self { color, is_bare: self.is_bare && color == self.color, ..self }
    }

    /// The annotation that made it.
    #[inline]
    pub fn site(&self) -> &'static Site {
        self.site
    }

    /// Whether it adds nothing to its site.
    #[inline]
    pub fn is_bare(&self) -> bool {
        self.is_bare
    }

    /// Whether the filter lets it through: by its text, if its label is only a placeholder.
    #[inline]
    pub fn is_admitted(&self) -> bool {
        let is_by_text = self.site.has(Flag::Formatted) && self.site.has(Flag::NamedPerHit);
        self.site.is_admitted() && (!is_by_text || admits(&self.site.spec, self.label().as_str()))
    }

    /// A number that the polls of one future share, since they all bring its values.
    pub fn future(&self) -> Option<NonZeroU32> {
        self.future
    }

    /// The label, formatted.
    #[inline]
    pub fn label(&self) -> CText<'a> {
        self.own_label.map_or(self.site.c_label(), Text::as_c)
    }

    /// The label, where it is not the site's.
    #[inline]
    pub fn own_label(&self) -> Option<&'a Text> {
        self.own_label
    }

    /// The colour, which is the site's unless it was given at run time.
    #[inline]
    pub fn color(&self) -> Color {
        self.color
    }

    /// In the order of [`Site::value_names`], and no more than those.
    #[inline]
    pub fn values(&self) -> &'a [Option<Value<'a>>] {
        self.values
    }

    /// The payload.
    #[inline]
    pub fn payload(&self) -> Option<Value<'a>> {
        *self.values.first().filter(|_| self.site.has(Flag::Payload))?
    }

    /// The values that are present, the payload included.
    pub fn named_values(&self) -> impl Iterator<Item = (&'static str, Value<'a>)> + use<'a> {
        let names = self.site.value_names().iter();
        names.zip(self.values).filter_map(|(name, value)| Some((*name, (*value)?)))
    }

    /// `label [a=1 b=2]`, for outputs that take only a name.
    pub fn describe(&self) -> Text {
        Text::build(|text| {
            text.write_str(self.label().as_str())?;
            let mut separator = " [";
            for (name, value) in self.named_values() {
                write!(text, "{separator}{name}={value}")?;
                separator = " ";
            }
            if separator == " " { text.write_str("]") } else { Ok(()) }
        })
    }
}

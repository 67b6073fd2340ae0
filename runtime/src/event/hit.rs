//! One visit to a site, with its arguments evaluated.

use super::{
    text::{CText, Text},
    value::{OwnedValue, Value},
};
use crate::{
    Color,
    site::{Site, Trait},
};
use smallvec::SmallVec;
use std::fmt::Write;

/// The most values in one event.
pub(crate) const VALUE_LIMIT: usize = 32;

#[derive(Clone, Copy)]
pub struct Hit<'a> {
    pub(crate) site: &'static Site,
    /// The label, where it is not the site's.
    pub(crate) own_label: Option<&'a Text>,
    pub(crate) color: Color,
    /// In the order of the site's value names.
    pub(crate) values: &'a [Option<Value<'a>>],
}

impl<'a> Hit<'a> {
    #[inline(always)]
    pub(crate) fn new(site: &'static Site, values: &'a [Option<Value<'a>>]) -> Self {
        Self { site, own_label: None, color: site.color(), values }
    }

    /// Whether it adds nothing to its site.
    #[inline(always)]
    pub(crate) fn is_bare(&self) -> bool {
        self.own_label.is_none() && self.values.is_empty() && self.color == self.site.color()
    }

    #[inline]
    pub(crate) fn label(&self) -> CText<'a> {
        self.own_label.map_or(self.site.c_label, Text::as_c)
    }

    #[inline]
    pub(crate) fn payload(&self) -> Option<Value<'a>> {
        *self.values.first().filter(|_| self.site.is(Trait::Payload))?
    }

    /// The values that are present, the payload included.
    pub(crate) fn named_values(&self) -> impl Iterator<Item = (&'static str, Value<'a>)> + use<'a> {
        let names = self.site.spec.value_names.iter();
        names.zip(self.values).filter_map(|(name, value)| Some((*name, (*value)?)))
    }

    pub(crate) fn fields(&self) -> impl Iterator<Item = (&'static str, Value<'a>)> + use<'a> {
        self.named_values().skip(usize::from(self.payload().is_some()))
    }

    /// `label [a=1 b=2]`, for outputs that take only a name.
    pub(crate) fn describe(&self) -> Text {
        describe(self.label().as_str(), self.named_values())
    }
}

pub(crate) fn describe<'a>(
    label: &str,
    values: impl Iterator<Item = (&'static str, Value<'a>)>,
) -> Text {
    Text::build(|text| {
        text.write_str(label)?;
        let mut separator = " [";
        for (name, value) in values {
            [separator, name, "="].iter().try_for_each(|part| text.write_str(part))?;
            write!(text, "{value}")?;
            separator = " ";
        }
        if separator == " " { text.write_str("]") } else { Ok(()) }
    })
}

/// A hit that is kept to be recorded later, or again.
#[derive(Clone)]
pub(crate) struct OwnedHit {
    pub(crate) site: &'static Site,
    own_label: Option<Box<Text>>,
    color: Color,
    values: SmallVec<[Option<OwnedValue>; 3]>,
}

impl OwnedHit {
    pub(crate) fn new(hit: &Hit) -> Self {
        Self {
            site: hit.site,
            own_label: hit.own_label.cloned().map(Box::new),
            color: hit.color,
            values: hit.values.iter().map(|value| value.map(OwnedValue::new)).collect(),
        }
    }

    pub(crate) fn with<R>(&self, record: impl FnOnce(&Hit) -> R) -> R {
        let values: SmallVec<[_; 8]> =
            self.values.iter().map(|value| value.as_ref().map(OwnedValue::get)).collect();
        let own_label = self.own_label.as_deref();
        record(&Hit { site: self.site, own_label, color: self.color, values: &values })
    }
}

//! Hits that are kept, to be recorded later or again.

use crate::{color::Color, hit::Hit, limits::VALUE_LIMIT, site::Site, text::Text, value::Value};
use smallvec::SmallVec;
use std::num::NonZeroU32;

/// A value that has outlived its hit.
#[derive(Clone, Debug)]
pub struct OwnedValue(Stored);

#[derive(Clone, Debug)]
enum Stored {
    Plain(Value<'static>),
    Str(Box<str>),
}

impl OwnedValue {
    /// Text is copied, within the limit.
    #[inline]
    pub fn new(value: Value) -> Self {
        Self(Stored::Plain(match value {
            Value::I32(n) => Value::I32(n),
            Value::U32(n) => Value::U32(n),
            Value::I64(n) => Value::I64(n),
            Value::U64(n) => Value::U64(n),
            Value::F32(n) => Value::F32(n),
            Value::F64(n) => Value::F64(n),
            Value::I128(n) => Value::I128(n),
            Value::U128(n) => Value::U128(n),
            Value::Bool(flag) => Value::Bool(flag),
            Value::Char(c) => Value::Char(c),
            Value::Pointer(address) => Value::Pointer(address),
            _ => return Self(Stored::Str(Text::of_value(&value).as_str().into())),
        }))
    }

    /// The value again.
    #[inline]
    pub fn get(&self) -> Value<'_> {
        match &self.0 {
            Stored::Plain(value) => *value,
            Stored::Str(text) => Value::Str(text),
        }
    }
}

/// What a hit adds to its site, kept.
#[derive(Clone, Debug, Default)]
pub struct OwnedHit {
    /// In place of the site's.
    pub label: Option<Box<Text>>,
    /// In place of the site's.
    pub color: Option<Color>,
    /// For [`Hit::future`].
    pub future: Option<NonZeroU32>,
    values: SmallVec<[Option<OwnedValue>; 4]>,
}

impl OwnedHit {
    /// A copy.
    #[inline]
    pub fn new(hit: &Hit) -> Self {
        Self {
            label: hit.own_label().cloned().map(Box::new),
            color: Some(hit.color()),
            future: hit.future,
            values: hit.values().iter().map(|value| value.map(OwnedValue::new)).collect(),
        }
    }

    /// Sets the value that has this place among the site's names, if that is within the limit.
    #[inline]
    pub fn set(&mut self, index: usize, value: Value) {
        if index < VALUE_LIMIT {
            self.values.resize(self.values.len().max(index + 1), None);
            self.values[index] = Some(OwnedValue::new(value));
        }
    }

    /// The value that has this place among the site's names.
    pub fn value(&self, index: usize) -> Option<Value<'_>> {
        self.values.get(index)?.as_ref().map(OwnedValue::get)
    }

    /// Lends it as a hit of `site`.
    pub fn with<R>(&self, site: &'static Site, record: impl FnOnce(&Hit) -> R) -> R {
        let values: SmallVec<[_; 8]> =
            self.values.iter().map(|value| value.as_ref().map(OwnedValue::get)).collect();
        let hit = Hit {
            future: self.future,
            ..Hit::new(site, &values).with_label(self.label.as_deref())
        };
        record(&hit.with_color(self.color.unwrap_or(site.color())))
    }
}

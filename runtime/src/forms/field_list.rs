//! The fields of an event that is described at run time. They are kept in its type, so that an
//! idle one is never built.

use crate::expansion::field::Field;
use gpu_range_core::{VALUE_LIMIT, Value, notice_once};
use smallvec::SmallVec;

/// The names of the fields, and their values after the payload.
pub struct Collected<'a> {
    pub(super) names: SmallVec<[&'a str; 7]>,
    pub(super) values: SmallVec<[Option<Value<'a>>; 8]>,
}

impl<'a> Collected<'a> {
    #[inline(always)]
    pub(super) fn new(payload: Option<Value<'a>>, fields: &'a impl FieldList) -> Self {
        let mut all =
            Self { names: SmallVec::new(), values: SmallVec::from_buf_and_len([payload; 8], 1) };
        fields.collect(&mut all);
        all
    }

    fn add(&mut self, name: &'a str, value: Option<Value<'a>>) {
        if self.values.len() == VALUE_LIMIT {
            return notice_once!(
                "the field {name:?} is left out: `Attributes` hold {} at most",
                VALUE_LIMIT - 1
            );
        }
        self.names.push(name);
        self.values.push(value);
    }
}

/// The fields that have been added to [`Attributes`](crate::Attributes).
pub trait FieldList {
    #[doc(hidden)]
    const IS_EMPTY: bool = false;
    #[doc(hidden)]
    fn collect<'a>(&'a self, all: &mut Collected<'a>);
}

impl FieldList for () {
    const IS_EMPTY: bool = true;

    #[inline(always)]
    fn collect<'a>(&'a self, _: &mut Collected<'a>) {}
}

impl<L: FieldList, N: AsRef<str>, V: Field> FieldList for (L, N, V) {
    #[inline(always)]
    fn collect<'a>(&'a self, all: &mut Collected<'a>) {
        self.0.collect(all);
        all.add(self.1.as_ref(), self.2.value_if_any());
    }
}

impl<L: FieldList, N: AsRef<str>, V: Field> FieldList for (L, &[(N, V)]) {
    #[inline(always)]
    fn collect<'a>(&'a self, all: &mut Collected<'a>) {
        self.0.collect(all);
        self.1.iter().for_each(|(name, value)| all.add(name.as_ref(), value.value_if_any()));
    }
}

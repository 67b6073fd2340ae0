//! An event's values as the tool takes them.
//!
//! Each value takes one word, which is padding if it is absent or text. Nsight Systems reads a
//! string only as the last entry of a payload, so the first string follows the words, and each
//! further one is a payload of its own.

use crate::{
    abi::Handle,
    names::Registration,
    schema::{self, Role},
};
use gpu_range_core::{AsWord, Table, Value, ValueType, hash::mix, sys::Once};

#[inline]
fn type_of(value: &Option<Value>) -> Option<ValueType> {
    value.as_ref().map(|value| value.word().0)
}

/// What is registered for one role and list of value types.
pub(crate) struct Layout {
    role: Role,
    types: Vec<Option<ValueType>>,
    /// For the numbers and the first string. `None` if the tool refused.
    pub(crate) schema: Option<&'static Registration>,
    /// The index of that schema.
    pub(crate) lane: Option<usize>,
    pub(crate) further_strings: Vec<u64>,
}

impl Layout {
    /// Writes each value's word. `None` if they have other types.
    #[inline(always)]
    pub(crate) fn write(&self, values: &[Option<Value>], words: &mut [u64]) -> Option<()> {
        (self.types.len() == values.len()).then_some(())?;
        for ((own, value), word) in self.types.iter().zip(values).zip(words) {
            let (r#type, bits) = value.as_ref().map(Value::word).unzip();
            *word = (*own == r#type).then_some(bits.unwrap_or(0))?;
        }
        Some(())
    }

    /// The size of an event, less its text.
    pub(crate) fn words(&self) -> usize {
        self.role.header_words() + self.types.len()
    }

    pub(crate) fn has_text(&self) -> bool {
        self.types.contains(&Some(ValueType::Text))
    }
}

/// A site's layouts. Most have one for each role; a generic function or an `Option` makes more.
pub(crate) struct Layouts {
    domain: Handle,
    names: &'static [&'static str],
    first: [Once<Layout>; 3],
    all: Table<Layout>,
}

impl Layouts {
    pub(crate) fn new(domain: Handle, names: &'static [&'static str]) -> Self {
        Self { domain, names, first: Default::default(), all: Table::new() }
    }

    /// The one that the site had first.
    #[inline]
    pub(crate) fn first(&self, role: Role) -> Option<&'static Layout> {
        self.first[role as usize].get()
    }

    pub(crate) fn get(&self, role: Role, values: &[Option<Value>]) -> &'static Layout {
        let types = || values.iter().map(type_of);
        let fits = |known: &Layout| known.role == role && types().eq(known.types.iter().copied());
        let hash = types().map(|r#type| r#type.map_or(0, |r#type| r#type as u64)).fold(1, mix);
        let layout = self.all.find_or_add(hash, fits, || self.register(role, values));
        if self.first[role as usize].get().is_none() {
            self.first[role as usize].set_static(layout);
        }
        layout
    }

    #[cold]
    fn register(&self, role: Role, values: &[Option<Value>]) -> Layout {
        let types: Vec<_> = values.iter().map(type_of).collect();
        let (mut columns, mut strings) = (Vec::new(), Vec::new());
        for (name, r#type) in self.names.iter().zip(&types) {
            let (column, is_text) =
                (r#type.map(|r#type| (*name, r#type)), *r#type == Some(ValueType::Text));
            columns.push(column.filter(|_| !is_text));
            if is_text {
                strings.push(column);
            }
        }
        columns.extend(strings.first());
        // The tool drops a batch whose events vary in size.
        let is_possible = role == Role::Live || strings.is_empty();
        let mut schema = is_possible.then(|| schema::of(self.domain, role, &columns)).flatten();
        let mut further_strings = Vec::new();
        for string in strings.iter().skip(1) {
            let further = schema.and_then(|_| schema::of(self.domain, role, &[*string]));
            further_strings.extend(further.map(|further| further.id));
            schema = further.and(schema);
        }
        Layout { role, types, schema, lane: schema.map(|schema| schema.index), further_strings }
    }
}

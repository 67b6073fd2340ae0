//! An event's values as the tool takes them.
//!
//! Each number takes one word. Nsight Systems reads a string only as the last entry of a payload,
//! so the first string follows the numbers, and each further one is a payload of its own.

use crate::{
    abi::Handle,
    names::Registration,
    schema::{self, Role},
};
use gpu_range_core::{AsWord, Table, VALUE_LIMIT, Value, ValueType, hash::mix};

/// The type of each value, four bits each. Zero is one that is absent.
type Signature = u128;

/// The values of an event that are numbers, and the types of all.
pub(crate) struct Numbers {
    signature: Signature,
    count: usize,
    words: [u64; VALUE_LIMIT],
}

impl Numbers {
    pub(crate) const NONE: Self = Self { signature: 0, count: 0, words: [0; VALUE_LIMIT] };

    /// It is large, so it is filled in place.
    #[inline]
    pub(crate) fn set(&mut self, values: &[Option<Value>]) {
        (self.signature, self.count) = (0, 0);
        for (index, value) in values.iter().enumerate() {
            if let Some(value) = value {
                self.add(index, value);
            }
        }
    }

    /// `index` is the value's place among the site's names, after that of any added before.
    #[inline]
    pub(crate) fn add(&mut self, index: usize, value: &Value) {
        let (r#type, bits) = value.word();
        self.signature |= (r#type as Signature) << (index % VALUE_LIMIT * 4);
        self.words[self.count % VALUE_LIMIT] = bits;
        self.count += usize::from(r#type != ValueType::Text);
    }

    #[inline]
    pub(crate) fn words(&self) -> &[u64] {
        &self.words[..self.count.min(VALUE_LIMIT)]
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.signature == 0
    }
}

/// What is registered for one role and set of value types.
pub(crate) struct Layout {
    role: Role,
    signature: Signature,
    pub(crate) has_text: bool,
    /// For the numbers and the first string. `None` if the tool refused.
    pub(crate) schema: Option<&'static Registration>,
    pub(crate) further_strings: Vec<u64>,
}

/// A site's layouts. Most have one; a generic function or an `Option` makes more.
pub(crate) struct Layouts {
    domain: Handle,
    names: &'static [&'static str],
    known: Table<Layout>,
}

impl Layouts {
    pub(crate) fn new(domain: Handle, names: &'static [&'static str]) -> Self {
        Self { domain, names, known: Table::new() }
    }

    #[inline]
    pub(crate) fn get(&self, role: Role, &Numbers { signature, .. }: &Numbers) -> &'static Layout {
        self.known.find_or_add(
            mix((signature >> 64) as u64, signature as u64),
            |known| (known.role, known.signature) == (role, signature),
            || self.register(role, signature),
        )
    }

    #[cold]
    fn register(&self, role: Role, signature: Signature) -> Layout {
        let (mut first, mut strings) = (Vec::new(), Vec::new());
        for (index, name) in self.names.iter().enumerate() {
            match ValueType::from_number((signature >> (index * 4)) as u64 & 0xf) {
                Some(ValueType::Text) => strings.push((*name, ValueType::Text)),
                Some(number) => first.push((*name, number)),
                None => {}
            }
        }
        first.extend(strings.first());
        // The tool drops a batch whose events vary in size.
        let is_possible = role == Role::Live || strings.is_empty();
        let mut schema = is_possible.then(|| schema::of(self.domain, role, &first)).flatten();
        let mut further_strings = Vec::new();
        for string in strings.iter().skip(1) {
            let further = schema.and_then(|_| schema::of(self.domain, role, &[*string]));
            further_strings.extend(further.map(|further| further.id));
            schema = further.and(schema);
        }
        Layout { role, signature, has_text: !strings.is_empty(), schema, further_strings }
    }
}

//! What the wrappers of an annotated `extern` block use.

use crate::{Guard, Value};
use std::ops::Deref;

/// A type in a wrapper's signature. The declaration draws its lints, so the wrapper must not.
pub type Unlinted<T> = T;

/// Ends a wrapper's range with its result.
#[inline(always)]
pub fn returned(guard: Guard, result: Option<Value>) {
    if guard.is_recorded() {
        super::guard::pop_with(guard, result.as_ref());
    }
}

/// The traced functions of an `extern` block, from its `operations = NAME` option. It is a slice.
///
/// ```
/// #[gpu_range::gpu_range(operations = LIBC)]
/// unsafe extern "C" {
///     safe fn abs(number: i32) -> i32;
/// }
///
/// assert_eq!(abs(-2), 2);
/// let operation = LIBC.by_name("abs").unwrap();
/// assert_eq!(operation.arguments, ["number"]);
/// assert_eq!(LIBC.by_id(operation.id), Some(operation));
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Operations(&'static [Operation]);

/// One function in [`Operations`].
///
/// ```
/// # #[gpu_range::gpu_range(operations = LIBC)]
/// # unsafe extern "C" { safe fn abs(number: i32) -> i32; }
/// for operation in LIBC.iter() {
///     println!("{}: {}({})", operation.id, operation.name, operation.arguments.join(", "));
/// }
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Operation {
    /// Its place among the block's traced functions, from 0. A `#[cfg]` does not renumber them.
    pub id: u32,
    /// Its name in Rust.
    pub name: &'static str,
    /// The names of its arguments.
    pub arguments: &'static [&'static str],
}

/// An entry of the table.
pub const fn operation(
    id: u32,
    name: &'static str,
    arguments: &'static [&'static str],
) -> Operation {
    Operation { id, name, arguments }
}

/// The table, from entries sorted by id.
pub const fn operations(list: &'static [Operation]) -> Operations {
    Operations(list)
}

impl Operations {
    /// The operation with this id.
    pub fn by_id(&self, id: u32) -> Option<&'static Operation> {
        self.0.get(self.0.binary_search_by_key(&id, |operation| operation.id).ok()?)
    }

    /// The operation with this name.
    pub fn by_name(&self, name: &str) -> Option<&'static Operation> {
        self.0.iter().find(|operation| operation.name == name)
    }
}

impl Deref for Operations {
    type Target = [Operation];

    fn deref(&self) -> &[Operation] {
        self.0
    }
}

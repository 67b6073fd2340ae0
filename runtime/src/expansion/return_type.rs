//! A function's return type, for generated code that cannot name it.

use core::marker::PhantomData;

pub struct ReturnType<T>(PhantomData<fn() -> T>);

impl<T> ReturnType<T> {
    pub const NEW: Self = Self(PhantomData);

    #[inline(always)]
    pub fn none(&self) -> Option<T> {
        None
    }

    /// Named only in a branch that never runs.
    pub fn value(&self) -> T {
        unreachable!()
    }

    /// Makes the two types one.
    #[inline(always)]
    pub fn is(self, _: Self) {}

    /// Shows `inspect` the result, with no code after a call that may be known not to return.
    #[inline(always)]
    pub fn inspect(self, call: impl FnOnce() -> T, inspect: impl FnOnce(&T)) -> T {
        let result = call();
        inspect(&result);
        result
    }
}

#[inline(always)]
pub fn call_once<R>(function: impl FnOnce() -> R) -> R {
    function()
}

//! Options and items to code.

mod annotations;
mod async_fn;
pub mod attribute;
mod body;
pub mod call;
mod exits;
mod extern_block;
mod function;
mod returned_future;
mod site;

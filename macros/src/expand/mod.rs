//! Options and items to code.

mod block;
mod call;
mod extern_block;
mod function;
mod future;
mod site;

pub use block::attribute;
pub use call::call;

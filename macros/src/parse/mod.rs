//! Tokens to options and item headers. A function's body stays tokens.

pub mod attributes;
pub mod constants;
pub mod extent;
pub mod fields;
pub mod fragments;
pub mod item;
pub mod label;
pub mod options;
pub mod signature;
mod spelling;
pub mod tokens;

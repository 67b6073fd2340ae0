//! Tokens to options and item headers. Function bodies are never parsed.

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

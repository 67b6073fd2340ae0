//! Mistakes that parsing alone does not show.

pub mod awaits;
pub mod options;

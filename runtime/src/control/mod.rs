//! What is recorded, and by whom.

pub(crate) mod capture;
pub(crate) mod filter;
pub(crate) mod gate;
pub(crate) mod hints;
pub(crate) mod startup;
pub(crate) mod status;

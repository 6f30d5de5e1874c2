//! The functions that the model calls if a script defines them, and how one is called.

pub mod call;
pub mod catalogue;
pub mod usage;

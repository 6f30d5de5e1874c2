//! An experiment's results, for people and for programs.

pub mod comparison;
pub mod csv;
pub mod format;
pub mod json;
pub mod table;

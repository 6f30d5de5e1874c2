//! An experiment's results, for people and for programs.

mod bars;
pub mod csv;
mod curves;
pub mod events;
pub mod explain;
pub mod findings;
pub mod format;
pub mod hlog;
#[cfg(feature = "cli")]
pub mod html;
pub mod json;
mod loan;
pub mod profile;
#[cfg(feature = "cli")]
pub mod rows;
pub mod table;
pub mod text;
pub mod trace;
mod words;

//! Rhai: the table of what scripts can call, and loading, checking, lowering and calling them.

pub mod api;
mod attachment;
pub mod code;
mod declare;
mod failure;
pub mod hook;
pub mod host;
pub mod load;
mod params;
pub mod runtime;
pub mod state;
pub mod stdlib;
mod strict;
mod syntax;
pub mod table;
pub mod value;

pub use attachment::{Attachment, Origin, Param, ParamValue, Role};
pub use load::Options;

#[cfg(test)]
mod tests;

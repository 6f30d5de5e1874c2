//! Rhai: the table of what scripts can call, and loading, checking, lowering and calling them.
//!
//! Each part uses only those before it in ARCHITECTURE.md's map of this folder.

mod api;
mod code;
mod compile;
mod hooks;
mod host;
mod interpreter;
mod limits;
mod load;
mod lower;
mod names;
mod run;
mod source;
mod table;
mod values;

pub use hooks::usage::Usage;
pub use host::externals::{ExternalError, Externals};
pub use host::requirements::Shortfall;
pub use host::run_scope::RunScope;
pub use limits::STACK_BYTES;
pub use load::Options;
pub use names::NameCheck;
pub use run::scripts::{HookReport, Scripts, check_file};
pub use source::attachment::{Attachment, Origin, Param, ParamValue, Role};
pub use source::in_memory::ScriptTexts;
pub use source::stdlib;

#[cfg(test)]
mod tests;

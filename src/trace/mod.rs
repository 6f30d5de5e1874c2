//! Readers of formats that other people publish.

mod availability;
mod cpu_table;
mod file;
mod replay;
mod swf;
mod table;
mod workflow;

pub use availability::read_availability;
pub use cpu_table::read_cpu_table;
pub use replay::{Replay, oddity};
pub use swf::read_swf;
pub use workflow::{Workflow, read_workflow};

//! What the functions of the table work on.

use super::code::Fault;
use super::state::State;
use super::value::{Symbols, WorkunitRef};

#[derive(Default)]
pub struct Host {
    pub symbols: Symbols,
    pub state: State,
    /// Whether the running code may know what a real scheduler could not.
    pub sees_truth: bool,
}

impl Host {
    pub fn workunit_slot(&self, workunit: WorkunitRef) -> Result<usize, Fault> {
        Ok(workunit.0 as u32 as usize)
    }
}

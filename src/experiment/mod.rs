//! Running a scenario: its replications, variants and sweep, and the statistics over them.
//!
//! Runs go to threads in order and are folded in order, so no result depends on the threads.

mod best;
mod command;
mod compare;
mod condition;
mod gather;
mod grid;
mod inputs;
mod left_out;
mod level;
mod measure;
mod metrics;
mod monitor;
mod options;
mod plan;
mod prepare;
mod profile;
mod results;
mod run;
mod statistics;
mod store;
mod threads;
mod warnings;

use std::path::PathBuf;
use std::sync::Arc;

pub use command::{operand, shell_line};
pub use left_out::left_out;
pub use level::{Level, headline_times};
pub use metrics::{Metric, Metrics, Unit};
pub use monitor::{Monitor, RunInfo};
pub use options::Options;
pub use profile::Profile;
pub use results::{
    Best, Cell, Comparison, Confirmation, Detail, Difference, Expectation, Failure, Input, Results, Run,
    Setting, Verdict,
};
pub use store::{Kept, Shard, Store};

use crate::diagnostic::Problems;
use crate::scenario::Scenario;
use crate::script::HookReport;

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// A scenario of which every cell has been checked.
pub struct Experiment {
    path: PathBuf,
    options: Options,
    threads: threads::Threads,
    grid: grid::Grid,
    cells: Vec<CheckedCell>,
    inputs: inputs::Inputs,
    hooks: Vec<HookReport>,
    notes: indexmap::IndexSet<String>,
    expect: Vec<condition::Condition>,
    goal: Option<best::Goal>,
    profile: Profile,
}

/// The little that is kept of a cell between its check and its runs.
struct CheckedCell {
    meter: Arc<measure::Meter>,
    seed: u64,
    oracle: bool,
    has_batch_jobs: bool,
}

impl Experiment {
    /// The traces that the cells read.
    pub fn data_paths(&self) -> Vec<PathBuf> {
        self.grid.files.paths()
    }

    pub fn cells(&self) -> usize {
        self.cells.len()
    }

    pub fn runs(&self) -> usize {
        self.cells() * self.grid.design.replications
    }

    pub fn threads(&self) -> usize {
        self.threads.count()
    }

    /// `cell` is an index into [`Results::cells`].
    pub fn scenario(&self, cell: usize) -> Result<Scenario, Problems> {
        self.grid.scenario(cell)
    }

    /// The scenario file as it was read.
    pub fn text(&self) -> &str {
        self.grid.document.source().text()
    }

    /// What the hooks of the runs so far have cost, if [`Options::profile`] asks for that.
    pub fn profile(&self) -> &Profile {
        &self.profile
    }

    /// The hooks of every cell's scripts, each once.
    pub fn hooks(&self) -> &[HookReport] {
        &self.hooks
    }
}

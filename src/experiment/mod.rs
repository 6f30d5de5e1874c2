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
use std::sync::atomic::{AtomicBool, Ordering};

pub use command::{operand, shell_line};
pub use left_out::left_out;
pub use level::{Level, headline_times};
pub use metrics::{Metric, Metrics, Unit};
pub use profile::Profile;
pub use results::{
    Best, Cell, Comparison, Confirmation, Detail, Difference, Expectation, Failure, Input, Results, Run,
    Setting, Verdict,
};
pub use store::{Kept, Shard, Store};

use crate::diagnostic::Problems;
use crate::model::Observer;
use crate::scenario::Scenario;
use crate::script::HookReport;

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// The command line's choices. Start from the default, since later versions may add fields.
#[derive(Clone, Debug)]
pub struct Options {
    /// Each as `PATH=VALUE`.
    pub overrides: Vec<String>,
    /// Replaces the scenario's seed.
    pub seed: Option<u64>,
    /// Replaces the scenario's number of runs of each cell.
    pub replications: Option<usize>,
    /// Runs only the cell with this number, and leaves out `best`.
    pub cell: Option<usize>,
    /// One for each core by default.
    pub threads: Option<usize>,
    /// Runs every hook in Rhai's interpreter: the same results, more slowly.
    pub interpret: bool,
    /// Fills [`Experiment::profile`].
    pub profile: bool,
    /// About how many cells keep their histograms and series, which can take megabytes: the first points of the
    /// sweep, in every variant.
    pub detailed_cells: usize,
    /// Raising it, from any thread, abandons the runs that have not finished.
    pub stop: Arc<AtomicBool>,
}

impl Options {
    fn is_stopped(&self) -> bool {
        self.stop.load(Ordering::Acquire)
    }
}

impl Default for Options {
    fn default() -> Options {
        Options {
            overrides: Vec::new(),
            seed: None,
            replications: None,
            cell: None,
            threads: None,
            interpret: false,
            profile: false,
            detailed_cells: 64,
            stop: Arc::default(),
        }
    }
}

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

/// Watches an experiment's runs, each on the thread that does it. `()` watches nothing.
pub trait Monitor: Sync {
    type Observer: Observer;

    fn start(&self, run: &RunInfo) -> Self::Observer;

    /// Follows every `start`, even if the run failed.
    fn finish(&self, _run: &RunInfo, _observer: Self::Observer) {}
}

impl Monitor for () {
    type Observer = ();

    fn start(&self, _run: &RunInfo) {}
}

#[derive(Clone, Copy, Debug)]
pub struct RunInfo<'a> {
    /// An index into [`Results::cells`].
    pub cell: usize,
    pub replication: usize,
    pub seed: u64,
    /// Whether the cell keeps its [`Detail`].
    pub detailed: bool,
    pub scenario: &'a Scenario,
}

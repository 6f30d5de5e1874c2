//! Running a scenario: its replications, variants and sweep, and the statistics over them.
//!
//! Runs go to threads in order and are folded in order, so no result depends on the threads.

mod command;
mod expectations;
mod gather;
mod grid;
mod hook_costs;
mod inputs;
mod metrics;
mod monitor;
mod observed;
mod options;
mod plan;
mod prepare;
mod progress;
mod ranking;
mod results;
mod rows;
mod run;
mod search;
mod spare_scripts;
mod spread;
mod statistics;
mod stepping;
#[cfg(feature = "cli")]
mod store;
mod study;
mod threads;
mod warnings;

use std::path::PathBuf;
use std::sync::Arc;

pub use command::{operand, shell_line};
pub use hook_costs::HookCosts;
pub use metrics::{Level, Metric, Metrics, Percentile, Unit, headline_times, is_more_better};
pub use monitor::{Monitor, RunInfo};
pub use observed::{Observation, ObservedTimes};
pub use options::{AroundRuns, Options};
pub use progress::{Progress, ProgressCallback, ProgressMonitor};
pub use ranking::{
    accepts_more_wrong, billed_for_less, held_back, is_paced_by_arrivals, larger_units, left_out,
    left_out_by_size, offered_less, settling_range, wrong_share,
};
pub use results::{
    Best, Caveat, Cell, Comparison, ConditionChance, Confirmation, Detail, Difference, Doubt, Expectation,
    FailedRun, Input, PrecisionReached, Results, Run, SecondGoal, Setting, Verdict,
};
pub use rows::{Column, Rows, Subject};
pub use run::run;
pub use search::{Avoided, CurvePoint, Fit, NEARLY, Parameter, Search, Trial};
pub use spread::{BatchForecast, LEAST_RUNS_FOR_A_BOUND, Spread};
pub use stepping::{Counts, SteppedRun};
#[cfg(feature = "cli")]
pub use store::{Shard, Store};
pub use study::Study;
pub use threads::in_background;
pub use warnings::has_no_steady_state;

use crate::diagnostic::{Problem, Problems};
use crate::scenario::Scenario;
use crate::script::HookReport;

const VERSION: &str = env!("CARGO_PKG_VERSION");
/// The format of JSON results, snapshots and stored runs. It rises when a metric or a key is removed or changes its
/// meaning, and every earlier format must still be read.
pub const FORMAT: u32 = 2;
/// The note that results of the first format carry.
pub const CHANGED_SINCE_FORMAT_1: &str = "simdsl 0.1.0 defined `waste`, `cpu`, `throughput`, `slowdown` and the \
    times of batches differently; the changelog says how";

/// A scenario of which every cell has been checked.
pub struct Experiment {
    options: Options,
    threads: threads::Threads,
    grid: grid::Grid,
    cells: Vec<CheckedCell>,
    inputs: inputs::Inputs,
    hooks: Vec<HookReport>,
    notes: indexmap::IndexSet<String>,
    expect: Vec<expectations::Expression>,
    goal: Option<ranking::Goal>,
    search: Option<search::SearchPlan>,
    observed: observed::Observations,
    profile: HookCosts,
}

/// What is kept of a cell after it has been checked. Each run reads the cell's scenario anew.
struct CheckedCell {
    meter: Arc<metrics::Meter>,
    seed: u64,
    oracle: bool,
    start: Option<crate::kernel::Time>,
    has_batch_jobs: bool,
    variant_settings: Vec<Setting>,
}

impl Experiment {
    /// The traces that the cells read.
    pub fn data_paths(&self) -> Vec<PathBuf> {
        self.grid.files.paths()
    }

    /// The scenario, its scripts and its traces. The name of a library script is that of no file.
    pub fn input_paths(&self) -> Vec<PathBuf> {
        self.inputs.paths().map(PathBuf::from).collect()
    }

    /// How many cells its results will have. A search may find fewer.
    pub fn cells(&self) -> usize {
        self.search.as_ref().map_or(self.cells.len(), |search| search.cells)
    }

    /// A precision may add more.
    pub fn runs(&self) -> usize {
        self.search.as_ref().map_or(self.cells.len() * self.grid.design.replications, |search| search.runs)
    }

    pub fn is_search(&self) -> bool {
        self.search.is_some()
    }

    /// Refuses a search, and a choice of cells. `verb` is what only a single run can be.
    pub fn require_one_cell(&self, verb: &str) -> Result<(), Problem> {
        let refusal = |cause: &str| Problem::new(format!("only one run can be {verb}, but {cause}"));
        match self.cells() {
            _ if self.is_search() => Err(refusal("the scenario has a `search`")
                .hint("set the searched paths, or choose a cell with the option `cell`")),
            cells @ 2.. => Err(refusal(&format!("there are {cells} cells"))
                .hint(format!("choose one with the option `cell`, from 0 to {}", cells - 1))),
            _ => Ok(()),
        }
    }

    /// The most rounds of runs that it can need, each of which must wait for the one before.
    pub fn rounds(&self) -> usize {
        match (&self.search, &self.grid.design.precision) {
            (Some(search), _) => search.rounds(),
            (None, Some(_)) => gather::PRECISION_ROUNDS,
            (None, None) => 1,
        }
    }

    pub fn threads(&self) -> usize {
        self.threads.count()
    }

    /// `cell` is an index into [`Results::cells`].
    pub fn scenario(&self, cell: usize) -> Result<Scenario, Problems> {
        self.grid.scenario(cell, &[])
    }

    /// The scenario file as it was read.
    pub fn text(&self) -> &str {
        self.grid.document.source().text()
    }

    /// What the hooks of the runs so far have cost, if [`Options::profile`] asks for that.
    pub fn profile(&self) -> &HookCosts {
        &self.profile
    }

    /// The hooks of every cell's scripts, each once.
    pub fn hooks(&self) -> &[HookReport] {
        &self.hooks
    }
}

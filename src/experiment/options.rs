use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// The command line's choices. Start from the default, since later versions may add fields.
#[derive(Clone, Debug)]
pub struct Options {
    /// Changes to the scenario, each written `PATH=VALUE` as for `--set`.
    pub overrides: Vec<String>,
    /// Replaces the scenario's seed.
    pub seed: Option<u64>,
    /// Replaces the scenario's number of runs of each cell.
    pub replications: Option<usize>,
    /// Runs only the cell with this number, and leaves out `best`.
    pub cell: Option<usize>,
    /// How many runs go at once: one for each core by default.
    pub threads: Option<usize>,
    /// Runs every hook in Rhai's interpreter: the same results, more slowly.
    pub interpret: bool,
    /// Times each hook, for the program's `--profile`.
    #[doc(hidden)]
    pub profile: bool,
    /// About how many cells keep their histograms and series, which can take megabytes: the first points of the
    /// sweep, in every variant.
    #[doc(hidden)]
    pub detailed_cells: usize,
    /// Raising it, from any thread, abandons the runs that have not finished.
    pub stop: Arc<AtomicBool>,
}

impl Options {
    pub(super) fn is_stopped(&self) -> bool {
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

//! How an experiment is to be run.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::progress::{Progress, ProgressCallback};
use crate::model::Kept;
use crate::script::{ExternalError, Externals};

/// The choices that the command line offers. Start from the default, since later versions may add fields.
///
/// ```
/// let options = simdsl::Options::default().set("workloads.search.count", 100).seed(7).replications(3);
/// let results = simdsl::run("scripts/quickstart/scenario.ron", options)?;
///
/// assert_eq!(results.cells[0].runs.len(), 3);
/// # Ok::<(), simdsl::Problems>(())
/// ```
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
    /// Keeps a row for each task, for [`Results::tasks`](super::Results::tasks).
    pub keep_tasks: bool,
    /// Keeps a row for each workunit, for [`Results::workunits`](super::Results::workunits).
    pub keep_workunits: bool,
    /// Setting it, from any thread, cancels the runs that have not finished. Clones of the options share it.
    pub stop: Arc<AtomicBool>,

    // The hidden fields are public only because `Options { seed, ..Options::default() }` requires that.
    /// Times each hook, for the program's `--profile`.
    #[doc(hidden)]
    pub profile: bool,
    /// Roughly how many cells keep their histograms and series, which can take megabytes. They are the first
    /// points of the sweep, in every variant.
    #[doc(hidden)]
    pub detailed_cells: usize,
    #[doc(hidden)]
    pub on_progress: Option<ProgressCallback>,
    #[doc(hidden)]
    pub functions: Externals,
    #[doc(hidden)]
    pub around_runs: Option<AroundRuns>,
}

type Wrapper = dyn Fn(&mut (dyn FnMut() + Send)) + Send + Sync;

/// Is handed each run on the thread that does it, and must call it once. It can set that thread up for the
/// functions, as Python needs.
#[derive(Clone)]
pub struct AroundRuns(pub Arc<Wrapper>);

impl std::fmt::Debug for AroundRuns {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("AroundRuns")
    }
}

impl Options {
    /// Changes a field of the scenario, as `--set PATH=VALUE` does.
    #[must_use]
    pub fn set(mut self, path: &str, value: impl std::fmt::Display) -> Options {
        self.overrides.push(format!("{path}={value}"));
        self
    }

    /// Replaces the scenario's seed.
    #[must_use]
    pub fn seed(self, seed: u64) -> Options {
        Options { seed: Some(seed), ..self }
    }

    /// Replaces the scenario's number of runs of each cell.
    #[must_use]
    pub fn replications(self, count: usize) -> Options {
        Options { replications: Some(count), ..self }
    }

    /// Runs only the cell with this number, and leaves out `best`.
    #[must_use]
    pub fn cell(self, number: usize) -> Options {
        Options { cell: Some(number), ..self }
    }

    /// Does at most this many runs at once.
    #[must_use]
    pub fn threads(self, count: usize) -> Options {
        Options { threads: Some(count), ..self }
    }

    /// Chooses whether every hook runs in Rhai's interpreter.
    #[must_use]
    pub fn interpret(self, interpret: bool) -> Options {
        Options { interpret, ..self }
    }

    /// Chooses whether the results hold a row for each task, which takes about 100 bytes.
    #[must_use]
    pub fn keep_tasks(self, keep_tasks: bool) -> Options {
        Options { keep_tasks, ..self }
    }

    /// The same for each workunit.
    #[must_use]
    pub fn keep_workunits(self, keep_workunits: bool) -> Options {
        Options { keep_workunits, ..self }
    }

    /// Calls `report` after each run, and now and then during a long one. The calls come from the threads that
    /// do the runs, one at a time, and a slow `report` holds those threads up.
    ///
    /// ```
    /// let (sender, receiver) = std::sync::mpsc::channel();
    /// let options = simdsl::Options::default()
    ///     .set("workloads.search.count", 100)
    ///     .replications(4)
    ///     .on_progress(move |progress| sender.send(progress).unwrap());
    /// simdsl::run("scripts/quickstart/scenario.ron", options)?;
    ///
    /// let shares: Vec<f64> = receiver.iter().map(|progress| progress.share).collect();
    /// assert_eq!(shares, [0.25, 0.5, 0.75, 1.0]);
    /// # Ok::<(), simdsl::Problems>(())
    /// ```
    #[must_use]
    pub fn on_progress(self, report: impl Fn(Progress) + Send + Sync + 'static) -> Options {
        Options { on_progress: Some(ProgressCallback::new(report)), ..self }
    }

    /// Cancels the runs that have not finished once `flag` is set. The results then hold those that have, and
    /// count the others in [`Results::not_run`](super::Results::not_run).
    ///
    /// ```
    /// use std::sync::Arc;
    /// use std::sync::atomic::{AtomicBool, Ordering};
    ///
    /// let stop = Arc::new(AtomicBool::new(false));
    /// let options = simdsl::Options::default()
    ///     .set("workloads.search.count", 100)
    ///     .replications(10)
    ///     .threads(1)
    ///     .stop_on(Arc::clone(&stop))
    ///     .on_progress(move |progress| stop.store(progress.runs_ended >= 3, Ordering::Release));
    /// let results = simdsl::run("scripts/quickstart/scenario.ron", options)?;
    ///
    /// assert_eq!((results.cells[0].runs.len(), results.not_run), (3, 7));
    /// # Ok::<(), simdsl::Problems>(())
    /// ```
    #[must_use]
    pub fn stop_on(self, flag: Arc<AtomicBool>) -> Options {
        Options { stop: flag, ..self }
    }

    /// Gives scripts a function, which they call as `external(name, [floats])`. An error fails the run at the
    /// script's line. Runs on several threads may call it at once.
    ///
    /// ```
    /// let scenario = r#"Scenario(
    ///     workers: { "lab": (count: 4) },
    ///     workloads: { "search": (initial: 8, size: "1 TFLOP") },
    ///     scheduler: { "policy.rhai": {} },
    /// )"#;
    /// let policy = r#"fn admit(worker) { external("trust", [worker.id]) > 0.5 }"#;
    /// let study = simdsl::Study::from_text(scenario).script("policy.rhai", policy);
    /// let options = simdsl::Options::default().function("trust", |facts| Ok(1.0 / (1.0 + facts[0])));
    ///
    /// assert_eq!(simdsl::run(study, options)?.cells[0].metrics.get("makespan"), Some(8000.0));
    /// # Ok::<(), simdsl::Problems>(())
    /// ```
    #[must_use]
    pub fn function(
        mut self,
        name: &str,
        function: impl Fn(&[f64]) -> Result<f64, ExternalError> + Send + Sync + 'static,
    ) -> Options {
        self.functions.insert(name, Arc::new(function));
        self
    }

    pub(super) fn rows(&self) -> Kept {
        Kept { tasks: self.keep_tasks, workunits: self.keep_workunits }
    }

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
            keep_tasks: false,
            keep_workunits: false,
            stop: Arc::default(),
            profile: false,
            detailed_cells: 64,
            on_progress: None,
            functions: Externals::default(),
            around_runs: None,
        }
    }
}

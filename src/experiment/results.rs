//! The one result type that every report reads. It holds no wall time.

use std::fmt;
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use serde::{Deserialize, Serialize};

use super::gather::without_numbers;
use super::metrics::{Over, leading};
use super::statistics::{Estimator, RISK};
use super::{Metrics, Observation, ObservedTimes, Search, Unit};
use crate::diagnostic::{Problem, Problems};
use crate::kernel::Time;
use crate::model::{Histogram, Ledger, Symptoms};
use crate::script::Shortfall;

/// A single run is an experiment of one cell with one run.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Results {
    /// The version of the program that did the runs.
    pub version: String,
    /// Which definitions of the metrics that program had: the `format` of the JSON output.
    pub format: u32,
    /// The scenario's `title`.
    pub title: Option<String>,
    /// The scenario's `show`.
    pub show: Vec<String>,
    /// The seed of the first replication, from which the others derive.
    pub seed: u64,
    /// The date of time zero in Unix seconds, if the first cell has one.
    pub start: Option<f64>,
    /// How many runs each cell was to have.
    pub replications: usize,
    /// The command line's `--set` arguments.
    pub overrides: Vec<String>,
    /// The scenario first, then scripts and traces.
    pub inputs: Vec<Input>,
    /// Variant by variant; within one, the sweep's last path changes fastest.
    pub cells: Vec<Cell>,
    /// Each later variant against the first, at each point of the sweep.
    pub comparisons: Vec<Comparison>,
    /// `None` unless the scenario has a `best` or a search. It is also `None` if a run of a sweep is missing.
    pub best: Option<Best>,
    /// What a `search` tried and learnt. The cells then hold the fresh runs that check its answer.
    pub search: Option<Search>,
    /// How near the runs came to the precision that `replications` asked for.
    pub precision: Option<PrecisionReached>,
    #[doc(hidden)]
    pub observed_times: Vec<ObservedTimes>,
    #[doc(hidden)]
    pub failures: Vec<FailedRun>,
    /// Runs that were not done, because the experiment was stopped.
    pub not_run: usize,
    /// Runs that were not attempted, because those before them had all failed in the same way.
    pub skipped: usize,
    /// Worded as diagnostics are, each naming its cell if there are several.
    pub warnings: Vec<String>,
    /// The oddities of the data files and what was done about them, and workers that stood idle.
    pub notes: Vec<String>,
}

impl Results {
    /// The metrics or formulas that `best` ranks by. A fit has none.
    pub(crate) fn goals(&self) -> Vec<&str> {
        let best = self.best.iter().filter(|_| self.fit().is_none());
        best.flat_map(|best| [&best.metric].into_iter().chain(best.second.iter().map(|it| &it.metric)))
            .map(String::as_str)
            .collect()
    }

    /// The metrics that reports lead with, of which there is at least one.
    pub fn leading_metrics(&self) -> Vec<&str> {
        leading(&self.show, self.goals().first().copied(), &self.cells)
    }

    /// The paths of the cells' settings, each once.
    pub(crate) fn swept_paths(&self) -> IndexSet<&str> {
        self.cells.iter().flat_map(|cell| &cell.settings).map(|setting| setting.path.as_str()).collect()
    }

    pub(crate) fn fit(&self) -> Option<&super::Fit> {
        self.search.as_ref()?.fit.as_ref()
    }

    /// Whether every cell met the scenario's `expect`.
    pub fn expectations_hold(&self) -> bool {
        self.cells.iter().flat_map(|cell| &cell.expectations).all(|expectation| expectation.passed)
    }
}

/// The outcome of asking for a precision in place of a number of replications.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct PrecisionReached {
    /// The metric whose interval was to be narrow.
    pub metric: String,
    /// The half-width that was asked for, as a share of the mean.
    pub wanted: f64,
    /// The greatest such share in any cell. `None` if no cell has an interval for the metric.
    pub reached: Option<f64>,
}

/// A file that the results rest on.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Input {
    /// Relative to the scenario's folder, if it lies there.
    pub name: String,
    /// In hexadecimal. A scenario or script is hashed as UTF-8 with line feeds.
    pub sha256: String,
}

/// One variant at one point of the sweep.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Cell {
    /// What `--cell` calls it.
    pub number: usize,
    /// Its name, if the scenario has `variants`.
    pub variant: Option<String>,
    /// In the order of the sweep's paths, or of those that a search tuned.
    pub settings: Vec<Setting>,
    /// Its value at each path that any variant sets. A path that it leaves to its default is absent.
    pub variant_settings: Vec<Setting>,
    /// The names that `workloads.<name>.…` takes.
    pub workloads: Vec<String>,
    /// The names that `workers.<name>.…` takes.
    pub groups: Vec<String>,
    /// Whether the scheduler could see what a real one cannot.
    pub oracle: bool,
    /// Whether it has a batch queue, whose measures the reports then show.
    pub has_batch_jobs: bool,
    /// The runs that finished, in order of replication.
    pub runs: Vec<Run>,
    /// Means over `runs`. A metric that any run lacks has no mean.
    pub metrics: Metrics,
    /// Half-widths of the means' 95% intervals, which need two runs.
    pub ci95: Metrics,
    /// After a fit, the half-widths of the 90% intervals. Both kinds then include the doubt about the settings.
    pub ci90: Option<Metrics>,
    /// The scenario's `observed` figures beside these runs, for a cell of the first variant.
    pub observed: Vec<Observation>,
    /// Kept for some cells only: see [`Options::detailed_cells`](super::Options).
    #[doc(hidden)]
    pub detail: Option<Detail>,
    /// In the order of the scenario's `expect`. One that compares cells is with the first that it reads.
    pub expectations: Vec<Expectation>,
    /// For a cell that a search chose, how surely it meets each condition of `best`.
    pub conditions: Vec<ConditionChance>,
    /// The index of an earlier cell whose runs gave the very same figures.
    pub identical_to: Option<usize>,
}

impl Cell {
    /// For an event that no run saw, the 95% upper bound on its mean count in a run: the "rule of three",
    /// which takes the events to be independent.
    pub fn upper_bound(&self, metric: &str) -> Option<f64> {
        let is_event = self
            .metrics
            .describe(metric)
            .is_some_and(|it| it.unit == Unit::Count && it.over() != Over::Scenario);
        (is_event && self.metrics.get(metric) == Some(0.0)).then(|| -RISK.ln() / self.runs.len() as f64)
    }

    /// Whether the interval of the paired difference from another cell's metric includes zero.
    pub(crate) fn could_match(&self, other: &Cell, metric: &str) -> bool {
        let estimator = Estimator::new(self.runs.len().min(other.runs.len()), RISK);
        let difference = estimator.difference(self, other, |run| run.get(metric));
        difference.is_some_and(|it| it.half_width.is_some() && !it.excludes_zero())
    }

    /// A cell with these workloads and nothing but this run.
    pub(super) fn of_one_run(workloads: &[String], run: &Run) -> Cell {
        Cell {
            workloads: workloads.to_vec(),
            metrics: run.metrics.clone(),
            runs: vec![run.clone()],
            ..Cell::default()
        }
    }

    /// Its value of a swept path, which another variant may have to itself.
    pub fn setting(&self, path: &str) -> Option<&Setting> {
        self.settings.iter().find(|setting| setting.path == path)
    }

    /// Its point on the paths that are swept in every variant.
    pub(crate) fn shared_settings(&self) -> impl Iterator<Item = &Setting> {
        self.settings.iter().filter(|setting| setting.is_shared())
    }

    /// As in `strikes, workloads.dock.deadline=6h`. Empty without variants and a sweep.
    pub fn label(&self) -> String {
        let own = format!("variants.{}.", self.variant.as_deref().unwrap_or_default());
        let settings = self.settings.iter().map(|it| it.to_string().trim_start_matches(&own).to_owned());
        self.variant.iter().cloned().chain(settings).collect::<Vec<_>>().join(", ")
    }

    /// As in `cell 3 (strikes, workloads.dock.deadline=6h)`.
    pub fn title(&self) -> String {
        match self.label().as_str() {
            "" => format!("cell {}", self.number),
            label => format!("cell {} ({label})", self.number),
        }
    }
}

/// The value of one swept path.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Setting {
    /// As in `workloads.dock.deadline`.
    pub path: String,
    /// A number, a boolean or a string as such; anything else as its RON text.
    pub value: serde_json::Value,
    /// Whether it moves together with the setting before it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) follows: bool,
}

impl Setting {
    pub(crate) fn new(path: &str, text: String) -> Setting {
        use serde_json::Value;
        let plain = text.parse().ok().filter(|value: &Value| value.is_number() || value.is_boolean());
        Setting { path: path.to_owned(), value: plain.unwrap_or(Value::String(text)), follows: false }
    }

    pub(crate) fn is_shared(&self) -> bool {
        !self.path.starts_with("variants.")
    }

    /// The value without quotes.
    pub fn text(&self) -> String {
        self.value.as_str().map_or_else(|| self.value.to_string(), str::to_owned)
    }

    /// Whether the two values are the same, as `1d` and `24h` are.
    pub(super) fn has_value_of(&self, other: &Setting) -> bool {
        self.value == other.value || self.number().is_some_and(|number| other.number() == Some(number))
    }

    /// A number, or a quantity in base units.
    pub fn number(&self) -> Option<f64> {
        self.value.as_f64().or_else(|| Some(crate::quantity::parse(self.value.as_str()?).ok()?.value))
    }
}

impl fmt::Display for Setting {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}={}", self.path, self.text())
    }
}

/// One replication of a cell.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Run {
    /// Counted from 0.
    pub replication: usize,
    /// `--seed` repeats the run with this.
    pub seed: u64,
    /// All that the run measured.
    pub metrics: Metrics,
    /// Why the run stopped with work that could never finish.
    pub stuck: Option<String>,
    /// What its scripts needed and did not get.
    pub shortfalls: Vec<Shortfall>,
    /// After a fit, the plausible settings that this run had.
    pub settings: Vec<Setting>,
    pub(crate) symptoms: Symptoms,
    /// How many instants it played, which measures its cost in the same way on any machine.
    pub(crate) instants: u64,
    pub(crate) ledger: Option<Arc<Ledger>>,
}

/// What charts need beyond single numbers.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Detail {
    /// Pooled over the cell's runs, by the prefix of their metrics: `turnaround`, `wait`,
    /// `chain_turnaround`, `unfinished_age`, `workloads.<name>.turnaround` and `custom.<name>`.
    /// Those without data are absent.
    pub histograms: IndexMap<String, Histogram>,
    /// Scripts' series in the cell's first run, by their own names.
    pub series: IndexMap<String, Vec<(Time, f64)>>,
}

/// One of the scenario's `expect` conditions, on a cell's means.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Expectation {
    /// As the scenario wrote it.
    pub expression: String,
    /// Whether it came out true.
    pub passed: bool,
    /// The metrics that the expression reads, by the names that it gives them.
    pub observed: IndexMap<String, Option<f64>>,
    /// For each of those that names a cell, an index into [`Results::cells`] and the metric's own name.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub read_from: IndexMap<String, (usize, String)>,
    /// Why the expression has no value, in which case it did not pass.
    pub error: Option<String>,
    /// In how many of the cell's single runs it is false. It passes or fails on their means.
    pub runs_broken: usize,
}

impl Expectation {
    /// The metrics that it reads, without the names of their cells.
    pub(crate) fn metrics(&self) -> impl Iterator<Item = &str> + Clone {
        self.observed.keys().map(|name| self.read_from.get(name).map_or(name, |(_, metric)| metric).as_str())
    }
}

/// A cell against the first variant's cell with the same settings.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Comparison {
    /// An index into [`Results::cells`].
    pub cell: usize,
    /// The same, for the first variant's cell.
    pub baseline: usize,
    /// The leading metrics come first, and the very first is the one that `verdict` is about.
    pub differences: Vec<Difference>,
    /// Whether the cell's figure is clearly lower or higher than the baseline's.
    pub verdict: Verdict,
    /// Why the two cannot be ranked, if so.
    pub caveat: Option<Caveat>,
}

/// What keeps two cells from being ranked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Caveat {
    /// One of them leaves more work unfinished, failed, dropped or held back, which may explain its figure.
    LeftOutWork,
    /// Computing that was still running or unjudged at the end could overturn the difference.
    UnsettledComputing,
    /// The metric counts workunits or chains, and those of one cell are larger.
    UnlikeUnits,
}

/// A cell's metric less the baseline's, paired by replication.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Difference {
    /// Its dotted name.
    pub metric: String,
    /// The unit of `mean` and `ci95`.
    #[serde(skip)]
    pub unit: Unit,
    /// `None` if a run failed or lacks the metric.
    pub mean: Option<f64>,
    /// The half-width of the 95% interval, which needs two runs.
    pub ci95: Option<f64>,
    /// Only the leading metrics have one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verdict: Option<Verdict>,
    /// Why the two cannot be ranked by this metric, if so.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub caveat: Option<Caveat>,
}

/// How a cell compares with its baseline, at 95% confidence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Verdict {
    /// The interval of the difference lies below zero.
    Lower,
    /// It lies above zero.
    Higher,
    /// It includes zero.
    NoClearDifference,
    /// Every run gave the very same figures in both.
    Identical,
    /// [`Comparison::caveat`] says why.
    CannotBeRanked,
    /// Too few runs, a failed run, or a metric without data.
    Unknown,
}

/// The answer to the scenario's `best`.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Best {
    /// The metric or formula that is ranked. It is `misfit` for a fit.
    pub metric: String,
    /// Whether the highest wins.
    pub maximise: bool,
    /// With a second goal there is no winner, but a `front`.
    pub second: Option<SecondGoal>,
    /// The scenario's `subject_to`.
    pub conditions: Vec<String>,
    /// An index into [`Results::cells`], as are the lists below. None if nothing qualifies.
    pub winner: Option<usize>,
    /// The winner's value of each swept, tuned or fitted path, as `--set` takes it.
    pub settings: IndexMap<String, String>,
    /// With two goals, the cells that no other beats on both, from the best at the first goal to the worst.
    pub front: Vec<usize>,
    /// Cells that are not clearly worse than the winner.
    pub ties: Vec<usize>,
    /// Cells that would win or tie, but whose figures may owe that to left-out work or unsettled computing.
    pub unranked: Vec<usize>,
    /// Whether there is no winner because the metric counts units of work whose size differs among `unranked`.
    pub has_unlike_units: bool,
    /// A qualifying cell that accepts clearly fewer wrong answers than the winner, unless `best` itself reads those.
    pub more_accurate: Option<usize>,
    /// Swept or searched paths on which the winner has the least or the greatest value.
    pub edges: Vec<String>,
    /// `None` without a winner, and for stored results of another version that lack these runs.
    pub confirmation: Option<Confirmation>,
}

/// The other goal of a `best` that has two.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct SecondGoal {
    /// A metric or a formula.
    pub metric: String,
    /// Whether the highest is best.
    pub maximise: bool,
}

/// How surely one of the conditions of `best` holds for a cell.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ConditionChance {
    /// As the scenario wrote it.
    pub condition: String,
    /// The metrics that it reads, with their means.
    pub means: IndexMap<String, Option<f64>>,
    /// Whether it is true of those means.
    pub holds: bool,
    /// The chance that it holds for the true means. `None` from a single run, or without data.
    pub chance: Option<f64>,
    /// In how many single runs it held.
    pub runs_held: usize,
}

/// The winner run again on fresh seeds, free of the luck that helped it win.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Confirmation {
    /// How many of its fresh runs finished.
    pub runs: usize,
    /// The mean of the ranked metric over those runs.
    pub mean: Option<f64>,
    /// The half-width of its 95% interval.
    pub ci95: Option<f64>,
    /// In the order of `subject_to`.
    pub conditions: Vec<ConditionChance>,
    /// Whether there is no `doubt`.
    pub holds: bool,
    /// Why it is not confirmed.
    pub doubt: Option<Doubt>,
    /// The cell that causes the doubt, if one does: an index into [`Results::cells`].
    pub rival: Option<usize>,
}

/// Why a winner is not confirmed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Doubt {
    /// Another cell gave the very same results.
    Identical,
    /// A fresh run failed, or lacks the metric.
    NoData,
    /// It no longer meets the conditions.
    FailsCondition,
    /// It leaves out more work than other settings that the search tried, which may explain its figure.
    LeftOutWork,
    /// Its goal counts units of work, and other settings that the search tried have units of another size.
    UnlikeUnits,
    /// The runner-up now clearly beats it.
    Beaten,
    /// Computing that was still running or unjudged at the end could overturn its lead.
    UnsettledComputing,
    /// A cell that cannot be ranked has a better figure, and leaves only a little more work unfinished.
    UnrankedLeader,
}

#[derive(Clone, Debug)]
pub struct FailedRun {
    /// An index into [`Results::cells`].
    pub cell: usize,
    pub seed: u64,
    /// Repeats the run alone, quoted for a POSIX shell.
    pub command: String,
    /// In an experiment of several runs, their hints name the run and `command`.
    pub problems: Problems,
}

impl FailedRun {
    /// The first of each kind of failure, with how many more runs failed so. Times and numbers tell no kinds apart.
    pub fn distinct(failures: &[FailedRun]) -> Vec<(&FailedRun, usize)> {
        let mut kinds = IndexMap::new();
        for failure in failures {
            let kind = |it: &Problem| (without_numbers(it.message()), it.span().map(ToString::to_string));
            let kind = Vec::from_iter(failure.problems.iter().map(kind));
            kinds.entry(kind).and_modify(|(_, more)| *more += 1).or_insert((failure, 0));
        }
        kinds.into_values().collect()
    }

    /// The problems of each kind of failure, in order.
    pub fn problems(failures: &[FailedRun]) -> Problems {
        let with_count = |problem: &Problem, more| match more {
            0 => problem.clone(),
            1 => problem.clone().hint("1 more run failed in the same way"),
            _ => problem.clone().hint(format!("{more} more runs failed in the same way")),
        };
        let kinds = FailedRun::distinct(failures).into_iter();
        kinds.flat_map(|(first, more)| first.problems.iter().map(move |it| with_count(it, more))).collect()
    }
}

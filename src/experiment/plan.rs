//! All that is needed to turn an experiment's runs into its results, and nothing needed to do a run.

use indexmap::IndexSet;
use serde::{Deserialize, Serialize};

use super::expectations::Expression;
use super::observed::Observations;
use super::ranking::Goal;
use super::search::{Answer, FoundCell, SearchPlan};
use super::statistics::Estimator;
use super::{Cell, Experiment, FORMAT, Input, Metrics, Setting, VERSION};
use crate::kernel::Time;
use crate::scenario::{MAX_RUNS, Precision};

/// Part of the stored format: a field that is added needs a default.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Plan {
    /// The version of the program that does the runs.
    pub version: String,
    #[serde(default = "first_format")]
    pub format: u32,
    /// The text of the scenario file.
    pub text: String,
    pub overrides: Vec<String>,
    pub inputs: Vec<Input>,
    pub notes: Vec<String>,
    #[serde(default)]
    pub start: Option<f64>,
    /// A precision or a search may add more.
    pub replications: usize,
    #[serde(default)]
    pub precision: Option<Precision>,
    /// How many cells the first variant has, and how many of each variant's keep their details.
    pub points: usize,
    pub detailed_points: usize,
    /// The index of each variant's first cell, if their sizes differ.
    #[serde(default)]
    starts: Vec<usize>,
    #[serde(default)]
    pub title: Option<String>,
    #[serde(default)]
    pub show: Vec<String>,
    pub layouts: Vec<Layout>,
    pub cells: Vec<PlannedCell>,
    pub expect: Vec<Expression>,
    pub goal: Option<Goal>,
    #[serde(default)]
    pub search: Option<SearchPlan>,
    #[serde(default)]
    pub observed: Observations,
}

fn first_format() -> u32 {
    1
}

/// What the runs of one or more cells measure.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Layout {
    workloads: Vec<String>,
    groups: Vec<String>,
    #[serde(with = "super::metrics::schema")]
    metrics: Metrics,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct PlannedCell {
    number: usize,
    variant: Option<String>,
    settings: Vec<Setting>,
    #[serde(default)]
    variant_settings: Vec<Setting>,
    pub seed: u64,
    oracle: bool,
    has_batch_jobs: bool,
    /// An index into [`Plan::layouts`].
    layout: usize,
    /// What a search found. `None` in a plan that has not been given its answer.
    #[serde(skip)]
    found: Option<FoundCell>,
}

/// All that decides the outcome of one run of an experiment.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct RunId {
    /// An index into the cells of the scenario's grid.
    pub cell: usize,
    pub replication: usize,
    /// The value of each searched path.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub values: Vec<String>,
}

/// One run to do.
#[derive(Clone, Debug)]
pub(super) struct Request {
    pub id: RunId,
    /// The index of the cell of the results to which it belongs.
    pub cell: usize,
    pub purpose: Purpose,
    pub is_detailed: bool,
    /// Shards take turns by this number.
    pub turn: usize,
    /// How many runs have been planned beyond the first estimate.
    pub added_runs: usize,
    /// The run is abandoned if it plays more instants than this.
    pub most_instants: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Purpose {
    /// It is one of the runs that a cell reports.
    Report,
    /// It checks the winner of a sweep on a fresh seed.
    Confirm,
    /// It tries some settings for a search.
    Try,
}

impl Plan {
    pub fn of(experiment: &Experiment) -> Plan {
        let Experiment { grid, options, .. } = experiment;
        let (mut shapes, mut layouts, mut cells) = (IndexSet::new(), Vec::new(), Vec::new());
        for (index, checked) in experiment.cells.iter().enumerate() {
            let shape = &checked.meter.shape;
            let (layout, is_new) = shapes.insert_full(shape);
            if is_new {
                let (workloads, groups) = (shape.workloads.clone(), shape.groups.clone());
                layouts.push(Layout { workloads, groups, metrics: checked.meter.no_data.clone() });
            }
            let Cell { number, variant, settings, .. } = grid.blank_cell(index);
            let (seed, oracle, has_batch_jobs) = (checked.seed, checked.oracle, checked.has_batch_jobs);
            cells.push(PlannedCell {
                number,
                variant,
                settings,
                variant_settings: checked.variant_settings.clone(),
                seed,
                oracle,
                has_batch_jobs,
                layout,
                found: None,
            });
        }
        let sizes = grid.sizes();
        let (points, largest) = (sizes[0], sizes.iter().copied().fold(1, usize::max));
        let starts = sizes.iter().scan(0, |next, size| Some(std::mem::replace(next, *next + size)));
        Plan {
            version: VERSION.to_owned(),
            format: FORMAT,
            text: experiment.text().to_owned(),
            overrides: options.overrides.clone(),
            inputs: experiment.inputs.list(grid.study.folder()),
            start: experiment.cells.first().and_then(|cell| cell.start).map(Time::seconds),
            notes: experiment.notes.iter().map(|note| grid.study.without_folder(note)).collect(),
            replications: grid.design.replications,
            precision: grid.design.precision.as_ref().map(|(precision, _)| precision.clone()),
            points,
            detailed_points: (options.detailed_cells / sizes.len()).clamp(1, largest),
            starts: starts.filter(|_| sizes.iter().any(|&size| size != points)).collect(),
            title: grid.design.title.clone(),
            show: grid.design.show.iter().map(|metric| metric.text.clone()).collect(),
            layouts,
            cells,
            expect: experiment.expect.clone(),
            goal: experiment.goal.clone(),
            search: experiment.search.clone(),
            observed: experiment.observed.clone(),
        }
    }

    /// The plan of the fresh runs that check a search's answer.
    pub fn with_answer(&self, answer: &Answer) -> Plan {
        let cell = |found: &FoundCell| PlannedCell {
            settings: if self.is_fit() { Vec::new() } else { self.searched_settings(&found.draws[0]) },
            found: Some(found.clone()),
            ..self.cells[found.cell].clone()
        };
        let cells: Vec<PlannedCell> = answer.cells.iter().map(cell).collect();
        // The cells of a fit are variants, which are compared with the first. Those of a trade-off are not.
        let points = if self.is_fit() { 1 } else { cells.len().max(1) };
        Plan { cells, replications: answer.replications, points, detailed_points: points, ..self.clone() }
    }

    pub fn searched_settings(&self, values: &[String]) -> Vec<Setting> {
        let paths = self.search.iter().flat_map(|search| &search.paths);
        paths.zip(values).map(|((path, _), value)| Setting::new(path, value.clone())).collect()
    }

    pub fn is_fit(&self) -> bool {
        self.search.is_some() && self.goal.is_none()
    }

    /// Makes intervals from this many runs of one of its cells.
    pub fn estimator(&self, runs: usize, risk: f64) -> Estimator {
        if self.is_fit() { Estimator::of_draws(runs, risk) } else { Estimator::new(runs, risk) }
    }

    /// Whether some of its runs can be chosen only once others have been done.
    pub fn goes_in_rounds(&self) -> bool {
        self.search.is_some() || self.precision.is_some()
    }

    /// Whether its parts fit together, as those of a file that was edited may not.
    pub fn is_consistent(&self) -> bool {
        let shared = |cell: &PlannedCell| cell.settings.iter().filter(|it| it.is_shared()).count();
        (1..=MAX_RUNS).contains(&self.cells.len().saturating_mul(self.replications))
            && (1..=self.cells.len()).contains(&self.points)
            && self.starts.is_sorted()
            && !self.inputs.is_empty()
            && self
                .cells
                .iter()
                .all(|cell| cell.layout < self.layouts.len() && shared(cell) == shared(&self.cells[0]))
    }

    /// Whether this program may add runs to those that are stored.
    pub fn is_current(&self) -> bool {
        self.version == VERSION && self.format == FORMAT
    }

    pub fn runs(&self) -> usize {
        self.cells.len() * self.replications
    }

    /// The run with this number, counting through the cells in order.
    pub fn numbered(&self, number: usize) -> Request {
        Request { turn: number, ..self.request(number / self.replications, number % self.replications) }
    }

    /// A run for a cell to report.
    pub fn request(&self, cell: usize, replication: usize) -> Request {
        let id = match &self.cells[cell].found {
            // Each draw of a fit's settings has two runs.
            Some(found) => {
                let values = found.draws[replication / 2 % found.draws.len()].clone();
                RunId { cell: found.cell, replication, values }
            }
            None => RunId { cell, replication, values: Vec::new() },
        };
        Request {
            id,
            cell,
            purpose: Purpose::Report,
            is_detailed: self.is_detailed(cell),
            turn: replication * self.cells.len() + cell,
            added_runs: 0,
            most_instants: u64::MAX,
        }
    }

    /// Whether a cell keeps its histograms and series.
    pub fn is_detailed(&self, cell: usize) -> bool {
        let start = self.starts[..self.starts.partition_point(|&start| start <= cell)].last();
        start.map_or(cell % self.points, |start| cell - start) < self.detailed_points
    }

    pub fn workloads(&self, cell: usize) -> &[String] {
        &self.layouts[self.cells[cell].layout].workloads
    }

    pub fn variant(&self, cell: usize) -> Option<&String> {
        self.cells[cell].variant.as_ref()
    }

    /// A cell's metrics, without values.
    pub fn metrics(&self, cell: usize) -> &Metrics {
        &self.layouts[self.cells[cell].layout].metrics
    }

    pub fn empty_cell(&self, index: usize) -> Cell {
        let cell = &self.cells[index];
        let layout = &self.layouts[cell.layout];
        Cell {
            number: cell.number,
            variant: cell.variant.clone(),
            settings: cell.settings.clone(),
            variant_settings: cell.variant_settings.clone(),
            workloads: layout.workloads.clone(),
            groups: layout.groups.clone(),
            oracle: cell.oracle,
            has_batch_jobs: cell.has_batch_jobs,
            metrics: layout.metrics.clone(),
            ci95: layout.metrics.clone(),
            ..Cell::default()
        }
    }
}

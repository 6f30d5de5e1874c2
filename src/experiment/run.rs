//! Doing the runs, and gathering them into results.

use std::convert::Infallible;
use std::ops::Range;
use std::path::Path;

use super::compare::compare;
use super::condition::Condition;
use super::grid::run_seed;
use super::measure::Shape;
use super::prepare::script_options;
use super::statistics::{Estimator, RISK};
use super::warnings::warnings;
use super::{Cell, Detail, Experiment, Failure, Monitor, Results, Run, RunInfo};
use crate::diagnostic::{Problem, Problems};
use crate::model::{self, Tally};
use crate::script::Scripts;

impl Experiment {
    /// A run that fails is listed in the results, and the others go on.
    pub fn run(&self, monitor: &impl Monitor) -> Results {
        let (replications, points) = (self.grid.design.replications, self.grid.points());
        let mut failures = Vec::new();
        let detailed_points = (self.options.detailed_cells / (self.cells() / points)).max(1);
        let mut cells =
            self.run_cells(0..self.cells(), 0..replications, detailed_points, monitor, &mut failures);

        for evaluator in self.expect.iter().map(Condition::compile) {
            for cell in &mut cells {
                cell.expectations.push(evaluator.check(|name| cell.metrics.get(name)));
            }
        }
        let best = self.goal.as_ref().map(|goal| {
            goal.choose(&cells, replications, |index| {
                let fresh = replications..2 * replications;
                self.run_cells(index..index + 1, fresh, 0, &(), &mut failures).remove(0)
            })
        });
        Results {
            version: env!("CARGO_PKG_VERSION"),
            seed: self.cells[0].seed,
            replications,
            overrides: self.options.overrides.clone(),
            inputs: self.inputs.list(self.path.parent().unwrap_or(Path::new(""))),
            comparisons: compare(&cells, points, replications, self.goal.as_ref().map(|goal| &*goal.metric)),
            warnings: warnings(&cells),
            notes: self.notes.iter().cloned().collect(),
            cells,
            best,
            failures,
        }
    }

    fn run_cells(
        &self,
        indices: Range<usize>,
        replications: Range<usize>,
        detailed_points: usize,
        monitor: &impl Monitor,
        failures: &mut Vec<Failure>,
    ) -> Vec<Cell> {
        let count = replications.len();
        let work = |job: usize| {
            let (index, replication) = (indices.start + job / count, replications.start + job % count);
            self.attempt(index, replication, index % self.grid.points() < detailed_points, monitor)
        };
        let mut cells: Vec<Cell> = indices.clone().map(|index| self.empty_cell(index)).collect();
        let Ok(()) = self.threads.in_order(cells.len() * count, work, |job, outcome| {
            match outcome {
                Ok((run, detail)) => add_run(&mut cells[job / count], run, detail),
                Err(failure) => failures.push(failure),
            }
            Ok::<(), Infallible>(())
        });
        cells.iter_mut().for_each(summarise);
        cells
    }

    fn empty_cell(&self, index: usize) -> Cell {
        let checked = &self.cells[index];
        Cell {
            workloads: checked.meter.shape.workloads.clone(),
            groups: checked.meter.shape.groups.clone(),
            oracle: checked.oracle,
            has_batch_jobs: checked.has_batch_jobs,
            metrics: checked.meter.no_data.clone(),
            ci95: checked.meter.no_data.clone(),
            ..self.grid.blank_cell(index)
        }
    }

    fn attempt(
        &self,
        cell: usize,
        replication: usize,
        detailed: bool,
        monitor: &impl Monitor,
    ) -> Result<(Run, Option<Detail>), Failure> {
        let seed = run_seed(self.cells[cell].seed, replication);
        let tally = self.scenario(cell).and_then(|scenario| {
            let run = RunInfo { cell, replication, seed, detailed, scenario: &scenario };
            let mut observer = monitor.start(&run);
            let tally = self.simulate(&run, &mut observer);
            monitor.finish(&run, observer);
            tally
        });
        let tally = tally.map_err(|problems| self.failure(cell, seed, problems))?;
        let (metrics, detail) = self.cells[cell].meter.measure(&tally, detailed);
        Ok((Run { replication, seed, metrics, stuck: tally.stuck }, detail))
    }

    fn simulate(&self, run: &RunInfo, observer: &mut dyn model::Observer) -> Result<Tally, Problems> {
        let spec = &run.scenario.model;
        let options = script_options(run.scenario, run.seed, &self.options);
        let mut scripts = Scripts::load(spec, &run.scenario.scripts, options)?;
        scripts.sources().try_for_each(|source| self.inputs.check_unchanged(source))?;
        let tally = model::simulate(spec, run.seed, &mut scripts, observer)?;
        if Shape::new(spec, &tally.custom) != self.cells[run.cell].meter.shape {
            let problem = Problem::new("the scripts declare different metrics from one run to the next");
            return Err(problem.hint("declare each one at the top level, whatever is drawn there").into());
        }
        Ok(tally)
    }

    fn failure(&self, index: usize, seed: u64, mut problems: Problems) -> Failure {
        let cell = self.grid.blank_cell(index);
        let command = self.command(cell.number, seed);
        if self.runs() > 1 {
            let hint = format!("this was {} with seed {seed}; repeat it alone with\n{command}", cell.title());
            problems = problems.iter().map(|problem| problem.clone().hint(&hint)).collect();
        }
        Failure { cell: index, seed, command, problems }
    }

    fn command(&self, cell: usize, seed: u64) -> String {
        let quoter = shlex::Quoter::new().allow_nul(true);
        let quoted = |word: &str| quoter.quote(word).expect("nothing is refused").into_owned();
        let path = self.path.display().to_string();
        let path = if path.starts_with('-') { format!("./{path}") } else { path };
        let sets: String =
            self.options.overrides.iter().map(|set| format!(" --set {}", quoted(set))).collect();
        let interpret = if self.options.interpret { " --interpret" } else { "" };
        format!("simdsl {}{sets}{interpret} --cell {cell} --seed {seed} --replications 1", quoted(&path))
    }
}

fn add_run(cell: &mut Cell, run: Run, detail: Option<Detail>) {
    cell.runs.push(run);
    match (&mut cell.detail, detail) {
        (Some(pooled), Some(detail)) => {
            for (name, samples) in detail.histograms {
                pooled.histograms.entry(name).or_default().merge(&samples);
            }
        }
        (none, first) => *none = first,
    }
}

fn summarise(cell: &mut Cell) {
    match cell.runs.as_slice() {
        [] => {}
        [only] => cell.metrics = only.metrics.clone(),
        runs => {
            let estimator = Estimator::new(runs.len(), RISK);
            let estimate = |(index, _)| estimator.estimate(runs.iter().map(|run| run.metrics.at(index)));
            let estimates: Vec<_> = cell.metrics.iter().enumerate().map(estimate).collect();
            cell.ci95 = cell.metrics.with_values(estimates.iter().map(|&it| it?.half_width));
            cell.metrics = cell.metrics.with_values(estimates.iter().map(|&it| Some(it?.mean)));
        }
    }
}

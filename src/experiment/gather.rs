//! From runs, done now or stored earlier, to results.

use std::convert::Infallible;
use std::ops::Range;

use super::compare::compare;
use super::condition::Condition;
use super::plan::{Job, Plan};
use super::statistics::{Estimator, RISK};
use super::threads::Threads;
use super::warnings::warnings;
use super::{Cell, Detail, Failure, Results, Run};

pub(super) type Outcome = Result<(Run, Option<Detail>), Failure>;

/// `outcome` gives `None` for a run that is not to be had, and the results then draw no conclusion from it.
pub(super) fn gather(
    plan: &Plan,
    threads: &Threads,
    outcome: impl Fn(Job) -> Option<Outcome> + Sync,
) -> Results {
    let replications = plan.replications;
    let mut gatherer = Gatherer { plan, threads, outcome, failures: Vec::new(), not_run: 0 };
    let mut cells = gatherer.cells(0..plan.cells.len(), 0..replications);
    let (mut comparisons, mut best) = (Vec::new(), None);
    if gatherer.not_run == 0 {
        for evaluator in plan.expect.iter().map(Condition::compile) {
            for cell in &mut cells {
                cell.expectations.push(evaluator.check(|name| cell.metrics.get(name)));
            }
        }
        let goal = plan.goal.as_ref();
        comparisons = compare(&cells, plan.points, replications, goal.map(|goal| &*goal.metric));
        let rerun = |index| gatherer.cells(index..index + 1, replications..2 * replications).remove(0);
        best = goal.map(|goal| goal.choose(&cells, replications, rerun));
    }
    let Gatherer { failures, not_run, .. } = gatherer;
    Results {
        version: plan.version.clone(),
        seed: plan.cells[0].seed,
        replications,
        overrides: plan.overrides.clone(),
        inputs: plan.inputs.clone(),
        warnings: warnings(&cells, not_run),
        notes: plan.notes.clone(),
        best: best.filter(|_| not_run == 0),
        cells,
        comparisons,
        failures,
        not_run,
    }
}

struct Gatherer<'a, F> {
    plan: &'a Plan,
    threads: &'a Threads,
    outcome: F,
    failures: Vec<Failure>,
    not_run: usize,
}

impl<F: Fn(Job) -> Option<Outcome> + Sync> Gatherer<'_, F> {
    fn cells(&mut self, indices: Range<usize>, replications: Range<usize>) -> Vec<Cell> {
        let count = replications.len();
        let work = |job: usize| {
            (self.outcome)(Job {
                cell: indices.start + job / count,
                replication: replications.start + job % count,
            })
        };
        let mut cells: Vec<Cell> = indices.clone().map(|index| self.plan.empty_cell(index)).collect();
        let Ok(()) = self.threads.in_order(cells.len() * count, work, |job, outcome| {
            match outcome {
                Some(Ok((run, detail))) => add_run(&mut cells[job / count], run, detail),
                Some(Err(failure)) => self.failures.push(failure),
                None => self.not_run += 1,
            }
            Ok::<(), Infallible>(())
        });
        cells.iter_mut().for_each(summarise);
        cells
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

//! From runs, done now or stored earlier, to results.

mod precision;
mod repeated_failures;

use std::ops::Range;

pub(super) use self::precision::ROUNDS as PRECISION_ROUNDS;
pub(super) use self::repeated_failures::{attempt_in_order, without_numbers};
use super::expectations;
use super::plan::{Plan, Purpose, Request};
use super::ranking::{compare, mark_identical};
use super::search::Answer;
use super::statistics::RISK;
use super::threads::Threads;
use super::warnings::{notes, warnings};
use super::{Cell, Detail, FailedRun, PrecisionReached, Results, Run};

/// The chance that the narrower of a fit's two intervals misses.
const PREDICTION_RISK: f64 = 0.1;

pub(super) type Outcome = Result<(Run, Option<Detail>), FailedRun>;

/// Does a run or loads it. It gives `None` for a run that is not to be had, and the results then draw no
/// conclusion that needs it.
pub(super) type Source<'a> = &'a (dyn Fn(&Request) -> Option<Outcome> + Sync);

/// Sees each run as it joins its cell.
type Reporter<'a> = &'a (dyn Fn(&Cell, &mut Run) + Sync);

/// `answer` is that of the plan's search, if it has one.
pub(super) fn gather(
    whole_plan: &Plan,
    answer: Option<Answer>,
    threads: &Threads,
    outcome: Source,
    report: Reporter,
) -> Results {
    let answered = answer.as_ref().map(|answer| whole_plan.with_answer(answer));
    let plan = answered.as_ref().unwrap_or(whole_plan);
    let not_run = answer.as_ref().map_or(0, |answer| answer.not_run);
    let mut gatherer = Gatherer { plan, threads, outcome, report, failures: Vec::new(), not_run, skipped: 0 };
    let (mut cells, replications, precision) = gatherer.reported_cells();
    let (mut comparisons, mut best) = (Vec::new(), None);
    if gatherer.not_run == 0 {
        expectations::check(&plan.expect, &mut cells);
        for cell in cells.iter_mut().take(plan.points) {
            cell.observed = plan.observed.beside(cell);
        }
        mark_identical(&mut cells, replications);
        let goal = plan.goal.as_ref();
        comparisons = compare(&cells, plan.points, &plan.estimator(replications, RISK), goal, &plan.show);
        let rerun = |index| {
            let mut cell = [plan.empty_cell(index)];
            gatherer.add_runs(&mut cell, index, replications..2 * replications, Purpose::Confirm);
            let [cell] = cell;
            // Runs that another version did not store can never be had, so the results do without them.
            (plan.is_current() || std::mem::take(&mut gatherer.not_run) == 0).then_some(cell)
        };
        best = goal.filter(|_| answer.is_none()).map(|goal| goal.choose(&cells, replications, rerun));
    }
    let Gatherer { failures, not_run, skipped, .. } = gatherer;
    let mut results = Results {
        version: plan.version.clone(),
        format: plan.format,
        title: plan.title.clone(),
        show: plan.show.clone(),
        seed: whole_plan.cells[0].seed,
        start: plan.start,
        replications,
        overrides: plan.overrides.clone(),
        inputs: plan.inputs.clone(),
        warnings: Vec::new(),
        notes: plan.notes.clone(),
        best: best.filter(|_| not_run == 0),
        search: None,
        precision,
        observed_times: plan.observed.times.clone(),
        cells,
        comparisons,
        failures,
        not_run,
        skipped,
    };
    if let Some(answer) = answer {
        answer.conclude(plan, &mut results);
    }
    results.warnings = warnings(&results, plan.goal.as_ref());
    results.notes.extend(notes(&results));
    results
}

struct Gatherer<'a> {
    plan: &'a Plan,
    threads: &'a Threads,
    outcome: Source<'a>,
    report: Reporter<'a>,
    failures: Vec<FailedRun>,
    not_run: usize,
    skipped: usize,
}

impl Gatherer<'_> {
    /// Every cell with its runs, how many each was to have, and the precision that they reached.
    fn reported_cells(&mut self) -> (Vec<Cell>, usize, Option<PrecisionReached>) {
        let plan = self.plan;
        let mut cells: Vec<Cell> = (0..plan.cells.len()).map(|index| plan.empty_cell(index)).collect();
        let mut replications = plan.replications;
        if self.not_run > 0 {
            return (cells, replications, None);
        }
        self.add_runs(&mut cells, 0, 0..replications, Purpose::Report);
        let Some(wanted) = &plan.precision else { return (cells, replications, None) };
        let mut reached = precision::reached(wanted, plan, &cells);
        for _ in 1..PRECISION_ROUNDS {
            let is_whole = self.not_run == 0 && self.failures.is_empty();
            let next = precision::next_count(wanted, &reached, replications, cells.len());
            let Some(next) = next.filter(|_| is_whole) else { break };
            self.add_runs(&mut cells, 0, replications..next, Purpose::Report);
            (replications, reached) = (next, precision::reached(wanted, plan, &cells));
        }
        (cells, replications, Some(reached))
    }

    /// `first` is the index in the plan of the first of these cells.
    fn add_runs(&mut self, cells: &mut [Cell], first: usize, replications: Range<usize>, purpose: Purpose) {
        let (plan, count) = (self.plan, replications.len());
        let added_runs = cells.len() * (replications.end - plan.replications);
        let request = |index: usize| Request {
            purpose,
            added_runs,
            ..plan.request(first + index / count, replications.start + index % count)
        };
        let runs = cells.len() * count;
        let fold = |request: Request, outcome: Option<Outcome>| match outcome {
            Some(Ok((run, detail))) => {
                let draw =
                    if plan.is_fit() { plan.searched_settings(&request.id.values) } else { Vec::new() };
                let (cell, mut run) = (&mut cells[request.cell - first], Run { settings: draw, ..run });
                (self.report)(cell, &mut run);
                add_run(cell, run, detail);
            }
            Some(Err(failure)) => self.failures.push(FailedRun { cell: request.cell, ..failure }),
            None => self.not_run += 1,
        };
        self.skipped += attempt_in_order(plan, self.threads, runs, request, self.outcome, fold);
        summarise(plan, cells);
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

/// Works out the cells' means and intervals from their runs.
fn summarise(plan: &Plan, cells: &mut [Cell]) {
    for objective in plan.goal.iter().flat_map(|goal| goal.objectives()) {
        objective.scorer().add_figure(cells);
    }
    for cell in cells {
        // The two runs of a draw are only of use together.
        let is_whole = |pair: &&[Run]| pair.len() == 2 || !plan.is_fit();
        let pairs = cell.runs.chunk_by(|one, next| one.replication / 2 == next.replication / 2);
        let runs: Vec<&Run> = pairs.filter(is_whole).flatten().collect();
        if let [only] = runs[..] {
            cell.metrics = only.metrics.clone();
        } else if !runs.is_empty() {
            let layout = &runs[0].metrics;
            let estimates = |risk| {
                let estimator = plan.estimator(runs.len(), risk);
                let estimate = |(index, _)| estimator.estimate(runs.iter().map(|run| run.metrics.at(index)));
                layout.iter().enumerate().map(estimate).collect::<Vec<_>>()
            };
            let usual = estimates(RISK);
            cell.metrics = layout.with_values(usual.iter().map(|&it| Some(it?.mean)));
            cell.ci95 = layout.with_values(usual.iter().map(|&it| it?.half_width));
            cell.ci90 = (plan.is_fit())
                .then(|| layout.with_values(estimates(PREDICTION_RISK).iter().map(|&it| it?.half_width)));
        }
    }
}

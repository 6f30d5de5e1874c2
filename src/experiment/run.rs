//! Doing the runs.

use std::sync::Arc;

use super::gather::{Outcome, gather};
use super::grid::run_seed;
use super::metrics::{Meter, Shape};
use super::plan::{Plan, Purpose, Request, RunId};
use super::prepare::script_options;
use super::{
    Detail, Experiment, FailedRun, Metrics, Monitor, Options, ProgressMonitor, Results, Run, RunInfo,
    Setting, Study, shell_line,
};
use super::{search, spare_scripts};
use crate::diagnostic::{Problem, Problems};
use crate::model::{self, Policy, Simulation, Spec, Tally, World};
use crate::script::RunScope;

pub(super) const CANCELLED: &str = "the run was cancelled";

/// Checks a study, and runs every cell and replication of it. `study` is a [`Study`] or the path of a scenario.
///
/// Read [`Results::warnings`] before trusting the numbers. A failed expectation is not an error: see
/// [`Results::expectations_hold`]. Neither is cancelling: see [`Results::not_run`].
///
/// # Errors
///
/// Mistakes in the scenario, its scripts or its traces, and the script error of each run that failed.
pub fn run(study: impl Into<Study>, options: Options) -> Result<Results, Problems> {
    Experiment::prepare(study, options)?.complete(&())
}

impl Experiment {
    /// Runs it for an embedding program, which is told of progress and gets any failed run as an error.
    pub(super) fn complete(&self, monitor: &impl Monitor) -> Result<Results, Problems> {
        let results = self.run(&(monitor, &self.progress(self.runs())));
        FailedRun::problems(&results.failures).or_ok(results)
    }

    /// Tells [`Options::on_progress`] how far so many runs have come.
    pub(crate) fn progress(&self, runs: usize) -> Option<ProgressMonitor> {
        self.options.on_progress.clone().map(|report| ProgressMonitor::new(runs, report))
    }

    /// A run that fails is listed in the results, and the others go on.
    pub fn run(&self, monitor: &impl Monitor) -> Results {
        let plan = Plan::of(self);
        let outcome = |request: &Request| self.attempt(request, monitor);
        let answer = search::explore(&plan, &self.threads, &outcome);
        gather(&plan, answer, &self.threads, &outcome, &|cell, run| monitor.report(cell, run))
    }

    /// Does the first run of some cells again, for a monitor that was not there to watch it.
    /// After an error, what the monitor saw is not what `results` hold.
    pub fn replay(&self, results: &Results, cells: &[usize], monitor: &impl Monitor) -> Result<(), Problem> {
        let plan = Plan::of(self);
        let first_run = |cell: usize| {
            Some((cell, results.cells.get(cell)?.runs.first().filter(|run| run.replication == 0)?))
        };
        let firsts: Vec<_> = cells.iter().copied().filter_map(first_run).collect();
        let work = |index: usize| {
            let (cell, run) = firsts[index];
            let reported = &results.cells[cell];
            let settings = if plan.is_fit() { &run.settings } else { &reported.settings };
            let values = settings.iter().filter(|_| plan.search.is_some()).map(Setting::text).collect();
            let request = plan.request(self.grid.index_of(reported.number), 0);
            self.attempt(&Request { id: RunId { values, ..request.id.clone() }, cell, ..request }, monitor)
        };
        self.threads.in_order(firsts.len(), work, |index, outcome| {
            let (cell, stored) = firsts[index];
            match outcome {
                Some(Ok((run, _))) if run.metrics.agree(&stored.metrics) => Ok(()),
                Some(_) => Err(Problem::new(format!(
                    "the first run of {} gives different figures here from those that were stored",
                    results.cells[cell].title()
                ))),
                None => Err(Problem::new("interrupted")),
            }
        })
    }

    /// `None` if the experiment was stopped first.
    pub(super) fn attempt(&self, request: &Request, monitor: &impl Monitor) -> Option<Outcome> {
        let Some(around) = &self.options.around_runs else { return self.attempt_here(request, monitor) };
        let mut outcome = None;
        (around.0)(&mut || outcome = self.attempt_here(request, monitor));
        outcome
    }

    fn attempt_here(&self, request: &Request, monitor: &impl Monitor) -> Option<Outcome> {
        if self.options.is_stopped() {
            return None;
        }
        let Request { id, cell, is_detailed: detailed, added_runs, .. } = request;
        let (replication, seed) = (id.replication, run_seed(self.cells[id.cell].seed, id.replication));
        let outcome = self.grid.scenario(id.cell, &id.values).and_then(|mut scenario| {
            if request.purpose == Purpose::Report {
                scenario.model.rows = self.options.rows();
            }
            let run = RunInfo {
                cell: *cell,
                replication,
                seed,
                detailed: *detailed,
                added_runs: *added_runs,
                scenario: &scenario,
            };
            if request.purpose == Purpose::Confirm {
                return self.simulate(request, &run, &(), &mut ());
            }
            let mut observer = monitor.start(&run);
            let outcome = self.simulate(request, &run, monitor, &mut observer);
            monitor.finish(&run, observer);
            outcome
        });
        match outcome {
            Ok(finished) => Some(Ok(finished)),
            Err(_) if self.options.is_stopped() => None,
            Err(problems) => {
                monitor.fail(&problems);
                Some(Err(self.failure(request, seed, problems)))
            }
        }
    }

    fn simulate(
        &self,
        request: &Request,
        run: &RunInfo,
        monitor: &impl Monitor,
        observer: &mut dyn model::Observer,
    ) -> Result<(Run, Option<Detail>), Problems> {
        let spec = &run.scenario.model;
        let _scope = RunScope::enter(&self.options.stop, spec.duration.is_none());
        let options = script_options(run.scenario, run.seed, &self.options);
        let mut scripts = spare_scripts::take_or_load(&request.id, run.scenario, options)?;
        scripts.sources().try_for_each(|source| self.inputs.check_unchanged(source))?;
        let mut instants = 0;
        let tally = Simulation::start(spec, run.seed, &mut scripts, observer).and_then(|mut simulation| {
            loop {
                let next = simulation.next_instant();
                let flow =
                    monitor.before_instant(next.unwrap_or_else(|| scripts.world().now()), scripts.world());
                if flow.is_break() || (next.is_some() && self.options.is_stopped()) {
                    return Err(Problem::new(CANCELLED));
                }
                if next.is_none() {
                    return simulation.finish(&mut scripts, observer);
                }
                instants += 1;
                if instants > request.most_instants {
                    return Err(Problem::new(search::TOO_LONG));
                }
                simulation.step(&mut scripts, observer)?;
            }
        });
        self.profile.add(&scripts);
        let tally = tally.map_err(|problem| with_hint_on_new_tasks(problem, scripts.world()))?;
        let (metrics, detail) = self.measure(request, spec, &tally)?;
        let (replication, seed, shortfalls) = (run.replication, run.seed, scripts.shortfalls());
        spare_scripts::keep(&request.id, scripts);
        let Tally { stuck, symptoms, ledger, .. } = tally;
        let (settings, ledger) = (Vec::new(), ledger.map(Arc::new));
        Ok((
            Run { replication, seed, metrics, stuck, shortfalls, settings, symptoms, instants, ledger },
            detail,
        ))
    }

    fn measure(
        &self,
        request: &Request,
        spec: &Spec,
        tally: &Tally,
    ) -> Result<(Metrics, Option<Detail>), Problem> {
        let meter = &self.cells[request.id.cell].meter;
        let shape = Shape::new(spec, &tally.custom, &meter.shape.percentiles);
        if shape == meter.shape {
            Ok(meter.measure(tally, request.is_detailed))
        } else if self.search.is_some() {
            // A search may choose among scripts that declare different metrics.
            let (own, detail) = Meter::new(shape, tally.custom.clone())?.measure(tally, request.is_detailed);
            Ok((meter.no_data.filled(|name| own.get(name)), detail))
        } else {
            let problem = Problem::new("the scripts declare different metrics from one run to the next");
            Err(problem.hint("declare each one at the top level, whatever is drawn there"))
        }
    }

    fn failure(&self, request: &Request, seed: u64, mut problems: Problems) -> FailedRun {
        let (cell, assignments) =
            (self.grid.blank_cell(request.id.cell), self.grid.assignments(&request.id.values));
        let alone = Options {
            overrides: [&self.options.overrides[..], &assignments].concat(),
            cell: Some(cell.number),
            seed: Some(seed),
            replications: Some(1),
            ..self.options.clone()
        };
        let command = format!("simdsl {}", shell_line(&alone.arguments(self.grid.study.path())));
        if self.runs() > 1 {
            let how = match self.grid.study.is_on_disk() && self.options.functions.names().next().is_none() {
                true => command.clone(),
                false => {
                    let pairs = assignments.iter().filter_map(|it| it.split_once('='));
                    let sets: String =
                        pairs.map(|(path, value)| format!(", and `{path}` set to `{value}`")).collect();
                    format!("the options cell={}, seed={seed}, replications=1{sets}", cell.number)
                }
            };
            let hint = format!("this was {} with seed {seed}; repeat it alone with\n{how}", cell.title());
            problems = problems.iter().map(|problem| problem.clone().hint(&hint)).collect();
        }
        FailedRun { cell: request.cell, seed, command, problems }
    }
}

/// A script that reaches into the empty `tasks` of a new workunit is told only of an index or of a `()`.
fn with_hint_on_new_tasks(problem: Problem, world: &World) -> Problem {
    let found_nothing = ["array is empty", "`()`", "(()"].iter().any(|sign| problem.message().contains(sign));
    if !(found_nothing && world.has_workunit_without_tasks()) {
        return problem;
    }
    problem.hint(
        "a new workunit has no tasks until the hook that submitted it and `on_create` have returned; send them from \
         `plan`, where they are among `unsent()`",
    )
}

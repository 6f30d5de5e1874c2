//! Finding every mistake that can be found before the first run.

use std::cell::LazyCell;
use std::sync::Arc;

use indexmap::map::Entry;
use indexmap::{IndexMap, IndexSet};

use super::expectations::{Expression, check_metric};
use super::grid::Grid;
use super::inputs::Inputs;
use super::metrics::{Meter, Shape};
use super::observed::Observations;
use super::ranking::{Goal, Objective};
use super::search::{self, SearchPlan};
use super::threads::Threads;
use super::{CheckedCell, Experiment, Options, Percentile, Study, Unit};
use crate::diagnostic::{Problem, Problems, Source};
use crate::model::CustomMetric;
use crate::scenario::{self, Scenario};
use crate::script::{self, HookReport, NameCheck, Scripts};

/// What loading a cell's scripts showed.
struct Loaded {
    scenario: Scenario,
    custom: IndexMap<String, CustomMetric>,
    sources: Vec<Source>,
    hooks: Vec<HookReport>,
    names: NameCheck,
}

/// All that the cells which have been loaded so far have shown.
#[derive(Default)]
struct Survey {
    percentiles: Vec<String>,
    meters: IndexMap<Shape, Arc<Meter>>,
    hooks: Vec<HookReport>,
    inputs: Inputs,
    notes: IndexSet<String>,
    names: NameCheck,
}

impl Survey {
    fn add(&mut self, loaded: Loaded) -> Result<CheckedCell, Problems> {
        let shape = Shape::new(&loaded.scenario.model, &loaded.custom, &self.percentiles);
        let meter = match self.meters.entry(shape.clone()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(Arc::new(Meter::new(shape, loaded.custom)?)),
        };
        let Scenario { seed, oracle, start, .. } = loaded.scenario;
        let has_batch_jobs = loaded.scenario.model.has_batch_jobs();
        self.names.merge(loaded.names);
        self.notes.extend(loaded.scenario.notes);
        loaded.sources.into_iter().for_each(|source| self.inputs.add_source(source));
        for hook in loaded.hooks {
            if !self.hooks.iter().any(|known| is_same(known, &hook)) {
                self.hooks.push(hook);
            }
        }
        Ok(CheckedCell {
            meter: Arc::clone(meter),
            seed,
            oracle,
            start,
            has_batch_jobs,
            variant_settings: Vec::new(),
        })
    }

    /// A cell that was loaded with several values of a search's paths has the metrics of the one with most.
    fn add_alternatives(&mut self, alternatives: Vec<Loaded>) -> Result<CheckedCell, Problems> {
        let mut cells = alternatives.into_iter().map(|loaded| self.add(loaded));
        let first = cells.next().expect("a cell loads with some values, or is refused")?;
        cells.try_fold(first, |kept, cell| {
            let cell = cell?;
            let (ours, theirs) = (&kept.meter.shape, &cell.meter.shape);
            if (&ours.workloads, &ours.groups) != (&theirs.workloads, &theirs.groups) {
                let problem = Problem::new("the search's values change which groups or workloads there are");
                return Err(problem.hint("write those choices as `variants`, which are searched too").into());
            }
            let oracle = kept.oracle || cell.oracle;
            let widest = if cell.meter.names().count() > kept.meter.names().count() { cell } else { kept };
            Ok(CheckedCell { oracle, ..widest })
        })
    }
}

impl Experiment {
    /// Reads the scenario, and checks each cell and all that is asked of the results.
    pub fn prepare(study: impl Into<Study>, options: Options) -> Result<Experiment, Problems> {
        let grid = Grid::read(study.into(), &options)?;
        let design = &grid.design;
        let search = grid.search().map(|search| SearchPlan::new(search, design)).transpose()?;
        let replications = design.precision.as_ref().map_or(design.replications, |(it, _)| it.max);
        let most_runs = search.as_ref().map_or(grid.cells() * replications, |search| search.runs);
        let threads = Threads::new(options.threads, most_runs)?;
        let (mut cells, mut survey) = (Vec::new(), Survey::default());
        survey.percentiles = Percentile::names_in(design.texts_with_metrics());
        survey.inputs.add_source(grid.document.source().clone());

        let load_cell = |index| {
            let load = |values: &[String]| load(grid.scenario(index, values)?, &options);
            let loaded = match &search {
                Some(search) => search::probe(search, load)?,
                None => vec![load(&[])?],
            };
            Ok((loaded, grid.variant_settings(index)))
        };
        threads.in_order(grid.cells(), load_cell, |index, loaded| -> Result<(), Problems> {
            let (loaded, variant_settings) =
                loaded.map_err(|problems| naming_cell(problems, &grid, index))?;
            cells.push(CheckedCell { variant_settings, ..survey.add_alternatives(loaded)? });
            Ok(())
        })?;
        let Survey { hooks, mut inputs, mut notes, mut names, .. } = survey;
        if options.cell.is_some() {
            threads.run(|| excuse_by_other_cells(&mut names, &grid.study, &options))?;
        }
        names.problems().or_ok(())?;
        grid.files.paths().into_iter().try_for_each(|path| inputs.add_data(path))?;

        let meters: IndexMap<&Shape, &Meter> = cells.iter().map(|it| (&it.meter.shape, &*it.meter)).collect();
        let known: IndexSet<&str> = meters.values().flat_map(|meter| meter.names()).collect();
        let mut problems = Problems::new();
        // Another cell may have a metric that the chosen one lacks, which must not stop it from running.
        let is_whole = options.cell.is_none();
        let is_share =
            |name: &str| meters.values().any(|meter| meter.no_data.unit(name) == Some(Unit::Share));
        let named = LazyCell::new(|| Vec::from_iter((0..grid.cells()).map(|index| grid.blank_cell(index))));
        let is_tuning = search.is_some() && design.best.is_some();
        let has_cells = |expression: Expression| match expression.compares_cells() && is_whole {
            true if is_tuning => {
                Err(Problem::new("a search reports only its best cells, so none can be compared")
                    .hint("compare them in a scenario without the `search`"))
            }
            true => expression.cases(&named).map(|_| expression),
            false => Ok(expression),
        };
        let mut expect =
            conditions(&design.expect, is_whole.then_some(&known), &is_share, &has_cells, &mut problems);
        if !is_whole && expect.extract_if(.., |it| it.compares_cells()).count() > 0 {
            notes.insert("the expectations that compare cells are not checked in one cell alone".to_owned());
        }
        if options.rows().any() && is_tuning && design.best.as_ref().is_some_and(|best| best.goals.len() > 1)
        {
            let problem =
                Problem::new("rows of tasks and workunits cannot tell the points of a trade-off apart");
            problems.push(problem.hint("run one of them, with `--set` for each searched path"));
        }
        let goal = design
            .best
            .as_ref()
            .filter(|_| is_whole)
            .and_then(|best| goal(best, &known, &is_share, &mut problems));
        let precise = design.precision.iter().filter_map(|(_, metric)| metric.as_ref());
        for metric in precise.chain(design.show.iter().filter(|_| is_whole)) {
            problems.extend(check_metric(&metric.text, &known).err().map(|it| it.at(metric.span.clone())));
        }
        let observed = match grid.starts_with_first_variant() {
            true => Observations::read(&design.observed, &cells[0].meter.no_data, &mut problems),
            false => Observations::default(),
        };
        if search.is_some() && design.best.is_none() {
            problems
                .extend(design.observed.iter().filter_map(|table| table.hides_slow_work(&design.observed)));
        }
        notes.extend(design.observed.iter().filter_map(scenario::Observed::note));
        let profile = Default::default();
        problems.or_ok(Experiment {
            options,
            threads,
            grid,
            cells,
            inputs,
            hooks,
            notes,
            expect,
            goal,
            search,
            observed,
            profile,
        })
    }
}

pub(super) fn script_options(scenario: &Scenario, seed: u64, options: &Options) -> script::Options {
    let Scenario { oracle, budget, .. } = *scenario;
    script::Options {
        seed,
        interpret: options.interpret,
        oracle,
        budget,
        profile: options.profile,
        externals: options.functions.clone(),
        ..script::Options::default()
    }
}

fn load(scenario: Scenario, options: &Options) -> Result<Loaded, Problems> {
    let options = script::Options { quiet: true, ..script_options(&scenario, scenario.seed, options) };
    let scripts = Scripts::load(&scenario.model, &scenario.scripts, options)?;
    Ok(Loaded {
        custom: scripts.metrics().clone(),
        sources: scripts.sources().cloned().collect(),
        hooks: scripts.hooks(),
        names: scripts.check_names()?,
        scenario,
    })
}

/// A cell that is run alone may use a name that only another cell has, as it may in the whole experiment.
fn excuse_by_other_cells(names: &mut NameCheck, study: &Study, options: &Options) -> Result<(), Problems> {
    let grid = Grid::read(study.clone(), &Options { cell: None, seed: None, ..options.clone() })?;
    for index in 0..grid.cells() {
        if names.problems().is_empty() {
            break;
        }
        if let Ok(loaded) = grid.scenario(index, &[]).and_then(|scenario| load(scenario, options)) {
            names.excuse(loaded.names);
        }
    }
    Ok(())
}

fn is_same(one: &HookReport, other: &HookReport) -> bool {
    (&one.script, one.hook, &one.not_lowered) == (&other.script, other.hook, &other.not_lowered)
}

fn naming_cell(problems: Problems, grid: &Grid, index: usize) -> Problems {
    if grid.cells() == 1 {
        return problems;
    }
    let hint = format!("found in {}", grid.blank_cell(index).title());
    problems.iter().map(|problem| problem.clone().hint(&hint)).collect()
}

fn conditions(
    written: &[scenario::Expression],
    known: Option<&IndexSet<&str>>,
    is_share: &dyn Fn(&str) -> bool,
    check_cells: &dyn Fn(Expression) -> Result<Expression, Problem>,
    problems: &mut Problems,
) -> Vec<Expression> {
    let condition = |expression: &scenario::Expression| {
        let condition = Expression::condition(&expression.text, known)
            .and_then(|condition| condition.check_shares(is_share).map(|()| condition))
            .and_then(check_cells);
        condition.map_err(|problem| problems.push(problem.at(expression.span.clone()))).ok()
    };
    written.iter().filter_map(condition).collect()
}

fn goal(
    best: &scenario::Best,
    known: &IndexSet<&str>,
    is_share: &dyn Fn(&str) -> bool,
    problems: &mut Problems,
) -> Option<Goal> {
    let objective = |(goal, expression): &(scenario::Goal, scenario::Expression)| {
        let objective = Objective::new(&expression.text, *goal == scenario::Goal::Maximise, known);
        objective.map_err(|problem| problems.push(problem.at(expression.span.clone()))).ok()
    };
    let mut objectives = Vec::from_iter(best.goals.iter().filter_map(objective)).into_iter();
    let conditions = conditions(&best.subject_to, Some(known), is_share, &Expression::of_one_cell, problems);
    Some(Goal { first: objectives.next()?, second: objectives.next(), conditions })
}

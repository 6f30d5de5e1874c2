//! Doing a search's trials, a round at a time, and keeping what came of them.

use std::collections::{HashMap, HashSet};
use std::convert::Infallible;

use indexmap::IndexMap;
use rand::RngExt;

use super::space::{Point, Space};
use super::{Avoided, SearchPlan};
use crate::experiment::gather::{Outcome, Source, without_numbers};
use crate::experiment::grid::run_seed;
use crate::experiment::plan::{Plan, Purpose, Request, RunId};
use crate::experiment::statistics::{quantile, sorted};
use crate::experiment::threads::Threads;
use crate::experiment::{Cell, FailedRun, Metrics};
use crate::kernel::{Seed, Stream};
use crate::scenario::MAX_RUNS;

pub const TOO_LONG: &str = "the run was abandoned, since it went on for far longer than the others";
/// A trial's run is abandoned after this many times the instants of a typical one, but never before the second
/// figure.
const PATIENCE: (u64, u64) = (200, 1_000_000);
/// No cell has so late a replication, so the seeds of the runs that check an answer are fresh.
const FIRST_REPLICATION: usize = 2 * MAX_RUNS;
/// Unusable trials are said to keep to a region if they span less than this share of a range.
const NARROW: f64 = 0.7;

pub struct Tried {
    pub point: Point,
    /// Trials with the same number share their random streams.
    pub seed: usize,
    /// A cell for each run.
    pub runs: Vec<Cell>,
    /// What the search reads from the runs, as means over them, or why there is nothing to read.
    pub figures: Result<Vec<f64>, String>,
}

impl Tried {
    pub fn is_usable(&self) -> bool {
        self.figures.is_ok()
    }

    /// The mean of a figure over its runs.
    pub fn mean(&self, figure: impl Fn(&Metrics) -> Option<f64>) -> Option<f64> {
        Some(self.runs.iter().map(|run| figure(&run.metrics)).sum::<Option<f64>>()? / self.runs.len() as f64)
    }
}

/// Reads a search's figures from a cell of one run.
pub type Reader<'a> = &'a dyn Fn(&Cell) -> Result<Vec<f64>, String>;

pub struct Lab<'a> {
    pub plan: &'a Plan,
    pub search: &'a SearchPlan,
    pub space: Space,
    pub stream: Stream,
    pub trials: Vec<Tried>,
    /// The runs of the last round that were not to be had, after which no round is done.
    pub not_run: usize,
    pub first_failure: Option<FailedRun>,
    threads: &'a Threads,
    source: Source<'a>,
    seeds: usize,
    /// How many instants each run that finished has played.
    instants: Vec<f64>,
}

impl<'a> Lab<'a> {
    pub fn new(plan: &'a Plan, search: &'a SearchPlan, threads: &'a Threads, source: Source<'a>) -> Lab<'a> {
        let variants = (0..plan.cells.len()).filter_map(|cell| plan.variant(cell).cloned());
        Lab {
            plan,
            search,
            space: Space::new(search, variants.filter(|_| !plan.is_fit()).collect()),
            stream: Seed::new(plan.cells[0].seed).named("search").stream(),
            trials: Vec::new(),
            not_run: 0,
            first_failure: None,
            threads,
            source,
            seeds: 0,
            instants: Vec::new(),
        }
    }

    pub fn runs_done(&self) -> usize {
        self.trials.len() * self.search.runs_per_trial
    }

    /// Each usable trial with its figures.
    pub fn usable(&self) -> impl Iterator<Item = (&Tried, &[f64])> {
        self.trials.iter().filter_map(|trial| Some((trial, trial.figures.as_deref().ok()?)))
    }

    /// The other positions along a dimension that gave the very figures of `point`, on every seed that they shared.
    pub fn ties(&self, point: &[f64], dimension: usize) -> Vec<f64> {
        let own: HashMap<usize, &[f64]> = self
            .usable()
            .filter(|(it, _)| it.point == point)
            .map(|(it, figures)| (it.seed, figures))
            .collect();
        let differs_there =
            |other: &[f64]| (0..point.len()).all(|at| (other[at] != point[at]) == (at == dimension));
        let mut is_tied: IndexMap<u64, bool> = IndexMap::new();
        for (trial, figures) in self.usable().filter(|(it, _)| differs_there(&it.point)) {
            if let Some(&own) = own.get(&trial.seed) {
                *is_tied.entry(trial.point[dimension].to_bits()).or_insert(true) &= own == figures;
            }
        }
        is_tied.into_iter().filter(|&(_, is_tied)| is_tied).map(|(bits, _)| f64::from_bits(bits)).collect()
    }

    /// The two rounds before there is a surrogate. `sharing` trials have each seed.
    pub fn survey(&mut self, sharing: usize, read: Reader) {
        self.round(vec![self.space.middle(); self.search.pilot], 1, read);
        let scramble = self.stream.random();
        let points = (0..self.search.spread).map(|index| self.space.spread(index, scramble)).collect();
        self.round(points, sharing, read);
    }

    pub fn random_points(&mut self, count: usize) -> Vec<Point> {
        (0..count).map(|_| self.space.snap(self.space.random(&mut self.stream))).collect()
    }

    /// Tries the points in order, on a new seed after each `sharing` of them.
    pub fn round(&mut self, points: Vec<Point>, sharing: usize, read: Reader) {
        if self.not_run > 0 {
            return;
        }
        let (mut proposals, mut on_this_seed) = (Vec::new(), HashSet::new());
        for point in points {
            let values = self.space.values(&point);
            // The same settings on the same seed would only repeat a run.
            if proposals.is_empty() || on_this_seed.len() == sharing || on_this_seed.contains(&values) {
                self.seeds += 1;
                on_this_seed.clear();
            }
            on_this_seed.insert(values);
            proposals.push((self.space.round(&point), self.seeds));
        }
        let each = self.search.runs_per_trial;
        let requests: Vec<Request> = (0..proposals.len() * each)
            .map(|index| Request {
                turn: self.runs_done() + index,
                ..self.request(&proposals[index / each], index % each)
            })
            .collect();
        let (source, most_instants, mut outcomes) = (self.source, self.most_instants(), Vec::new());
        let work = |index: usize| source(&Request { most_instants, ..requests[index].clone() });
        let Ok(()) = self.threads.in_order(requests.len(), work, |_, outcome| {
            outcomes.push(outcome);
            Ok::<(), Infallible>(())
        });
        self.not_run = outcomes.iter().filter(|outcome| outcome.is_none()).count();
        let mut outcomes = outcomes.into_iter();
        for (point, seed) in proposals {
            let own: Vec<Option<Outcome>> = outcomes.by_ref().take(each).collect();
            if let Some(own) = own.into_iter().collect() {
                self.keep(point, seed, own, read);
            }
        }
    }

    fn request(&self, (point, seed): &(Point, usize), run: usize) -> Request {
        let mut values = self.space.values(point);
        values.truncate(self.space.paths);
        let replication = FIRST_REPLICATION + seed * self.search.runs_per_trial + run;
        let id = RunId { cell: self.space.cell(point), replication, values };
        Request { id, purpose: Purpose::Try, is_detailed: false, ..self.plan.request(0, 0) }
    }

    fn most_instants(&self) -> u64 {
        match &sorted(self.instants.iter().copied())[..] {
            [] => u64::MAX,
            all => (quantile(all, 0.5) as u64).saturating_mul(PATIENCE.0).max(PATIENCE.1),
        }
    }

    fn keep(&mut self, point: Point, seed: usize, outcomes: Vec<Outcome>, read: Reader) {
        let (cell, mut runs) = (self.space.cell(&point), Vec::new());
        let figures = outcomes.into_iter().map(|outcome| match outcome {
            Ok((run, _)) => {
                self.instants.push(run.instants as f64);
                runs.push(Cell::of_one_run(self.plan.workloads(cell), &run));
                match run.stuck {
                    Some(cause) => Err(format!("the work could never finish: {cause}")),
                    None => read(&runs[runs.len() - 1]),
                }
            }
            Err(failure) => {
                let cause = failure.problems.first().map_or("", |problem| problem.message()).to_owned();
                self.first_failure.get_or_insert(failure);
                Err(cause)
            }
        });
        let figures = figures.collect::<Result<Vec<Vec<f64>>, String>>().map(|each| {
            (0..each[0].len())
                .map(|index| each.iter().map(|run| run[index]).sum::<f64>() / each.len() as f64)
                .collect()
        });
        self.trials.push(Tried { point, seed, runs, figures });
    }

    pub fn avoided(&self) -> Vec<Avoided> {
        let mut kinds: IndexMap<String, (&String, Vec<&Tried>)> = IndexMap::new();
        for trial in &self.trials {
            if let Err(cause) = &trial.figures {
                kinds.entry(without_numbers(cause)).or_insert((cause, Vec::new())).1.push(trial);
            }
        }
        let avoided = |(cause, trials): (&String, Vec<&Tried>)| {
            let narrow = self.space.dimensions.iter().enumerate().filter_map(|(index, dimension)| {
                let positions = sorted(trials.iter().map(|trial| trial.point[index]));
                let (values, span) =
                    (dimension.describe(&positions), positions[positions.len() - 1] - positions[0]);
                let is_narrow =
                    if dimension.is_ordered { span < NARROW } else { Some(values.len()) < dimension.count() };
                is_narrow.then(|| (dimension.path.clone(), values))
            });
            let first = self.request(&(trials[0].point.clone(), trials[0].seed), 0).id;
            Avoided {
                cause: cause.clone(),
                trials: trials.len(),
                region: narrow.collect(),
                example: self.space.values(&trials[0].point),
                seed: run_seed(self.plan.cells[first.cell].seed, first.replication),
            }
        };
        kinds.into_values().map(avoided).collect()
    }
}

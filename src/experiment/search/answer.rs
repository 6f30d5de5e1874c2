//! What a search's trials came to, and its conclusion once the fresh runs are there.

use serde::{Deserialize, Serialize};

use super::lab::{Lab, Tried};
use super::landscape::Tolerance;
use super::space::Point;
use super::{Parameter, Search, Trial};
use crate::diagnostic::Problem;
use crate::experiment::plan::Plan;
use crate::experiment::ranking::{Contest, Goal, offered_less_than};
use crate::experiment::{Best, Cell, Doubt, FailedRun, Results};

/// A value is on the edge of its range if it is within this share of a bound.
const EDGE: f64 = 0.005;

/// What the trials of a search found. It is part of the stored format.
#[derive(Serialize, Deserialize)]
pub struct Answer {
    pub(super) findings: Search,
    /// The cells that get fresh runs. There are none if no trial was usable.
    pub cells: Vec<FoundCell>,
    pub replications: usize,
    /// `None` for a fit.
    pub(super) tolerance: Option<Tolerance>,
    pub(super) has_unlike_units: bool,
    /// The FLOP that the median trial of the survey was offered.
    #[serde(default)]
    pub(super) usual_offer: f64,
    edges: Vec<String>,
    /// The runs of the budget that were not done, if the trials were cut short.
    #[serde(skip)]
    pub not_run: usize,
    #[serde(skip)]
    failure: Option<FailedRun>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FoundCell {
    /// An index into the cells of the scenario's grid.
    pub cell: usize,
    /// The values of the searched paths: one set if they were tuned, and several plausible ones if they were fitted.
    pub draws: Vec<Vec<String>>,
}

impl Answer {
    /// An answer that has no cells yet. `judge` gives the values of each usable trial in turn, and whether it is allowed.
    pub(super) fn of(
        lab: &Lab,
        progress: Vec<(usize, f64)>,
        mut judge: impl FnMut(&Tried, &[f64]) -> (Vec<f64>, bool),
    ) -> Answer {
        let trial = |(index, tried): (usize, &Tried)| {
            let (values, allowed) =
                tried.figures.as_ref().map(|figures| judge(tried, figures)).unwrap_or_default();
            let after_runs = (index + 1) * lab.search.runs_per_trial;
            Trial { after_runs, settings: lab.space.values(&tried.point), values, allowed }
        };
        let unknown = lab.space.dimensions.iter().map(|it| Parameter {
            path: it.path.clone(),
            ordered: it.is_ordered,
            ..Parameter::default()
        });
        let findings = Search {
            budget: lab.search.runs,
            trial_runs: lab.runs_done(),
            parameters: unknown.collect(),
            progress,
            avoided: lab.avoided(),
            fit: None,
            offered_less: None,
            ruled_out: None,
            trials: lab.trials.iter().enumerate().map(trial).collect(),
        };
        Answer {
            findings,
            cells: Vec::new(),
            replications: lab.search.replications,
            tolerance: None,
            has_unlike_units: false,
            usual_offer: 0.0,
            edges: Vec::new(),
            not_run: if lab.not_run > 0 { lab.search.runs - lab.runs_done() } else { 0 },
            failure: lab.first_failure.clone(),
        }
    }

    /// Gives it its cells, which share what is left of the budget.
    pub(super) fn choose(&mut self, lab: &Lab, best: &[f64], cells: Vec<(usize, Vec<Point>)>) {
        let values = |point: &Point| lab.space.values(point)[..lab.space.paths].to_vec();
        let found = cells
            .iter()
            .map(|(cell, draws)| FoundCell { cell: *cell, draws: draws.iter().map(values).collect() });
        self.cells = found.collect();
        self.cells.dedup_by(|one, other| (one.cell, &one.draws) == (other.cell, &other.draws));
        let each = (lab.search.runs - lab.runs_done()) / self.cells.len();
        self.replications = if lab.plan.is_fit() { each / 2 * 2 } else { each };
        // Beyond a stretch that changes nothing, there is no reason to expect better.
        let on_edge = lab.space.dimensions.iter().enumerate().filter(|&(index, it)| {
            it.is_ordered && best[index].min(1.0 - best[index]) <= EDGE && lab.ties(best, index).is_empty()
        });
        self.edges = on_edge.map(|(_, dimension)| dimension.path.clone()).collect();
    }

    /// Whether it is worth keeping: all its trials were done, and they found something.
    pub fn is_final(&self) -> bool {
        self.not_run == 0 && !self.cells.is_empty()
    }

    /// Whether it can belong to this plan, as one from a file that was edited may not.
    pub fn suits(&self, plan: &Plan) -> bool {
        let suits = |found: &FoundCell| found.cell < plan.cells.len() && !found.draws.is_empty();
        plan.search.as_ref().is_some_and(|search| self.replications <= search.runs)
            && self.cells.iter().all(suits)
    }

    /// Adds what the search found to the results of its fresh runs.
    pub fn conclude(mut self, plan: &Plan, results: &mut Results) {
        let mut best = plan
            .goal
            .as_ref()
            .map_or_else(|| Best { metric: "misfit".to_owned(), ..Best::default() }, Goal::question);
        if self.cells.is_empty() && self.not_run == 0 {
            results.failures.push(self.nothing_usable(results.seed));
        } else if best.second.is_none() && !self.cells.is_empty() {
            let paths = plan.search.as_ref().map_or(0, |search| search.paths.len());
            let settings = self.findings.parameters.iter().take(paths);
            best.settings = settings.filter_map(|it| Some((it.path.clone(), it.value.clone()?))).collect();
            (best.winner, best.edges) = (Some(0), std::mem::take(&mut self.edges));
        }
        if let Some(goal) = plan.goal.as_ref().filter(|_| results.not_run == 0 && !self.cells.is_empty()) {
            self.confirm(goal, results, &mut best);
            self.findings.offered_less = best
                .winner
                .and_then(|winner| offered_less_than(&best.metric, &results.cells[winner], self.usual_offer));
        }
        if let Some((fit, first)) = self.findings.fit.as_mut().zip(results.cells.first()) {
            for observation in first.observed.iter().filter(|it| it.plausible == Some(false)) {
                if !fit.disagreeing.contains(&observation.metric) {
                    fit.disagreeing.push(observation.metric.clone());
                }
            }
            fit.fits = fit.disagreeing.is_empty();
        }
        (results.best, results.search) = (Some(best), Some(self.findings));
    }

    fn confirm(&self, goal: &Goal, results: &mut Results, best: &mut Best) {
        let contest = Contest::new(goal, &results.cells, results.replications);
        let leaves_out_more = |cell: &Cell| {
            let Some(Tolerance { most_done, most_exposure }) = self.tolerance else { return false };
            let exposure =
                |run| Some(contest.exposure(&Cell::of_one_run(&cell.workloads, run)).beside(most_done));
            let estimate = contest.estimator.estimate(cell.runs.iter().map(exposure));
            estimate.is_some_and(|it| it.mean - it.half_width.unwrap_or(0.0) > most_exposure)
        };
        if best.second.is_none() {
            let fresh = &results.cells[0];
            let doubt = contest.doubt(fresh).or(leaves_out_more(fresh).then_some(Doubt::LeftOutWork));
            let doubt = doubt.or(self.has_unlike_units.then_some(Doubt::UnlikeUnits));
            best.confirmation = Some(contest.confirmation(fresh, doubt));
        } else {
            let ranking = contest.ranking();
            let flattered = contest.flattered(&ranking);
            let is_flattered = |&index: &usize| flattered[index] || leaves_out_more(&results.cells[index]);
            let (unranked, sound): (Vec<usize>, Vec<usize>) = ranking.into_iter().partition(is_flattered);
            (best.unranked, best.front) = (unranked, contest.front(sound.into_iter()));
        }
        let chances: Vec<_> = results.cells.iter().map(|cell| contest.chances(cell)).collect();
        results.cells.iter_mut().zip(chances).for_each(|(cell, chances)| cell.conditions = chances);
    }

    fn nothing_usable(&mut self, seed: u64) -> FailedRun {
        let cause = self.findings.avoided.first().map_or("", |avoided| &avoided.cause);
        let problem = Problem::new(format!(
            "none of the {} settings that the search tried was usable",
            self.findings.trials.len()
        ))
        .hint(format!("in the first, {cause}"));
        let mut failure = self.failure.take().unwrap_or(FailedRun {
            cell: 0,
            seed,
            command: String::new(),
            problems: Default::default(),
        });
        failure.problems.push(problem);
        failure
    }
}

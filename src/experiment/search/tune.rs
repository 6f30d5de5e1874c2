//! The search for the `best` settings.

use super::acquisition::{best_of, finalists, nearest_if_hopeless, propose, trade_off};
use super::budget::FINALISTS;
use super::lab::{Lab, Tried};
use super::landscape::{Landscape, Scoring, Tolerance};
use super::surrogate::Shape;
use super::{Answer, NEARLY, effects};
use crate::experiment::Cell;
use crate::experiment::ranking::{Goal, Scorer, least_offered};
use crate::experiment::statistics::{quantile, sorted};

/// How many trials share a seed. Sharing sharpens the differences between settings, but whether a condition
/// holds on average can be learnt only from many seeds.
const SHARING: usize = 4;

pub fn tune(mut lab: Lab, goal: &Goal) -> Answer {
    let (search, scoring) = (lab.search, Scoring::new(goal));
    let read = |run: &Cell| scoring.figures(run);
    let better = scoring.contest.scorers[0].better;
    let mut shapes = vec![Shape::new(&lab.space); scoring.goals() + goal.conditions.len() + 2];
    let mut progress = Vec::new();
    let mut learn = |lab: &Lab| {
        let landscape = Landscape::fit(lab, &scoring, &mut shapes)?;
        let (_, cost) = best_of(&landscape, lab.usable().map(|(trial, _)| trial.point.clone()).collect());
        progress.extend(cost.map(|cost| (lab.runs_done(), better.cost(cost))));
        Some(landscape)
    };

    lab.survey(SHARING, &read);
    let (mut landscape, mut last_heat) = (learn(&lab), Vec::new());
    for round in 0..search.guided.len() + search.heats.len() {
        let Some(known) = landscape.as_ref().filter(|_| lab.not_run == 0) else { break };
        if let Some(&count) = search.guided.get(round) {
            let points = propose(&mut lab, known, count);
            lab.round(points, SHARING, &read);
        } else {
            last_heat = finalists(&mut lab, known, FINALISTS);
            let seeds = search.heats[round - search.guided.len()] * FINALISTS / last_heat.len();
            lab.round(vec![last_heat.clone(); seeds].concat(), last_heat.len(), &read);
        }
        landscape = learn(&lab);
    }

    let mut answer = Answer::of(&lab, progress, |trial: &Tried, figures: &[f64]| {
        let mean = |scorer: &Scorer| trial.mean(|run| scorer.value(|name| run.get(name)));
        let values = scoring.contest.scorers.iter().filter_map(mean).collect();
        (values, scoring.meets_conditions(figures))
    });
    let Some(landscape) = landscape else { return answer };
    let winners = if goal.second.is_some() {
        trade_off(&mut lab, &landscape, search.cells)
    } else {
        let has_failed =
            |point: &[f64]| lab.trials.iter().any(|trial| !trial.is_usable() && trial.point == point);
        last_heat.retain(|point| !has_failed(&lab.space.round(point)));
        if last_heat.is_empty() {
            last_heat = lab.usable().map(|(trial, _)| trial.point.clone()).collect();
        }
        vec![best_of(&landscape, last_heat).0]
    };
    let winners: Vec<_> = winners
        .into_iter()
        .map(|point| lab.space.round(&nearest_if_hopeless(&lab, &landscape, point)))
        .collect();
    answer.findings.parameters =
        effects::parameters(&lab, &landscape, &winners[0], better, goal.conditions.len());
    answer.tolerance = Some(landscape.tolerance);
    answer.findings.ruled_out = ruled_out(&lab, &scoring, landscape.tolerance);
    answer.has_unlike_units = has_unlike_units(&lab, &scoring.contest.scorers[0], &winners[0]);
    let surveyed = lab.usable().take(search.pilot + search.spread);
    answer.usual_offer = quantile(&sorted(surveyed.map(|(trial, _)| least_offered(&trial.runs[0]))), 0.5);
    answer.choose(
        &lab,
        &winners[0],
        winners.iter().map(|point| (lab.space.cell(point), vec![point.clone()])).collect(),
    );
    answer
}

/// The best trial that met the conditions, if it left out too much work and no other came near it on the first goal.
fn ruled_out(lab: &Lab, scoring: &Scoring, tolerance: Tolerance) -> Option<usize> {
    let best = |leaves_out: bool| {
        let usable = lab
            .trials
            .iter()
            .enumerate()
            .filter_map(|(index, trial)| Some((index, trial.figures.as_ref().ok()?)));
        usable
            .filter(|(_, it)| {
                scoring.meets_conditions(it) && scoring.leaves_out_too_much(it, tolerance) == leaves_out
            })
            .map(|(index, figures)| (index, figures[0]))
            .min_by(|(_, one), (_, other)| one.total_cmp(other))
    };
    let ((index, cost), (_, sound_cost)) = (best(true)?, best(false)?);
    (sound_cost - cost > NEARLY * sound_cost.abs()).then_some(index)
}

/// Whether the winner's units of work differ in size from those of most of the first trials, and the goal counts them.
fn has_unlike_units(lab: &Lab, scorer: &Scorer, winner: &[f64]) -> bool {
    let Some((own, _)) = lab.usable().find(|(trial, _)| trial.point == winner) else { return false };
    let first = lab
        .usable()
        .take(lab.search.spread)
        .map(|(trial, _)| scorer.counts_unlike_units([&own.runs[0], &trial.runs[0]]));
    2 * first.filter(|&is_unlike| is_unlike).count() > lab.search.spread
}

//! Each variant against the first. Cells share their seeds, so differences are paired.

use std::collections::HashMap;

use indexmap::IndexSet;

use super::Goal;
use super::identical::are_identical;
use super::objective::{Objective, Scorer};
use super::unsettled::MUCH_UNSETTLED;
use crate::experiment::metrics::{is_more_better, leading};
use crate::experiment::statistics::Estimator;
use crate::experiment::{Caveat, Cell, Comparison, Difference, Setting, Unit, Verdict, headline_times};

/// These follow the leading metrics and the headline times.
const COMPARED: [&str; 6] =
    ["throughput", "waste", "workunits.unfinished", "workunits.failed", "workunits.wrong", "makespan"];

/// The first `points` cells are those of the first variant.
pub fn compare(
    cells: &[Cell],
    points: usize,
    estimator: &Estimator,
    goal: Option<&Goal>,
    show: &[String],
) -> Vec<Comparison> {
    let goals = || goal.into_iter().flat_map(Goal::objectives);
    let leading = leading(show, goal.map(|goal| &*goal.first.metric), cells);
    let others = goals().map(|objective| &*objective.metric).chain(headline_times(cells)).chain(COMPARED);
    let metrics: IndexSet<&str> = leading.iter().copied().chain(others).collect();
    // Left-out work flatters a figure in the way that is better. Of a script's own, that could be either.
    let objectives = |&metric: &&str| match goals().find(|objective| objective.metric == metric) {
        Some(objective) => vec![objective.clone()],
        None if metric.starts_with("custom.") => {
            vec![Objective::of(metric, false), Objective::of(metric, true)]
        }
        None => vec![Objective::of(metric, is_more_better(metric))],
    };
    let objectives: Vec<Vec<Objective>> = leading.iter().map(objectives).collect();
    let scorers: Vec<Vec<Scorer>> =
        objectives.iter().map(|it| it.iter().map(Objective::scorer).collect()).collect();

    let comparison = |index: usize, base: usize| {
        let (cell, baseline) = (&cells[index], &cells[base]);
        let judge = |scorer| match are_identical(cells, index, base) {
            true => (Verdict::Identical, None),
            false => verdict(scorer, cell, baseline, estimator),
        };
        let difference = |(place, &metric): (usize, &&str)| {
            let estimate = estimator.difference(cell, baseline, |run| run.get(metric));
            let verdicts = scorers.get(place).into_iter().flatten().map(judge);
            let (verdict, caveat) = verdicts.max_by_key(|(_, caveat)| caveat.is_some()).unzip();
            Difference {
                metric: metric.to_owned(),
                unit: cell.metrics.unit(metric).unwrap_or(Unit::Number),
                mean: estimate.map(|estimate| estimate.mean),
                ci95: estimate.and_then(|estimate| estimate.half_width),
                verdict,
                caveat: caveat.flatten(),
            }
        };
        let differences: Vec<Difference> = metrics.iter().enumerate().map(difference).collect();
        let (verdict, caveat) = (differences[0].verdict.expect("some metric leads"), differences[0].caveat);
        Comparison { cell: index, baseline: base, differences, verdict, caveat }
    };

    // There are several baselines at a point only if the first variant has a sweep of its own.
    let point = |index: usize| Vec::from_iter(cells[index].shared_settings().map(Setting::text));
    let mut baselines: HashMap<_, Vec<usize>> = HashMap::new();
    (0..points.min(cells.len())).for_each(|index| baselines.entry(point(index)).or_default().push(index));
    let pairs = |index| baselines.get(&point(index)).into_iter().flatten().map(move |&base| (index, base));
    (points..cells.len()).flat_map(pairs).map(|(index, base)| comparison(index, base)).collect()
}

fn verdict(
    scorer: &Scorer,
    cell: &Cell,
    baseline: &Cell,
    estimator: &Estimator,
) -> (Verdict, Option<Caveat>) {
    let (metric, better, rules) = (scorer.name, scorer.better, scorer.rules(&cell.metrics));
    let flatters = |one, other| rules.iter().any(|rule| rule.flatters(one, other, estimator));
    let difference = estimator.difference(cell, baseline, |run| run.get(metric));
    let clear = difference.filter(|it| it.excludes_zero()).map(|it| it.mean);
    // A cell that is clearly worse although left-out work flatters it is worse all the more.
    let rests_on_left_out_work = match clear.map(|mean| better.cost(mean) < 0.0) {
        Some(true) => flatters(cell, baseline),
        Some(false) => flatters(baseline, cell),
        None => flatters(cell, baseline) || flatters(baseline, cell),
    };
    let is_vague =
        [cell, baseline].iter().any(|it| scorer.unsettled_share(&it.metrics) > Some(MUCH_UNSETTLED));
    let verdict = match clear {
        _ if rests_on_left_out_work => return (Verdict::CannotBeRanked, Some(Caveat::LeftOutWork)),
        _ if scorer.counts_unlike_units([cell, baseline]) => {
            return (Verdict::CannotBeRanked, Some(Caveat::UnlikeUnits));
        }
        _ if (clear.is_some() || is_vague) && scorer.could_overturn([cell, baseline]) => {
            return (Verdict::CannotBeRanked, Some(Caveat::UnsettledComputing));
        }
        Some(..0.0) => Verdict::Lower,
        Some(_) => Verdict::Higher,
        None if difference.is_some_and(|it| it.half_width.is_some()) => Verdict::NoClearDifference,
        None => Verdict::Unknown,
    };
    (verdict, None)
}

//! What the surrogates say of each tuned path: how much it matters, and how flat the optimum is along it.

use super::lab::Lab;
use super::landscape::Landscape;
use super::space::{Point, Space};
use super::surrogate::Surrogate;
use super::{CurvePoint, Parameter};
use crate::experiment::ranking::Better;
use crate::experiment::statistics::moments;

/// A value does nearly as well as the best if the goal is worse by no more than this share.
pub const NEARLY: f64 = 0.05;
const CURVE_POINTS: usize = 51;
/// How many points the variances over the whole space are estimated from.
const SAMPLES: usize = 256;
/// A dimension has an effect if the squares of its changes are this many times their variances.
const CLEAR_EFFECT: f64 = 3.0;
/// The standard deviations that a 95% interval reaches.
const REACH: f64 = 1.96;

/// `conditions` is how many of the landscape's limits are conditions.
pub fn parameters(
    lab: &Lab,
    landscape: &Landscape,
    best: &Point,
    better: Better,
    conditions: usize,
) -> Vec<Parameter> {
    let (space, (goal, warp)) = (&lab.space, &landscape.goals[0]);
    let of_goal = total_effects(space, goal);
    let of_conditions: Vec<_> =
        landscape.limits[..conditions].iter().map(|it| total_effects(space, &it.surrogate)).collect();
    let parameter = |index: usize| {
        let dimension = &space.dimensions[index];
        let own = dimension.round(best[index]);
        let mut ladder = dimension.ladder(CURVE_POINTS);
        ladder.retain(|(_, setting)| *setting != own.1);
        let place = ladder.partition_point(|(position, _)| *position < own.0);
        ladder.insert(place, own.clone());
        let moved =
            |(position, _): &(f64, String)| [&best[..index], &[*position], &best[index + 1..]].concat();
        let outlook = landscape.outlook(ladder.iter().map(moved).collect());
        let prediction = &outlook.goals[0];
        let cost = |at: usize, deviations: f64| {
            warp.undo(prediction.means[at] + deviations * prediction.deviation(at))
        };
        let is_allowed = |at: usize| outlook.log_chance(at) >= 0.5_f64.ln();

        let most = cost(place, 0.0) + NEARLY * cost(place, 0.0).abs();
        // The surrogate smooths a flat stretch into a slope, so the trials have the last word on ties.
        let ties = lab.ties(best, index);
        let is_tied = |at: usize| match dimension.is_ordered {
            true => ties.iter().any(|&tie| (tie.min(own.0)..=tie.max(own.0)).contains(&ladder[at].0)),
            false => ties.contains(&ladder[at].0),
        };
        let is_near = |&at: &usize| at == place || is_tied(at) || (is_allowed(at) && cost(at, 0.0) <= most);
        let near: Vec<usize> = match dimension.is_ordered {
            true => (0..place)
                .rev()
                .take_while(is_near)
                .chain((place..ladder.len()).take_while(is_near))
                .collect(),
            false => (0..ladder.len()).filter(is_near).collect(),
        };
        let point = |(at, (position, setting)): (usize, &(f64, String))| {
            let [one, other] = [-REACH, REACH].map(|deviations| better.cost(cost(at, deviations)));
            CurvePoint {
                setting: setting.clone(),
                position: *position,
                value: better.cost(cost(at, 0.0)),
                interval: Some((one.min(other), one.max(other))),
                allowed: is_allowed(at),
            }
        };
        Parameter {
            path: dimension.path.clone(),
            value: Some(own.1),
            ordered: dimension.is_ordered,
            range: dimension.describe(&Vec::from_iter(near.iter().map(|&at| ladder[at].0))),
            effect: Some(of_goal[index]),
            effect_on_conditions: of_conditions.iter().map(|effects| effects[index]).reduce(f64::max),
            settled: None,
            curve: ladder.iter().enumerate().map(point).collect(),
        }
    };
    (0..space.dimensions.len()).map(parameter).collect()
}

/// Sobol's total index of each dimension, by Jansen's estimator: half the mean square of the change when that
/// dimension alone is drawn anew, over the variance. It is zero unless the changes stand out from their own
/// uncertainty, since the indices of a surrogate that has fitted mere noise still add up to one.
fn total_effects(space: &Space, surrogate: &Surrogate) -> Vec<f64> {
    let points: Vec<Point> = (0..SAMPLES).map(|index| space.spread(index, 1)).collect();
    let effect = |dimension: usize| {
        let moved = |index: usize| {
            let mut moved = points[index].clone();
            moved[dimension] = space.spread(index, 2)[dimension];
            moved
        };
        let prediction =
            surrogate.predict(&Vec::from_iter(points.iter().cloned().chain((0..SAMPLES).map(moved))));
        let (before, after) = prediction.means.split_at(SAMPLES);
        let (_, variance) = moments(before).expect("there are samples");
        let squares: f64 = before.iter().zip(after).map(|(one, other)| (one - other).powi(2)).sum();
        let doubt: f64 = (0..SAMPLES).map(|index| prediction.variance_between(index, SAMPLES + index)).sum();
        let is_clear = variance > 0.0 && squares > CLEAR_EFFECT * doubt;
        if is_clear { (squares / (2 * SAMPLES) as f64 / variance).min(1.0) } else { 0.0 }
    };
    (0..space.dimensions.len()).map(effect).collect()
}

//! What tuning knows so far: a surrogate of each goal, and of each limit that good settings must keep.

use serde::{Deserialize, Serialize};
use statrs::function::erf::erfc;

use super::lab::{Lab, Tried};
use super::space::Point;
use super::surrogate::{Datum, Prediction, Shape, Surrogate};
use crate::experiment::Cell;
use crate::experiment::expectations::{Expression, Gauge};
use crate::experiment::observed::Warp;
use crate::experiment::ranking::{Better, Contest, Exposure, Goal, at_least, at_most};
use crate::experiment::statistics::{quantile, sorted};

/// What a trial that passes and one that fails count for, where only that is known of them. Their mean is
/// below zero once a tenth of the trials fail.
const PASS_AND_FAIL: (f64, f64) = (0.1, -0.9);

/// Settings are avoided unless every unusable trial is this many times as far away as some usable one.
const CLEARANCE: f64 = 3.0;
/// The logarithm of the chance where runs are expected to be unusable. No hope of a gain makes up for it.
const UNUSABLE: f64 = -1e9;

/// Reads from a run the cost of each goal, the margin of each condition, and how much work it left out.
pub struct Scoring<'a> {
    pub contest: Contest<'a>,
    conditions: Vec<(&'a Expression, Gauge)>,
}

impl<'a> Scoring<'a> {
    pub fn new(goal: &'a Goal) -> Scoring<'a> {
        let conditions = goal.conditions.iter().map(|condition| (condition, condition.gauge())).collect();
        Scoring { contest: Contest::new(goal, &[], 1), conditions }
    }

    pub fn goals(&self) -> usize {
        self.contest.scorers.len()
    }

    /// Unfinished work and unsettled computing are taken to turn out badly, so that nothing gains by them.
    pub fn figures(&self, run: &Cell) -> Result<Vec<f64>, String> {
        let (metrics, mut figures) = (&run.metrics, Vec::new());
        for scorer in &self.contest.scorers {
            let terms = scorer.terms(metrics);
            let value = scorer.value(|name| match terms.contains(&(name, Better::Higher)) {
                true => at_least(name, metrics),
                false => at_most(name, metrics),
            });
            figures.push(scorer.better.cost(value.ok_or_else(|| format!("`{}` has no data", scorer.name))?));
        }
        for (condition, gauge) in &self.conditions {
            let margins = [at_least, at_most].map(|bound| gauge.margin(|name| bound(name, metrics)));
            let [Some(one), Some(other)] = margins else {
                return Err(format!("`{}` has no data", condition.text));
            };
            figures.push(one.min(other));
        }
        let Exposure { left_out, held_back, done } = self.contest.exposure(run);
        figures.extend([left_out, held_back, done]);
        Ok(figures)
    }

    pub fn meets_conditions(&self, figures: &[f64]) -> bool {
        figures[self.goals()..][..self.conditions.len()].iter().all(|&margin| margin >= 0.0)
    }

    pub fn leaves_out_too_much(&self, figures: &[f64], tolerance: Tolerance) -> bool {
        self.exposure(figures).beside(tolerance.most_done) > tolerance.most_exposure
    }

    fn exposure(&self, figures: &[f64]) -> Exposure {
        let &[left_out, held_back, done] = figures.last_chunk().expect("an exposure comes last");
        Exposure { left_out, held_back, done }
    }
}

/// Settings keep a limit if the true mean of its surrogate is at least `least`.
pub struct Limit {
    pub surrogate: Surrogate,
    least: f64,
}

/// Where runs are usable, once some have not been.
pub struct Usability {
    surrogate: Surrogate,
    /// For each trial.
    is_usable: Vec<bool>,
}

impl Usability {
    /// `None` if all trials have been usable so far.
    pub fn fit(lab: &Lab, shape: &mut Shape) -> Option<Usability> {
        let datum = |trial| datum(trial, pass_or_fail(Tried::is_usable(trial)), 0.0);
        lab.trials.iter().any(|trial| !trial.is_usable()).then(|| Usability {
            surrogate: Surrogate::fit(shape, lab.trials.iter().map(datum).collect()),
            is_usable: lab.trials.iter().map(Tried::is_usable).collect(),
        })
    }

    /// A smooth surrogate blurs the edge of a region, so a usable trial must also be far nearer than any other.
    pub fn allows(&self, point: &[f64]) -> bool {
        let mut nearest = [f64::INFINITY; 2];
        for (distance, &is_usable) in self.surrogate.distances(point).zip(&self.is_usable) {
            nearest[usize::from(is_usable)] = distance.min(nearest[usize::from(is_usable)]);
        }
        let [unusable, usable] = nearest;
        CLEARANCE * usable <= unusable && self.surrogate.mean(point) >= 0.0
    }
}

fn pass_or_fail(passes: bool) -> f64 {
    if passes { PASS_AND_FAIL.0 } else { PASS_AND_FAIL.1 }
}

fn datum(trial: &Tried, value: f64, remoteness: f64) -> Datum<'_> {
    Datum { point: &trial.point, seed: trial.seed, value, remoteness }
}

pub struct Landscape {
    /// Each goal's surrogate is of its warped cost, so that lower is better.
    pub goals: Vec<(Surrogate, Warp)>,
    /// The conditions come first.
    pub limits: Vec<Limit>,
    usability: Option<Usability>,
    pub tolerance: Tolerance,
}

/// How much work settings may leave out.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Tolerance {
    /// The work of the trial that did most and met the conditions.
    pub most_done: f64,
    /// The greatest [`Exposure::beside`] that.
    pub most_exposure: f64,
}

impl Landscape {
    /// `shapes` has one for each goal and condition, and then two for left-out work and usability. `None` until a trial is usable.
    pub fn fit(lab: &Lab, scoring: &Scoring, shapes: &mut [Shape]) -> Option<Landscape> {
        lab.usable().next()?;
        let exposure = scoring.goals() + scoring.conditions.len();
        let column = |index: usize| sorted(lab.usable().map(|(_, figures)| figures[index]));
        let mut fit = |index: usize, read: &dyn Fn(f64) -> (f64, f64)| {
            let data = lab.usable().map(|(trial, figures)| {
                let (value, remoteness) = read(figures[index]);
                datum(trial, value, remoteness)
            });
            Surrogate::fit(&mut shapes[index], data.collect())
        };
        let goals = (0..scoring.goals()).map(|index| {
            let costs = column(index);
            let warp = cost_warp(&costs);
            let good = warp.apply(quantile(&costs, 0.25));
            (fit(index, &|cost| (warp.apply(cost), (warp.apply(cost) - good).max(0.0).powi(2))), warp)
        });
        let goals = goals.collect();
        let conditions = (scoring.goals()..exposure).map(|index| {
            let margins = column(index);
            let has_room = margins[margins.len() - 1] != 0.0;
            let sizes = sorted(margins.iter().map(|margin| margin.abs()));
            let warp = Warp {
                origin: 0.0,
                scale: quantile(&sizes, 0.8).max(1e-9 * sizes[sizes.len() - 1]).max(1e-300),
            };
            // A limit on a figure without noise, such as a number of workers, may be met exactly.
            let least_gap = sizes.iter().copied().find(|&size| size > 0.0).unwrap_or(0.0);
            let on_limit = if is_repeatable(lab, index) { least_gap / 2.0 } else { 0.0 };
            let warped = |margin: f64| warp.apply(if margin == 0.0 { on_limit } else { margin });
            let read = |margin| match has_room {
                true => (warped(margin), warped(margin).powi(2)),
                false => (pass_or_fail(margin == 0.0), 0.0),
            };
            Limit { surrogate: fit(index, &read), least: 0.0 }
        });
        let mut limits: Vec<Limit> = conditions.collect();

        // Settings may leave out one tolerance more than those that leave out least and meet the conditions.
        let any_met = lab.usable().any(|(_, figures)| scoring.meets_conditions(figures));
        let rivals = lab.usable().filter(|(_, figures)| !any_met || scoring.meets_conditions(figures));
        let most_done = rivals.map(|(_, figures)| scoring.exposure(figures).done).fold(0.0, f64::max);
        let exposure_of = |figures: &[f64]| scoring.exposure(figures).beside(most_done);
        let exposures = sorted(lab.usable().map(|(_, figures)| exposure_of(figures)));
        let (least, greatest) = (exposures[0], exposures[exposures.len() - 1]);
        let mut most_exposure = greatest + 1.0;
        if greatest > least + 1.0 {
            let data = lab.usable().map(|(trial, figures)| {
                let warped = exposure_of(figures).asinh();
                datum(trial, -warped, (warped - least.asinh()).powi(2))
            });
            let surrogate = Surrogate::fit(&mut shapes[exposure], data.collect());
            let meets = |trial: &Tried| limits.iter().all(|limit| limit.surrogate.mean(&trial.point) >= 0.0);
            let any_meets = lab.usable().any(|(trial, _)| meets(trial));
            let rivals = lab.usable().filter(|(trial, _)| !any_meets || meets(trial));
            let base = rivals.map(|(trial, _)| -surrogate.mean(&trial.point)).fold(f64::INFINITY, f64::min);
            let base = base.max(least.asinh());
            most_exposure = (base.sinh() + 1.0).max((base + surrogate.noise()).sinh());
            limits.push(Limit { surrogate, least: -most_exposure.asinh() });
        }
        Some(Landscape {
            goals,
            limits,
            usability: Usability::fit(lab, &mut shapes[exposure + 1]),
            tolerance: Tolerance { most_done, most_exposure },
        })
    }

    pub fn is_usable(&self, point: &[f64]) -> bool {
        self.usability.as_ref().is_none_or(|usability| usability.allows(point))
    }

    pub fn outlook(&self, points: Vec<Point>) -> Outlook<'_> {
        Outlook {
            goals: self.goals.iter().map(|(surrogate, _)| surrogate.predict(&points)).collect(),
            limits: self.limits.iter().map(|limit| (limit.surrogate.predict(&points), limit.least)).collect(),
            is_usable: points.iter().map(|point| self.is_usable(point)).collect(),
            points,
        }
    }

    /// The least similarity of two points in any surrogate.
    pub fn similarity(&self, one: &[f64], other: &[f64]) -> f64 {
        let surrogates = self.goals.iter().map(|it| &it.0).chain(self.limits.iter().map(|it| &it.surrogate));
        surrogates.map(|surrogate| surrogate.similarity(one, other)).fold(1.0, f64::min)
    }
}

/// Whether the trials of the same settings have all had the same figure.
fn is_repeatable(lab: &Lab, figure: usize) -> bool {
    let agrees = |(trial, figures): (&Tried, &[f64])| {
        lab.usable().all(|(other, theirs)| other.point != trial.point || theirs[figure] == figures[figure])
    };
    lab.usable().all(agrees)
}

/// Positive costs are taken by their logarithm. Others are compressed as they get far from the good ones.
fn cost_warp(sorted_costs: &[f64]) -> Warp {
    let (least, greatest) = (sorted_costs[0], sorted_costs[sorted_costs.len() - 1]);
    if least > 0.0 {
        return Warp { origin: 0.0, scale: least / 2.0 };
    }
    let widths = [quantile(sorted_costs, 0.7) - least, greatest - least];
    Warp { origin: least, scale: widths.into_iter().find(|&width| width > 0.0).unwrap_or(1.0) }
}

/// What the surrogates expect at some points.
pub struct Outlook<'a> {
    pub points: Vec<Point>,
    pub goals: Vec<Prediction<'a>>,
    limits: Vec<(Prediction<'a>, f64)>,
    is_usable: Vec<bool>,
}

impl Outlook<'_> {
    /// The logarithm of the chance that a point keeps every limit.
    pub fn log_chance(&self, index: usize) -> f64 {
        let of_limit = |(prediction, least): &(Prediction, f64)| {
            let (room, deviation) = (prediction.means[index] - least, prediction.deviation(index));
            log_normal_cdf(if deviation > 0.0 { room / deviation } else { 1e3_f64.copysign(room) })
        };
        self.limits.iter().map(of_limit).sum::<f64>() + if self.is_usable[index] { 0.0 } else { UNUSABLE }
    }

    /// By how much a point is expected to miss the limits, each on its own warped scale.
    pub fn shortfall(&self, index: usize) -> f64 {
        self.limits.iter().map(|(prediction, least)| (least - prediction.means[index]).max(0.0)).sum()
    }

    pub fn expect_trial(&mut self, index: usize) {
        let limits = self.limits.iter_mut().map(|(prediction, _)| prediction);
        self.goals.iter_mut().chain(limits).for_each(|prediction| prediction.expect_trial(index));
    }
}

pub fn normal_cdf(value: f64) -> f64 {
    erfc(-value / std::f64::consts::SQRT_2) / 2.0
}

/// Far out in the tail it goes on as a parabola, so that hopeless points can still be told apart.
fn log_normal_cdf(value: f64) -> f64 {
    const TAIL: f64 = -20.0;
    normal_cdf(value.max(TAIL)).ln() - (value.min(TAIL).powi(2) - TAIL * TAIL) / 2.0
}

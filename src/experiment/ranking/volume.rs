//! Work weighed by its size. Counts can mislead: a few jobs may be much of the work, a cell may take in less
//! than its rival, and its workunits may be larger or smaller.
//!
//! A `scope` is `workloads.<name>.`, or empty for the whole run. Runs stored in the first format have no sizes.

use super::left_out::SURVIVING_LEAD;
use crate::experiment::metrics::Over;
use crate::experiment::statistics::{Estimate, Estimator, RISK};
use crate::experiment::{Cell, Level, Run, Unit};
use crate::model::{Trend, Volume};

/// Chains are alike if their mean sizes differ by no more than this factor.
const ALIKE: f64 = 1.05;
/// The factor that is allowed when there is only one run, which cannot tell a difference from chance.
const ALIKE_IN_ONE_RUN: f64 = 1.25;
/// A smaller share of the work is not worth a mention.
const MATERIAL: f64 = 0.05;

/// The work of a scope in one of the cell's runs.
pub(super) fn volume(cell: &Cell, run: &Run, scope: &str) -> Volume {
    let wanted = scope.strip_prefix("workloads.").and_then(|rest| rest.strip_suffix('.'));
    let volumes = cell.workloads.iter().zip(&run.symptoms.volumes);
    let inside = volumes.filter(|(name, _)| wanted.is_none_or(|wanted| wanted == *name));
    inside.fold(Volume::default(), |sum, (_, more)| Volume {
        done: sum.done + more.done,
        failed: sum.failed + more.failed,
        surplus: sum.surplus + more.surplus,
        unfinished: sum.unfinished + more.unfinished,
        inherited: sum.inherited + more.inherited,
        held_back: sum.held_back.max(more.held_back),
    })
}

pub(super) fn taken_in(volume: Volume) -> f64 {
    volume.done + volume.failed + volume.surplus + volume.unfinished
}

/// The mean of a figure of the cell's runs, or zero if it has none.
pub(super) fn mean(cell: &Cell, figure: impl Fn(&Run) -> f64) -> f64 {
    cell.runs.iter().map(figure).sum::<f64>() / cell.runs.len().max(1) as f64
}

/// The FLOP that a cell did in a run, on average.
pub(super) fn work_done(cell: &Cell, scope: &str) -> f64 {
    mean(cell, |run| volume(cell, run, scope).done)
}

/// A figure of each pair of runs that share their seed.
pub(super) fn paired(
    [cell, rival]: [&Cell; 2],
    estimator: &Estimator,
    figure: impl Fn(&Run, &Run) -> Option<f64>,
) -> Option<Estimate> {
    estimator.estimate(cell.runs.iter().zip(&rival.runs).map(|(ours, theirs)| figure(ours, theirs)))
}

/// The share of the rival's work that the cell never took in, since its arrivals were held back. A cell that was
/// simply offered less has held nothing back, and nor has one that did as much with a shorter queue.
pub(super) fn held_back(cell: &Cell, rival: &Cell, scope: &str, estimator: &Estimator) -> Option<Estimate> {
    paired([cell, rival], estimator, |ours, theirs| {
        let (ours, theirs) = (volume(cell, ours, scope), volume(rival, theirs, scope));
        let gap = |of: fn(Volume) -> f64| (of(theirs) - of(ours)) / of(theirs).max(of(ours)).max(1.0);
        Some(gap(taken_in).min(gap(|it| it.done)).clamp(-theirs.held_back, ours.held_back))
    })
}

/// The share of the rival's work that the cell never took in, since it dropped more jobs from a log.
pub(super) fn dropped(cell: &Cell, rival: &Cell, scope: &str, estimator: &Estimator) -> Option<Estimate> {
    let count = |cell: &Cell| Level::Workunits.count(&cell.metrics, scope, "dropped");
    let gap = |ours: &Run, theirs: &Run| {
        Some(
            1.0 - taken_in(volume(cell, ours, scope)).max(1.0)
                / taken_in(volume(rival, theirs, scope)).max(1.0),
        )
    };
    paired([cell, rival], estimator, gap).filter(|_| count(cell) > count(rival))
}

/// If a metric counts units of work, how many times larger those of `cell` clearly are than those of `rival`.
/// It is `None` unless they are larger.
pub fn larger_units(metric: &str, cell: &Cell, rival: &Cell) -> Option<f64> {
    let metric = cell.metrics.describe(metric)?;
    let scope = metric.scope();
    let name = metric.path[if scope.is_empty() { 0 } else { 2 }..].join(".");
    let is_output = matches!(name.as_str(), "throughput" | "tasks.valid" | "workunits.done" | "chains.done");
    let is_of_level = Level::ALL.iter().any(|level| name.split('.').next() == Some(level.name()));
    let is_count = is_of_level && metric.unit == Unit::Count && metric.over() != Over::Scenario;
    if !is_output && !is_count {
        return None;
    }
    let sizes = |cell: &Cell, run: &Run| {
        let (volume, count) = (volume(cell, run, &scope), |it| Level::Chains.count(&run.metrics, &scope, it));
        let of_done = volume.done / count("done");
        // Serving small jobs first raises a count of what is done. With chains the mean size is known only to lie
        // between two figures, since unfinished chains have links that are done and links that are yet to come.
        let is_exact = is_output && !Level::Chains.applies(cell);
        let other = if is_exact { of_done } else { taken_in(volume) / count("created") };
        (of_done.is_normal() && other.is_normal()).then(|| (of_done.min(other), of_done.max(other)))
    };
    let estimator = Estimator::new(cell.runs.len(), RISK);
    let logarithm = |ours: &Run, theirs: &Run| Some((sizes(cell, ours)?.0 / sizes(rival, theirs)?.1).ln());
    let estimate = paired([cell, rival], &estimator, logarithm)?;
    let factor = estimate.mean.exp();
    let is_clear = estimate.half_width.map_or(factor > ALIKE_IN_ONE_RUN, |_| estimate.is_clearly_positive());
    (is_clear && factor > ALIKE).then_some(factor)
}

/// Whether the sizes of their units of work could explain the order of two cells. Cutting work smaller raises
/// every count of it, and packing it together lowers them.
pub fn counts_unlike_units(metric: &str, cells: [&Cell; 2]) -> bool {
    [cells, [cells[1], cells[0]]].into_iter().any(|[large, small]| {
        let counts = large.metrics.get(metric).zip(small.metrics.get(metric));
        larger_units(metric, large, small).zip(counts).is_some_and(|(factor, (of_large, of_small))| {
            of_small > 0.0
                && of_small >= of_large
                && factor.ln() > SURVIVING_LEAD * (of_small / of_large).ln()
        })
    })
}

/// The least and the most FLOP that a run can have been offered. They differ with chains, since unfinished ones have
/// links that are yet to come.
fn offered(cell: &Cell, run: &Run) -> (f64, f64) {
    let (volume, count) = (volume(cell, run, ""), |it| Level::Chains.count(&run.metrics, "", it));
    let if_all_were_done = Some(volume.done / count("done") * count("created"))
        .filter(|it| it.is_normal() && Level::Chains.applies(cell));
    let other = if_all_were_done.unwrap_or(taken_in(volume));
    (taken_in(volume).min(other), taken_in(volume).max(other))
}

/// The least FLOP that a cell's first run was offered.
pub(in crate::experiment) fn least_offered(cell: &Cell) -> f64 {
    offered(cell, &cell.runs[0]).0
}

/// The share by which a run was offered less than `theirs` FLOP. Work that it held back has a rule of its own.
fn shortfall(cell: &Cell, run: &Run, theirs: f64) -> Option<f64> {
    (theirs > 0.0 && volume(cell, run, "").held_back <= MATERIAL).then(|| 1.0 - offered(cell, run).1 / theirs)
}

/// A shortfall that is material and more than `margin` times its doubt, if the metric could be the lower for it.
fn telling(metric: &str, cell: &Cell, share: Estimate, margin: f64) -> Option<f64> {
    let is_exempt = metric.ends_with("throughput")
        || cell.metrics.describe(metric).is_some_and(|it| it.over() == Over::Scenario);
    let noise = share.half_width.map_or(ALIKE_IN_ONE_RUN - 1.0, |half_width| margin * half_width);
    (!is_exempt && share.mean > noise.max(MATERIAL)).then_some(share.mean)
}

/// The share by which a cell was clearly offered fewer FLOP than its rival, if that could explain its metric.
pub fn offered_less(metric: &str, cell: &Cell, rival: &Cell) -> Option<f64> {
    let dropped = |run: &Run| Level::Workunits.count(&run.metrics, "", "dropped");
    let gap = |ours: &Run, theirs: &Run| {
        shortfall(cell, ours, offered(rival, theirs).0).filter(|_| dropped(ours) <= dropped(theirs))
    };
    telling(metric, cell, paired([cell, rival], &Estimator::new(cell.runs.len(), RISK), gap)?, 1.0)
}

/// The same against a number of FLOP from other seeds. That has noise of its own, so the margin is doubled.
pub(in crate::experiment) fn offered_less_than(metric: &str, cell: &Cell, theirs: f64) -> Option<f64> {
    let shares = cell.runs.iter().map(|run| shortfall(cell, run, theirs));
    telling(metric, cell, Estimator::new(cell.runs.len(), RISK).estimate(shares)?, 2.0)
}

/// Whether a metric is the throughput of work that arrived over time and was all done. Its window then ends with the
/// last answer, however idle the workers were before.
pub fn is_paced_by_arrivals(metric: &str, cell: &Cell) -> bool {
    let arrived_late = |trend: &Trend| trend.unstarted.arrivals[2..].iter().any(|&count| count > 0.0);
    let is_paced = |run: &Run| run.symptoms.ran_out && run.symptoms.trends.iter().any(arrived_late);
    metric.ends_with("throughput") && cell.runs.iter().any(is_paced)
}

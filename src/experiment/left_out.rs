//! Turnaround counts only finished work, so dropping or starving work can look like speed.

use super::statistics::{Estimate, Estimator};
use super::{Cell, Metrics};

/// A share of the workunits that is material if it is more than noise.
const SMALL_SHARE: f64 = 0.01;
/// A share that is material however noisy.
const LARGE_SHARE: f64 = 0.05;
/// A share of one workload that is material, however few of all the workunits that is.
const STARVED_SHARE: f64 = 0.25;
/// The part of a lead that must be left once unfinished work is counted.
const SURVIVING_LEAD: f64 = 0.5;
/// A part of the rival's turnaround too small for hiding it to matter.
const NEGLIGIBLE_TIME: f64 = 0.02;

pub(super) const YARDSTICKS: usize = 3;
const FAILED: &[&str] = &["failed"];
const LEFT_OUT: &[&str] = &["unfinished", "failed"];
const PARTIAL_FAMILIES: [&str; 4] = ["turnaround", "wait", "chain_turnaround", "task_turnaround"];

/// The share of workunits that are unfinished or failed.
pub fn left_out(metrics: &Metrics) -> Option<f64> {
    share(metrics, "", LEFT_OUT)
}

fn share(metrics: &Metrics, scope: &str, states: &[&str]) -> Option<f64> {
    let count = |state: &&str| metrics.get(&format!("{scope}workunits.{state}"));
    Some(states.iter().map(count).sum::<Option<f64>>()? / count(&"created")?.max(1.0))
}

/// A metric that only some of the work contributes to.
#[derive(Debug)]
pub(super) struct PartialMetric {
    name: String,
    /// The metric's family, as in `workloads.dock.turnaround`, and its last part, as in `p99`.
    family: String,
    statistic: String,
    /// `workloads.<name>.`, or empty for the whole run.
    scope: String,
}

impl PartialMetric {
    pub fn new(name: &str, metrics: &Metrics) -> Option<PartialMetric> {
        let (statistic, family) = metrics.describe(name)?.path.split_last()?;
        let is_partial = match family {
            // A script's histogram may well be filled as workunits finish.
            [custom, _] if custom == "custom" => {
                metrics.describe(&format!("{}.p99", family.join("."))).is_some()
            }
            [kind] | [_, _, kind] => PARTIAL_FAMILIES.contains(&kind.as_str()),
            _ => false,
        };
        let scope = match family {
            [workloads, workload, _] if workloads == "workloads" => format!("workloads.{workload}."),
            _ => String::new(),
        };
        (is_partial && statistic != "count").then(|| PartialMetric {
            name: name.to_owned(),
            family: family.join("."),
            statistic: statistic.clone(),
            scope,
        })
    }

    /// For a turnaround, the same figure with each unfinished workunit counted at its age.
    pub fn floor(&self) -> Option<String> {
        let is_bounded = !matches!(self.statistic.as_str(), "min" | "stddev");
        (is_bounded && self.family == format!("{}turnaround", self.scope))
            .then(|| format!("{}_floor.{}", self.family, self.statistic))
    }

    /// The turnaround nearest to this metric, and its floor.
    fn turnaround(&self) -> (String, String) {
        let mean = |family| format!("{}{family}.mean", self.scope);
        match self.floor() {
            Some(floor) => (self.name.clone(), floor),
            None => (mean("turnaround"), mean("turnaround_floor")),
        }
    }

    /// Figures that are least in the cells that hide least, which are the ones to hold others against.
    pub fn yardsticks(&self, cell: &Cell) -> [Option<f64>; YARDSTICKS] {
        let scopes = [self.scope.clone()].into_iter().chain(self.inner_scopes(cell));
        let shares: Vec<_> = scopes.map(|scope| share(&cell.metrics, &scope, LEFT_OUT)).collect();
        let worst_share = shares.iter().flatten().copied().reduce(f64::max);
        [shares[0], worst_share, cell.metrics.get(&self.turnaround().1)]
    }

    fn inner_scopes(&self, cell: &Cell) -> impl Iterator<Item = String> {
        let workloads = if self.scope.is_empty() { cell.workloads.as_slice() } else { &[] };
        workloads.iter().map(|workload| format!("workloads.{workload}."))
    }

    /// Whether left-out work may be what makes `cell` look as good as it does beside `rival`.
    pub fn flatters(&self, cell: &Cell, rival: &Cell, estimator: &Estimator) -> bool {
        let excess = |scope: &str, states| estimator.difference(cell, rival, |run| share(run, scope, states));
        let exceeds = |scope: &str, limit| excess(scope, LEFT_OUT).is_some_and(|excess| excess.mean > limit);
        // Work that is merely in flight at the end hides little, and the floor counts it.
        let suspect = if self.has_overdue_work(cell) { LEFT_OUT } else { FAILED };
        excess(&self.scope, suspect).is_some_and(|excess| is_material(excess, self.tolerance(cell, rival)))
            || exceeds(&self.scope, LARGE_SHARE)
            || self.inner_scopes(cell).any(|scope| exceeds(&scope, STARVED_SHARE))
            || self.hides_age(cell, rival) == Some(true)
    }

    /// Whether an unfinished workunit is older than any that finished.
    fn has_overdue_work(&self, cell: &Cell) -> bool {
        let longest = |family| {
            let name = format!("{}{family}.max", self.scope);
            cell.runs.iter().filter_map(|run| run.metrics.get(&name)).sum::<f64>()
        };
        longest("unfinished_age") > longest("turnaround")
    }

    /// The share of the rival's workunits whose loss could not do much for its figure.
    fn tolerance(&self, cell: &Cell, rival: &Cell) -> f64 {
        let lead = lead(cell, rival, &self.name).filter(|&lead| lead > 0.0);
        let longest = rival.metrics.get(&format!("{}.max", self.family));
        match (self.statistic.as_str(), lead, longest) {
            ("max", Some(_), _) => 0.0,
            ("p99", Some(_), _) => SMALL_SHARE / 10.0,
            ("mean" | "stddev", Some(lead), Some(longest)) => {
                SMALL_SHARE.min(SURVIVING_LEAD * lead / longest)
            }
            _ => SMALL_SHARE,
        }
    }

    /// Serving the newest first leaves no more work unfinished, only older work.
    fn hides_age(&self, cell: &Cell, rival: &Cell) -> Option<bool> {
        let (turnaround, floor) = self.turnaround();
        let (apparent, real) = (lead(cell, rival, &turnaround)?, lead(cell, rival, &floor)?);
        let is_hidden = apparent - real > NEGLIGIBLE_TIME * rival.metrics.get(&turnaround)?;
        Some(is_hidden && real < SURVIVING_LEAD * apparent.max(0.0))
    }

    /// Failed work has no age, so no floor accounts for it.
    pub fn fails_more(&self, cell: &Cell, rival: &Cell, estimator: &Estimator) -> bool {
        let excess = estimator.difference(cell, rival, |run| share(run, &self.scope, FAILED));
        excess.is_some_and(|excess| is_material(excess, SMALL_SHARE))
    }

    pub fn failed_share(&self, cell: &Cell) -> Option<f64> {
        share(&cell.metrics, &self.scope, FAILED)
    }
}

fn lead(cell: &Cell, rival: &Cell, metric: &str) -> Option<f64> {
    Some(rival.metrics.get(metric)? - cell.metrics.get(metric)?)
}

fn is_material(excess: Estimate, tolerance: f64) -> bool {
    let may_be_noise = excess.half_width.is_some() && !excess.is_clearly_positive();
    excess.mean > if may_be_noise { LARGE_SHARE } else { tolerance }
}

//! Turnaround counts only finished work, so dropping or starving work can look like speed.

use super::statistics::{Estimate, Estimator};
use super::{Cell, Level, Metrics, Unit};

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
const MAKESPAN: &str = "makespan";
const FAILED: &[&str] = &["failed"];
/// What ended without a turnaround. Surplus work is the slowest of its batch.
const DROPPED: &[&str] = &["failed", "surplus"];
const LEFT_OUT: &[&str] = &["unfinished", "failed", "surplus"];

/// What a metric is measured over, and the share of that which is not done.
pub fn left_out(metric: &str, metrics: &Metrics) -> (Level, Option<f64>) {
    let level = PartialMetric::new(metric, metrics).map_or(Level::Workunits, |metric| metric.level);
    (level, share(level, metrics, "", LEFT_OUT))
}

fn share(level: Level, metrics: &Metrics, scope: &str, states: &[&str]) -> Option<f64> {
    let created = metrics.get(&format!("{scope}{}.created", level.name()))?;
    let counted: f64 = states.iter().map(|state| level.count(metrics, scope, state)).sum();
    Some(if created > 0.0 { counted / created } else { 0.0 })
}

/// A metric that only some of the work contributes to.
#[derive(Debug)]
pub(super) struct PartialMetric {
    name: String,
    level: Level,
    /// The metric's family, as in `workloads.dock.turnaround`, and its last part, as in `p99`.
    family: String,
    statistic: String,
    /// `workloads.<name>.`, or empty for the whole run.
    scope: String,
}

impl PartialMetric {
    pub fn new(name: &str, metrics: &Metrics) -> Option<PartialMetric> {
        let (statistic, family) = metrics.describe(name)?.path.split_last()?;
        let level = match family {
            // Giving work up ends a run sooner.
            [] if statistic == MAKESPAN => Level::Chains,
            // A script's histogram may well be filled as work finishes.
            [custom, _] if custom == "custom" => {
                metrics.describe(&format!("{}.p99", family.join("."))).map(|_| Level::Chains)?
            }
            [kind] | [_, _, kind] => match kind.as_str() {
                "wait" | "task_turnaround" => Level::Workunits,
                "batches" if metrics.unit(name) == Some(Unit::Seconds) => Level::Batches,
                kind => Level::ALL.into_iter().find(|level| level.turnaround() == kind)?,
            },
            _ => return None,
        };
        let scope = match family {
            [workloads, workload, _] if workloads == "workloads" => format!("workloads.{workload}."),
            _ => String::new(),
        };
        (statistic != "count").then(|| PartialMetric {
            name: name.to_owned(),
            level,
            family: family.join("."),
            statistic: statistic.clone(),
            scope,
        })
    }

    /// For a turnaround, the same figure with all that is unfinished counted at its age.
    pub fn floor(&self) -> Option<String> {
        let is_bounded = !matches!(self.statistic.as_str(), "min" | "stddev");
        (is_bounded && self.family == self.nearest_family())
            .then(|| format!("{}_floor.{}", self.family, self.statistic))
    }

    fn nearest_family(&self) -> String {
        format!("{}{}", self.scope, self.level.turnaround())
    }

    /// The turnaround nearest to this metric, and its floor.
    fn turnaround(&self) -> (String, String) {
        let family = self.nearest_family();
        match self.floor() {
            Some(floor) => (self.name.clone(), floor),
            None => (format!("{family}.mean"), format!("{family}_floor.mean")),
        }
    }

    fn share(&self, metrics: &Metrics, scope: &str, states: &[&str]) -> Option<f64> {
        // A makespan leaves nothing unfinished, and a batch that drops its surplus has what it asked for.
        share(self.level, metrics, scope, if self.name == MAKESPAN { FAILED } else { states })
    }

    /// Figures that are least in the cells that hide least, which are the ones to hold others against.
    pub fn yardsticks(&self, cell: &Cell) -> [Option<f64>; YARDSTICKS] {
        let scopes = [self.scope.clone()].into_iter().chain(self.inner_scopes(cell));
        let shares: Vec<_> = scopes.map(|scope| self.share(&cell.metrics, &scope, LEFT_OUT)).collect();
        let worst_share = shares.iter().flatten().copied().reduce(f64::max);
        [shares[0], worst_share, cell.metrics.get(&self.turnaround().1)]
    }

    fn inner_scopes(&self, cell: &Cell) -> impl Iterator<Item = String> {
        let workloads = if self.scope.is_empty() { cell.workloads.as_slice() } else { &[] };
        workloads.iter().map(|workload| format!("workloads.{workload}."))
    }

    /// Whether left-out work may be what makes `cell` look as good as it does beside `rival`.
    pub fn flatters(&self, cell: &Cell, rival: &Cell, estimator: &Estimator) -> bool {
        let excess =
            |scope: &str, states| estimator.difference(cell, rival, |run| self.share(run, scope, states));
        let exceeds = |scope: &str, limit| excess(scope, LEFT_OUT).is_some_and(|excess| excess.mean > limit);
        // Work that is merely in flight at the end hides little, and the floor counts it.
        let suspect = if self.has_overdue_work(cell) { LEFT_OUT } else { DROPPED };
        excess(&self.scope, suspect).is_some_and(|excess| is_material(excess, self.tolerance(cell, rival)))
            || exceeds(&self.scope, LARGE_SHARE)
            || self.inner_scopes(cell).any(|scope| exceeds(&scope, STARVED_SHARE))
            || self.hides_age(cell, rival) == Some(true)
    }

    /// Whether something unfinished is older than any that finished.
    fn has_overdue_work(&self, cell: &Cell) -> bool {
        let longest = |suffix| {
            let name = format!("{}{suffix}.max", self.nearest_family());
            cell.runs.iter().filter_map(|run| run.metrics.get(&name)).sum::<f64>()
        };
        longest("_floor") > longest("")
    }

    /// The share of the rival's workunits whose loss could not do much for its figure.
    fn tolerance(&self, cell: &Cell, rival: &Cell) -> f64 {
        let lead = lead(cell, rival, &self.name).filter(|&lead| lead > 0.0);
        let longest = rival.metrics.get(&format!("{}.max", self.family));
        match (self.statistic.as_str(), lead, longest) {
            ("max" | MAKESPAN, Some(_), _) => 0.0,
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
        let excess = estimator.difference(cell, rival, |run| self.share(run, &self.scope, DROPPED));
        excess.is_some_and(|excess| is_material(excess, SMALL_SHARE))
    }

    pub fn failed_share(&self, cell: &Cell) -> Option<f64> {
        self.share(&cell.metrics, &self.scope, DROPPED)
    }
}

fn lead(cell: &Cell, rival: &Cell, metric: &str) -> Option<f64> {
    Some(rival.metrics.get(metric)? - cell.metrics.get(metric)?)
}

fn is_material(excess: Estimate, tolerance: f64) -> bool {
    let may_be_noise = excess.half_width.is_some() && !excess.is_clearly_positive();
    excess.mean > if may_be_noise { LARGE_SHARE } else { tolerance }
}

//! The one rule on left-out work: no cell wins by work that it left unfinished, gave up or never took in.
//!
//! A cell is *flattered* beside a rival if it leaves out a greater share of its work, by count or by size, by
//! more than could pass for harmless. How much that is follows from what the metric is measured [`Over`].

use super::Better;
use super::volume::{self, mean, paired, taken_in, volume, work_done};
use crate::experiment::metrics::Over;
use crate::experiment::statistics::{Estimate, Estimator, RISK};
use crate::experiment::{Cell, Level, Metrics, Percentile, Run, Unit, has_no_steady_state};

/// A share of the work that is material if it is more than noise.
const SMALL_SHARE: f64 = 0.01;
/// A share that is material however noisy.
const LARGE_SHARE: f64 = 0.05;
/// A share of one workload that is material, however little of all the work that is.
const STARVED_SHARE: f64 = 0.25;
/// The part of a lead that must be left once the left-out work is allowed for.
pub(super) const SURVIVING_LEAD: f64 = 0.5;
/// A part of the rival's turnaround too small for hiding it to matter.
const NEGLIGIBLE_TIME: f64 = 0.02;
/// Work that has taken no more than this share of the time measured is young enough to be merely in flight.
const YOUNG: f64 = 0.1;
/// The [`Exposure`] of a run that has no steady state. One run can miss that, so it is well over the tolerance.
const ADRIFT: f64 = 5.0;

pub(super) const YARDSTICKS: usize = 7;

/// Whether work that is unfinished at the end counts as left out, as well as work that was given up.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::experiment) enum Unfinished {
    Counted,
    Excused,
}

/// What a metric is measured over, and the share of that which is left out.
pub fn left_out(metric: &str, metrics: &Metrics) -> Option<(Level, f64)> {
    let rule = Rule::new(metric, metrics, Better::Lower)?;
    Some((rule.level(), rule.share(metrics, &rule.scope, Unfinished::Counted)?))
}

/// The share by size of the work behind a metric that a cell leaves out. Jobs that it dropped from a log are
/// weighed by what the rival took in.
pub fn left_out_by_size(metric: &str, cell: &Cell, rival: &Cell) -> Option<f64> {
    let rule = Rule::new(metric, &cell.metrics, Better::Lower)?;
    let dropped = volume::dropped(cell, rival, &rule.scope, &Estimator::new(cell.runs.len(), RISK));
    let dropped = dropped.map_or(0.0, |it| it.mean.max(0.0));
    Some(dropped + (1.0 - dropped) * mean(cell, |run| rule.size_share(cell, run, Unfinished::Counted)))
}

/// The share of the rival's work that a cell never took in because its arrivals were held back, if that is material.
pub fn held_back(metric: &str, cell: &Cell, rival: &Cell) -> Option<f64> {
    Rule::new(metric, &cell.metrics, Better::Lower)?.held_back(
        cell,
        rival,
        &Estimator::new(cell.runs.len(), RISK),
    )
}

/// The share by which a cell did less work than its rival in the time that a bill covers, if that could explain its lead.
pub fn billed_for_less(metric: &str, cell: &Cell, rival: &Cell) -> Option<f64> {
    let rule = Rule::new(metric, &cell.metrics, Better::Lower).filter(|rule| rule.over == Over::Period)?;
    rule.covers_less(cell, rival, &Estimator::new(cell.runs.len(), RISK))
}

/// The share of the work done in the time measured that was created during the warm-up.
pub fn inherited_share(cell: &Cell) -> f64 {
    mean(cell, |run| {
        let volume = volume(cell, run, "");
        volume.inherited / (volume.inherited + volume.done).max(1.0)
    })
}

/// Whether a scope's unfinished work is so only because it arrived shortly before the end. However great a share
/// that is, as it may be of rare or batched arrivals, it says nothing about how the work is served.
pub fn is_in_flight(cell: &Cell, scope: &str, level: Level) -> bool {
    let longest = format!("{scope}{}_floor.max", level.turnaround());
    let is_young = |run: &Run| run.metrics.get(&longest).unwrap_or(0.0) < YOUNG * run.symptoms.measured_time;
    cell.runs.iter().all(is_young)
}

/// The work that one run leaves out, in a form that can be averaged over runs.
#[derive(Clone, Copy, Debug, Default)]
pub(in crate::experiment) struct Exposure {
    /// Of the work that it took in, in multiples of the excess that would flatter a cell which leads.
    pub left_out: f64,
    /// The most that it can have held back, as a share, and the FLOP that it did.
    pub held_back: f64,
    pub done: f64,
}

impl Exposure {
    pub fn greater(self, other: Exposure) -> Exposure {
        Exposure {
            left_out: self.left_out.max(other.left_out),
            held_back: self.held_back.max(other.held_back),
            done: self.done.max(other.done),
        }
    }

    /// All of it in those multiples, beside a rival that did this much work.
    pub fn beside(self, most_done: f64) -> f64 {
        self.left_out.max((1.0 - self.done / most_done.max(1.0)).min(self.held_back) / LARGE_SHARE)
    }
}

/// The rule as it applies to one metric.
#[derive(Debug)]
pub(in crate::experiment) struct Rule {
    name: String,
    over: Over,
    better: Better,
    /// Whether it is a share of a total, such as `waste`.
    is_share: bool,
    /// The name's last part, as in `p99`, and the rest, as in `workloads.dock.turnaround`.
    figure: String,
    family: String,
    /// `workloads.<name>.`, or empty for the whole run.
    scope: String,
    /// Whether the user has said how much work is enough, so that taking in less than a rival is no fault.
    has_quota: bool,
}

impl Rule {
    /// `None` for an unknown metric.
    pub fn new(name: &str, metrics: &Metrics, better: Better) -> Option<Rule> {
        let metric = metrics.describe(name)?;
        let (figure, family) = metric.path.split_last()?;
        Some(Rule {
            name: name.to_owned(),
            over: metric.over(),
            better,
            is_share: metric.unit == Unit::Share,
            figure: figure.clone(),
            family: family.join("."),
            // Any workload's work may come to a group.
            scope: Some(metric.scope()).filter(|scope| scope.starts_with("workloads.")).unwrap_or_default(),
            has_quota: false,
        })
    }

    /// Allows for the metrics that the conditions of `best` read.
    pub fn given_conditions<'a>(self, mut metrics: impl Iterator<Item = &'a str>) -> Rule {
        Rule { has_quota: metrics.any(|name| name.rsplit('.').next() == Some("throughput")), ..self }
    }

    fn level(&self) -> Level {
        match self.over {
            Over::Finished(level) | Over::Completion(level) => level,
            Over::Scenario | Over::Work | Over::SettledWork | Over::Period => Level::Chains,
        }
    }

    fn is_total(&self) -> bool {
        matches!(self.over, Over::Work | Over::SettledWork | Over::Period)
    }

    /// For a turnaround, the same figure with all that is unfinished counted at its age.
    pub fn floor(&self) -> Option<String> {
        let is_bounded = !matches!(self.figure.as_str(), "count" | "min" | "stddev");
        (is_bounded && self.family == self.nearest_family())
            .then(|| format!("{}_floor.{}", self.family, self.figure))
    }

    fn nearest_family(&self) -> String {
        format!("{}{}", self.scope, self.level().turnaround())
    }

    /// The turnaround nearest to this metric, and its floor.
    fn turnaround(&self) -> (String, String) {
        let family = self.nearest_family();
        match self.floor() {
            Some(floor) => (self.name.clone(), floor),
            None => (format!("{family}.mean"), format!("{family}_floor.mean")),
        }
    }

    /// Whether work that ends in this state is left out.
    fn leaves_out(&self, state: &str, unfinished: Unfinished) -> bool {
        match (state, self.over) {
            // A count of such work hides none of it.
            (state, _) if state == self.figure => false,
            (_, Over::Scenario) => false,
            ("unfinished", _) => unfinished == Unfinished::Counted,
            // A batch that stops its surplus has what it asked for.
            ("surplus", Over::Completion(_) | Over::Finished(Level::Batches)) => false,
            _ => true,
        }
    }

    /// The share by size of the work that one of the cell's runs leaves out.
    fn size_share(&self, cell: &Cell, run: &Run, unfinished: Unfinished) -> f64 {
        let volume = volume(cell, run, &self.scope);
        let parts =
            [("unfinished", volume.unfinished), ("failed", volume.failed), ("surplus", volume.surplus)];
        let left_out = parts.into_iter().filter(|(state, _)| self.leaves_out(state, unfinished));
        left_out.map(|(_, size)| size).sum::<f64>() / taken_in(volume).max(1.0)
    }

    /// The share by count of a scope's work that is left out.
    fn share(&self, metrics: &Metrics, scope: &str, unfinished: Unfinished) -> Option<f64> {
        let counts = |state: &&str| self.leaves_out(state, unfinished);
        let part = |level: Level, states: &[&str], dropped: f64| {
            let all = metrics.get(&format!("{scope}{}.created", level.name()))? + dropped;
            let states = states.iter().copied().filter(counts);
            let left_out = states.map(|state| level.count(metrics, scope, state)).sum::<f64>() + dropped;
            Some(if all > 0.0 { left_out / all } else { 0.0 })
        };
        let dropped = Level::Workunits.count(metrics, scope, "dropped");
        match self.level() {
            // A batch with failed chains has a time, which may be the shorter for them.
            Level::Batches => {
                Some(part(Level::Batches, &["unfinished"], 0.0)? + part(Level::Chains, &["failed"], dropped)?)
            }
            level => part(level, &["unfinished", "failed", "surplus"], dropped),
        }
    }

    /// Figures that are least in the cells that hide least, which are the ones to hold others against.
    pub fn yardsticks(&self, cell: &Cell) -> [Option<f64>; YARDSTICKS] {
        let scopes = [self.scope.clone()].into_iter().chain(self.inner_scopes(cell));
        let shares: Vec<_> = scopes.map(|it| self.share(&cell.metrics, &it, Unfinished::Counted)).collect();
        let worst_share = shares.iter().flatten().copied().reduce(f64::max);
        let last = if self.is_total() { self.given_up(cell) } else { cell.metrics.get(&self.turnaround().1) };
        let by_size = mean(cell, |run| self.size_share(cell, run, Unfinished::Counted));
        let covered = self.is_spent().then(|| -mean(cell, |run| self.covered(cell, run)));
        let is_adrift = Some(f64::from(self.is_adrift(cell)));
        [shares[0], worst_share, last, Some(by_size), Some(-work_done(cell, &self.scope)), covered, is_adrift]
    }

    /// Whether it is a time that would be ever longer in a longer run. The work that piles up is done only once
    /// arrivals have stopped, so none of it is unfinished.
    fn is_adrift(&self, cell: &Cell) -> bool {
        matches!(self.over, Over::Finished(_)) && self.better == Better::Lower && has_no_steady_state(cell)
    }

    /// Whether it is a total that is minimised, and so the lower for any work that it does not cover.
    fn is_spent(&self) -> bool {
        self.is_total() && !self.is_share && self.better == Better::Lower
    }

    /// The work that a total covers in one run, for each unit that the run took in after its warm-up.
    fn covered(&self, cell: &Cell, run: &Run) -> f64 {
        let volume = volume(cell, run, &self.scope);
        let inherited = if self.over == Over::Period { volume.inherited } else { 0.0 };
        (taken_in(volume) - volume.unfinished + inherited) / taken_in(volume).max(1.0)
    }

    /// The share of the rival's work that a cell's total does not cover, since it was done during the warm-up or is yet to
    /// be done, if that could explain half of a clear lead.
    fn covers_less(&self, cell: &Cell, rival: &Cell, estimator: &Estimator) -> Option<f64> {
        let is_clear = |it: &Estimate| it.mean > 0.0 && (it.half_width.is_none() || it.is_clearly_positive());
        let lead = estimator.difference(rival, cell, |run| run.get(&self.name)).filter(is_clear)?;
        let gap = |ours: &Run, theirs: &Run| {
            let (ours, theirs) = (self.covered(cell, ours), self.covered(rival, theirs));
            (theirs > 0.0).then(|| 1.0 - ours / theirs)
        };
        let share = paired([cell, rival], estimator, gap).filter(is_clear)?.mean;
        (self.is_spent() && share * rival.metrics.get(&self.name)? > SURVIVING_LEAD * lead.mean)
            .then_some(share)
    }

    fn inner_scopes(&self, cell: &Cell) -> impl Iterator<Item = String> {
        let workloads = if self.scope.is_empty() { cell.workloads.as_slice() } else { &[] };
        workloads.iter().map(|workload| format!("workloads.{workload}."))
    }

    /// What a cell of a single run leaves out. A search steers by this, since it has no rival on the same seeds.
    pub fn exposure(&self, cell: &Cell, unfinished: Unfinished) -> Exposure {
        let run = &cell.runs[0];
        let share = |scope: &str, unfinished| self.share(&run.metrics, scope, unfinished).unwrap_or(0.0);
        let chains = Level::Chains.count(&run.metrics, &self.scope, "created").max(1.0);
        let tolerance = match (self.over, self.figure.as_str()) {
            (Over::Scenario | Over::Completion(_), _) | (Over::Finished(_), "max") => 0.5 / chains,
            (Over::Finished(_), figure) if let Some(it) = Percentile::named(figure) => {
                it.tolerance(SMALL_SHARE)
            }
            _ => SMALL_SHARE,
        };
        let by_size = self.size_share(cell, run, Unfinished::Excused) / SMALL_SHARE;
        let given_up = by_size.max(share(&self.scope, Unfinished::Excused) / tolerance);
        if self.is_total() && self.better == Better::Higher {
            return Exposure { left_out: given_up, ..Exposure::default() };
        }
        let served = self.inner_scopes(cell).filter(|scope| !is_in_flight(cell, scope, self.level()));
        let starved = served.map(|scope| share(&scope, Unfinished::Counted) / STARVED_SHARE);
        let limit = if self.has_overdue_work(cell) { tolerance } else { LARGE_SHARE };
        let left_out = match unfinished {
            Unfinished::Counted => {
                starved.fold(given_up.max(share(&self.scope, unfinished) / limit), f64::max)
            }
            Unfinished::Excused => given_up,
        };
        let left_out = if self.is_adrift(cell) { left_out.max(ADRIFT) } else { left_out };
        let volume = volume(cell, run, &self.scope);
        match self.has_quota || self.over == Over::Scenario {
            true => Exposure { left_out, ..Exposure::default() },
            false => Exposure { left_out, held_back: volume.held_back, done: volume.done },
        }
    }

    /// Whether left-out work may be what makes `cell` look as good as it does beside `rival`.
    pub fn flatters(&self, cell: &Cell, rival: &Cell, estimator: &Estimator) -> bool {
        let excess = |scope: &str, unfinished| {
            estimator.difference(cell, rival, |run| self.share(run, scope, unfinished))
        };
        let exceeds_tolerance = |unfinished| {
            self.leaves_out_more([cell, rival], unfinished, self.tolerance(cell, rival), estimator)
        };
        let lead = || estimator.difference(rival, cell, |run| Some(self.better.cost(run.get(&self.name)?)));
        if self.is_share && lead().is_none_or(|lead| lead.mean <= lead.half_width.unwrap_or(0.0)) {
            // Doing less work makes no share smaller by itself, so without a lead there is nothing to explain.
            return false;
        }
        if self.is_total() && self.better == Better::Higher {
            // Work that is still waiting adds to no total. Giving work up frees workers, or ends the run sooner.
            let unfinished = if ran_out(cell) { Unfinished::Counted } else { Unfinished::Excused };
            return self.lead(cell, rival, &self.name) > Some(0.0) && exceeds_tolerance(unfinished);
        }
        if self.covers_less(cell, rival, estimator).is_some()
            || self.is_adrift(cell) && !self.is_adrift(rival)
        {
            return true;
        }
        let done = |cell: &Cell| Level::Chains.count(&cell.metrics, &self.scope, "done");
        let starves = |scope: String| {
            let unfinished = if is_in_flight(cell, &scope, self.level()) {
                Unfinished::Excused
            } else {
                Unfinished::Counted
            };
            excess(&scope, unfinished).is_some_and(|it| it.mean > STARVED_SHARE)
                || self.holds_back(cell, rival, &scope, estimator).is_some_and(|share| share > STARVED_SHARE)
        };
        let starves_a_workload = self.inner_scopes(cell).any(starves);
        if self.is_total()
            && done(cell) > done(rival)
            && work_done(cell, &self.scope) >= work_done(rival, &self.scope)
        {
            // It has the greater share left over only because it was offered more.
            return starves_a_workload;
        }
        // Work that is merely in flight at the end hides little, and the floor counts it. Giving up work hides
        // no more than the rival does by leaving the same work overdue.
        let leaves_out_more = if self.has_overdue_work(cell) {
            exceeds_tolerance(Unfinished::Counted)
        } else {
            exceeds_tolerance(Unfinished::Excused)
                && (!self.has_overdue_work(rival) || exceeds_tolerance(Unfinished::Counted))
        };
        let excess = excess(&self.scope, Unfinished::Counted).map_or(0.0, |it| it.mean);
        // A rival that held back more than that hides less only by taking in less.
        let rival_holds_back = || self.held_back(rival, cell, estimator) > Some(excess);
        let hides_more = leaves_out_more || excess > LARGE_SHARE || self.hides_age(cell, rival) == Some(true);
        hides_more && !rival_holds_back()
            || starves_a_workload
            || self.held_back(cell, rival, estimator).is_some()
    }

    /// Whether the cell leaves out a materially greater share than the rival, by count or by size.
    fn leaves_out_more(
        &self,
        cells: [&Cell; 2],
        unfinished: Unfinished,
        tolerance: f64,
        estimator: &Estimator,
    ) -> bool {
        let [cell, rival] = cells;
        let by_count = estimator.difference(cell, rival, |run| self.share(run, &self.scope, unfinished));
        let by_size = |unfinished| {
            paired(cells, estimator, |ours, theirs| {
                Some(self.size_share(cell, ours, unfinished) - self.size_share(rival, theirs, unfinished))
            })
        };
        // Large jobs are the likeliest to be in flight, so a little unfinished work weighs more than it hides.
        let least = if unfinished == Unfinished::Counted { LARGE_SHARE } else { SMALL_SHARE };
        let is_heavy = |excess: Option<Estimate>, least: f64| {
            excess.is_some_and(|it| is_material(it, tolerance.max(least)))
        };
        by_count.is_some_and(|it| is_material(it, tolerance))
            || is_heavy(by_size(unfinished), least)
            || is_heavy(by_size(Unfinished::Excused), SMALL_SHARE)
                && is_heavy(by_size(unfinished), SMALL_SHARE)
            || is_heavy(volume::dropped(cell, rival, &self.scope, estimator), SMALL_SHARE)
    }

    fn held_back(&self, cell: &Cell, rival: &Cell, estimator: &Estimator) -> Option<f64> {
        self.holds_back(cell, rival, &self.scope, estimator)
    }

    /// The share of the rival's work in a scope that the cell held back, if that could explain its figure.
    fn holds_back(&self, cell: &Cell, rival: &Cell, scope: &str, estimator: &Estimator) -> Option<f64> {
        if self.has_quota || self.over == Over::Scenario {
            return None;
        }
        let share = volume::held_back(cell, rival, scope, estimator)?;
        let is_clear =
            share.half_width.is_none() || share.is_clearly_positive() || share.mean > STARVED_SHARE;
        // A total grows with the work, so it can be scaled up to as much as the rival did.
        let lead_survives = || {
            let (ours, theirs) = (cell.metrics.get(&self.name)?, rival.metrics.get(&self.name)?);
            Some(ours <= theirs && theirs - ours / (1.0 - share.mean) >= SURVIVING_LEAD * (theirs - ours))
        };
        let is_harmless = self.is_total() && !self.is_share && lead_survives() == Some(true);
        (is_clear && share.mean > LARGE_SHARE && !is_harmless).then_some(share.mean)
    }

    /// Whether something unfinished is older than any that finished.
    fn has_overdue_work(&self, cell: &Cell) -> bool {
        let longest = |suffix| {
            let name = format!("{}{suffix}.max", self.nearest_family());
            cell.runs.iter().filter_map(|run| run.metrics.get(&name)).sum::<f64>()
        };
        longest("_floor") > longest("")
    }

    /// The share of the rival's work whose loss could not do much for its figure.
    fn tolerance(&self, cell: &Cell, rival: &Cell) -> f64 {
        let Some(lead) = self.lead(cell, rival, &self.name).filter(|&lead| lead > 0.0) else {
            return if self.is_total() { LARGE_SHARE } else { SMALL_SHARE };
        };
        let explaining_half = |metric: &str| {
            rival.metrics.get(metric).map_or(f64::INFINITY, |value| SURVIVING_LEAD * lead / value.abs())
        };
        match (self.over, self.figure.as_str()) {
            (Over::Scenario | Over::Completion(_), _) | (Over::Finished(_), "max") => 0.0,
            (Over::Finished(_), figure) if let Some(it) = Percentile::named(figure) => {
                it.tolerance(SMALL_SHARE)
            }
            (Over::Finished(_), "mean" | "stddev") => {
                explaining_half(&format!("{}.max", self.family)).min(SMALL_SHARE)
            }
            (Over::Finished(_), _) => SMALL_SHARE,
            // A rate is then taken up to the last finish, which is a time of completion.
            _ if self.better == Better::Higher && ran_out(cell) => 0.0,
            _ => explaining_half(&self.name).min(LARGE_SHARE),
        }
    }

    /// Serving the newest first leaves no more work unfinished, only older work.
    fn hides_age(&self, cell: &Cell, rival: &Cell) -> Option<bool> {
        if self.better == Better::Higher || !matches!(self.over, Over::Finished(_) | Over::Completion(_)) {
            return None;
        }
        let (turnaround, floor) = self.turnaround();
        let (apparent, real) = (self.lead(cell, rival, &turnaround)?, self.lead(cell, rival, &floor)?);
        let is_hidden = apparent - real > NEGLIGIBLE_TIME * rival.metrics.get(&turnaround)?;
        Some(
            is_hidden
                && real < SURVIVING_LEAD * apparent.max(0.0)
                && self.rival_hides_as_much(cell, rival) != Some(true),
        )
    }

    /// A floor has no age for work that was given up, so it is too low in a rival that gives up the very work
    /// that the cell leaves unfinished.
    fn rival_hides_as_much(&self, cell: &Cell, rival: &Cell) -> Option<bool> {
        let name = |figure: &str| format!("{}{figure}", self.nearest_family());
        let hidden =
            self.lead(cell, rival, &name(".mean"))? - self.lead(cell, rival, &name("_floor.mean"))?;
        let given_up = self.given_up(rival)? - self.given_up(cell)?;
        Some(given_up > 0.0 && given_up * cell.metrics.get(&name("_floor.max"))? > SURVIVING_LEAD * hidden)
    }

    /// Work that was given up or held back has no age, so no floor accounts for it.
    pub fn gives_up_more(&self, cell: &Cell, rival: &Cell, estimator: &Estimator) -> bool {
        self.leaves_out_more([cell, rival], Unfinished::Excused, SMALL_SHARE, estimator)
            || self.held_back(cell, rival, estimator).is_some()
            || self.is_adrift(cell) && !self.is_adrift(rival)
    }

    /// Whether all that the cell leaves out beyond the rival is a little unfinished work.
    pub fn is_slightly_behind(&self, cell: &Cell, rival: &Cell, estimator: &Estimator) -> bool {
        !self.gives_up_more(cell, rival, estimator)
            && !self.leaves_out_more([cell, rival], Unfinished::Counted, LARGE_SHARE, estimator)
    }

    pub fn given_up(&self, cell: &Cell) -> Option<f64> {
        self.share(&cell.metrics, &self.scope, Unfinished::Excused)
    }

    fn lead(&self, cell: &Cell, rival: &Cell, metric: &str) -> Option<f64> {
        Some(self.better.cost(rival.metrics.get(metric)? - cell.metrics.get(metric)?))
    }
}

fn ran_out(cell: &Cell) -> bool {
    cell.runs.iter().any(|run| run.symptoms.ran_out)
}

fn is_material(excess: Estimate, tolerance: f64) -> bool {
    let may_be_noise = excess.half_width.is_some() && !excess.is_clearly_positive();
    excess.mean > if may_be_noise { LARGE_SHARE } else { tolerance }
}

//! Which cells qualify for `best`, and which of them may owe their place to left-out work.

use super::Better;
use super::best::Goal;
use super::left_out::{Exposure, Rule, Unfinished, YARDSTICKS};
use super::objective::{Objective, Scorer};
use super::unsettled::settling_range;
use crate::experiment::expectations::{Evaluator, Expression};
use crate::experiment::statistics::{Estimator, RISK, chance_not_negative, moments};
use crate::experiment::{Cell, ConditionChance, Confirmation, Doubt, Metrics};

/// A cell with this much more of its computing unsettled than a rival is the one whose figure is in doubt.
const MORE_UNSETTLED: f64 = 0.02;
/// Stands for a value so large that no condition which sets a limit allows it.
const HUGE: f64 = 1e100;

pub(in crate::experiment) struct Contest<'a> {
    goal: &'a Goal,
    /// One for each goal.
    pub scorers: Vec<Scorer<'a>>,
    conditions: Vec<Evaluator>,
    pub cells: &'a [Cell],
    replications: usize,
    pub estimator: Estimator,
}

/// A metric as low as it could turn out, once the unsettled computing is known.
pub fn at_least(name: &str, metrics: &Metrics) -> Option<f64> {
    settling_range(name, metrics).map(|it| *it.start()).or(metrics.get(name))
}

/// A metric as high as the unsettled computing could make it, or as the unfinished work is known to.
pub fn at_most(name: &str, metrics: &Metrics) -> Option<f64> {
    let floor = Rule::new(name, metrics, Better::Lower).and_then(|rule| metrics.get(&rule.floor()?));
    let bound = floor.or(settling_range(name, metrics).map(|it| *it.end()));
    metrics.get(name).map(|value| bound.map_or(value, |bound| bound.max(value)))
}

impl<'a> Contest<'a> {
    pub fn new(goal: &'a Goal, cells: &'a [Cell], replications: usize) -> Contest<'a> {
        Contest {
            goal,
            scorers: goal.objectives().map(Objective::scorer).collect(),
            conditions: goal.conditions.iter().map(Expression::compile).collect(),
            cells,
            replications,
            estimator: Estimator::new(replications, RISK),
        }
    }

    fn meets_conditions(&self, metric: impl Fn(&str) -> Option<f64>) -> bool {
        self.conditions.iter().all(|condition| condition.check(&metric).passed)
    }

    fn has_data(&self, cell: &Cell) -> bool {
        cell.runs.len() == self.replications && self.scorers.iter().all(|it| it.cost(&cell.metrics).is_some())
    }

    pub fn qualifies(&self, cell: &Cell) -> bool {
        self.has_data(cell) && self.meets_conditions(|name| cell.metrics.get(name))
    }

    /// Lower is better. The cell must qualify.
    fn costs(&self, index: usize) -> Vec<f64> {
        self.scorers.iter().filter_map(|scorer| scorer.cost(&self.cells[index].metrics)).collect()
    }

    /// The cells that qualify, best first.
    pub fn ranking(&self) -> Vec<usize> {
        let qualified = (0..self.cells.len()).filter(|&index| self.qualifies(&self.cells[index]));
        let mut costs: Vec<(usize, Vec<f64>)> = qualified.map(|index| (index, self.costs(index))).collect();
        costs.sort_by(|(_, one), (_, other)| one.partial_cmp(other).expect("metrics are finite"));
        costs.into_iter().map(|(index, _)| index).collect()
    }

    /// Of some cells in the order of the ranking, those that no other beats on both goals.
    pub fn front(&self, ranked: impl Iterator<Item = usize>) -> Vec<usize> {
        let mut least = f64::INFINITY;
        let is_best_so_far = |&index: &usize| {
            let (cost, before) = (self.costs(index)[1], least);
            least = least.min(cost);
            cost < before
        };
        ranked.filter(is_best_so_far).collect()
    }

    /// Whether the conditions would hold whatever became of the unfinished work and the unsettled computing.
    fn surely_meets_conditions(&self, metrics: &Metrics) -> bool {
        self.meets_conditions(|name| at_least(name, metrics))
            && self.meets_conditions(|name| at_most(name, metrics))
    }

    /// Whether the conditions are met only because this metric is no worse.
    fn depends_on(&self, metrics: &Metrics, metric: &str, better: Better) -> bool {
        !self
            .meets_conditions(|name| if name == metric { Some(better.cost(HUGE)) } else { metrics.get(name) })
    }

    fn condition_terms(&self) -> impl Iterator<Item = (&str, Better)> {
        self.goal.condition_metrics().flat_map(|name| [(name, Better::Lower), (name, Better::Higher)])
    }

    fn given_conditions(&self, rule: Rule) -> Rule {
        rule.given_conditions(self.goal.condition_metrics())
    }

    /// What a cell of a single run leaves out, by the strictest of the rules for the goals and the conditions.
    pub fn exposure(&self, run: &Cell) -> Exposure {
        let metrics = &run.metrics;
        let of_goals = self
            .scorers
            .iter()
            .flat_map(|scorer| scorer.rules(metrics))
            .map(|rule| (Unfinished::Counted, rule));
        let is_limited = |&(name, better): &(&str, Better)| {
            let limits = |condition: &Evaluator| {
                let holds = |value| {
                    condition.check(|it| if it == name { Some(value) } else { metrics.get(it) }).passed
                };
                holds(better.cost(-HUGE)) && !holds(better.cost(HUGE))
            };
            self.conditions.iter().any(limits)
        };
        let limited = self.condition_terms().filter(is_limited);
        let of_conditions = limited.filter_map(|(name, better)| Rule::new(name, metrics, better));
        // A condition must hold of its floor too, which stands in for the unfinished work.
        let of_conditions = of_conditions
            .map(|rule| (rule.floor().map_or(Unfinished::Counted, |_| Unfinished::Excused), rule));
        let exposures = of_goals
            .chain(of_conditions)
            .map(|(unfinished, rule)| self.given_conditions(rule).exposure(run, unfinished));
        exposures.fold(Exposure::default(), Exposure::greater)
    }

    /// For each cell, whether its rank, or its meeting the conditions, may rest on left-out work or on
    /// unsettled computing.
    pub fn flattered(&self, ranking: &[usize]) -> Vec<bool> {
        let ranked = || ranking.iter().map(|&index| &self.cells[index]);
        let least = |figure: &dyn Fn(&Cell) -> Option<f64>| {
            let figures = ranked().filter_map(|cell| Some((cell, figure(cell)?)));
            figures.min_by(|(_, one), (_, other)| one.total_cmp(other)).map(|(cell, _)| cell)
        };
        let mut flattered = vec![false; self.cells.len()];
        let mut mark = |is_flattered: &dyn Fn(&Cell) -> bool| {
            ranking.iter().for_each(|&index| flattered[index] |= is_flattered(&self.cells[index]));
        };

        for scorer in &self.scorers {
            for rule in ranked().take(1).flat_map(|leader| scorer.rules(&leader.metrics)) {
                let rule = self.given_conditions(rule);
                for rival in (0..YARDSTICKS).filter_map(|which| least(&|cell| rule.yardsticks(cell)[which])) {
                    mark(&|cell| rule.flatters(cell, rival, &self.estimator));
                }
            }
            let unsettled = |cell: &Cell| scorer.unsettled_share(&cell.metrics);
            if let Some(rival) = least(&unsettled) {
                let limit = unsettled(rival).map(|share| share + MORE_UNSETTLED);
                mark(&|cell| unsettled(cell) > limit && scorer.could_overturn([cell, rival]));
            }
        }
        for (name, better) in self.condition_terms() {
            let Some(rule) = ranked().find_map(|cell| Rule::new(name, &cell.metrics, better)) else {
                continue;
            };
            let rule = self.given_conditions(rule);
            // A floor stands in for unfinished work, which leaves only the work given up to compare.
            let flatters = if rule.floor().is_some() { Rule::gives_up_more } else { Rule::flatters };
            let rivals = (0..YARDSTICKS).map(|which| least(&|cell| rule.yardsticks(cell)[which]));
            for rival in rivals.chain([least(&|cell| rule.given_up(cell))]).flatten() {
                mark(&|cell| {
                    flatters(&rule, cell, rival, &self.estimator)
                        && self.depends_on(&cell.metrics, name, better)
                });
            }
        }
        mark(&|cell| !self.surely_meets_conditions(&cell.metrics));
        flattered
    }

    /// Whether a cell that leads, and was set aside, is merely in doubt. One that gave work up or fell far behind
    /// with it is out of the running, and so is one that would lose with its unfinished work counted.
    pub fn may_yet_win(&self, leader: usize, winner: usize) -> bool {
        let (leader, winner, scorer) = (&self.cells[leader], &self.cells[winner], &self.scorers[0]);
        let cost = |cell: &Cell| Some(scorer.better.cost(scorer.value(|name| at_most(name, &cell.metrics))?));
        let of_conditions =
            self.condition_terms().filter_map(|(name, better)| Rule::new(name, &leader.metrics, better));
        let mut rules = scorer
            .rules(&leader.metrics)
            .into_iter()
            .chain(of_conditions)
            .map(|rule| self.given_conditions(rule));
        self.surely_meets_conditions(&leader.metrics)
            && cost(leader) < cost(winner)
            && rules.all(|rule| rule.is_slightly_behind(leader, winner, &self.estimator))
    }

    /// What is wrong with a winner's fresh runs, taken by themselves.
    pub fn doubt(&self, fresh: &Cell) -> Option<Doubt> {
        if !self.has_data(fresh) {
            return Some(Doubt::NoData);
        }
        (!(self.qualifies(fresh) && self.surely_meets_conditions(&fresh.metrics)))
            .then_some(Doubt::FailsCondition)
    }

    pub fn confirmation(&self, fresh: &Cell, doubt: Option<Doubt>) -> Confirmation {
        let metric = self.scorers[0].name;
        Confirmation {
            runs: fresh.runs.len(),
            mean: fresh.metrics.get(metric),
            ci95: fresh.ci95.get(metric),
            conditions: self.chances(fresh),
            holds: doubt.is_none(),
            doubt,
            rival: None,
        }
    }

    /// The chance is that of Student's t, for the margin of the means beside the spread of the runs' margins.
    pub fn chances(&self, cell: &Cell) -> Vec<ConditionChance> {
        let chance = |condition: &Expression| {
            let gauge = condition.gauge();
            let margin = |metrics: &Metrics| gauge.margin(|name| metrics.get(name));
            let margins: Vec<f64> = cell.runs.iter().filter_map(|run| margin(&run.metrics)).collect();
            // No runs can prove that a mean is exactly on its limit, so a condition with no room has no chance given.
            let of_means = margin(&cell.metrics).filter(|&margin| margin != 0.0);
            let estimate = of_means.zip(moments(&margins));
            ConditionChance {
                condition: condition.text.clone(),
                means: condition.metrics.iter().map(|name| (name.clone(), cell.metrics.get(name))).collect(),
                holds: margin(&cell.metrics).is_some_and(|margin| margin >= 0.0),
                chance: estimate
                    .and_then(|(mean, (_, variance))| chance_not_negative(mean, variance, margins.len())),
                runs_held: margins.iter().filter(|&&margin| margin >= 0.0).count(),
            }
        };
        self.goal.conditions.iter().map(chance).collect()
    }
}

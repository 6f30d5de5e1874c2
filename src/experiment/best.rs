//! Choosing the best cell without being fooled by luck or by left-out work.

use serde::{Deserialize, Serialize};

use super::condition::{Condition, Evaluator};
use super::left_out::{PartialMetric, YARDSTICKS};
use super::statistics::{Estimator, RISK};
use super::{Best, Cell, Confirmation, Metrics};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Goal {
    pub metric: String,
    pub maximise: bool,
    pub conditions: Vec<Condition>,
}

impl Goal {
    /// Lower is better.
    fn cost(&self, metrics: &Metrics) -> Option<f64> {
        metrics.get(&self.metric).map(|value| if self.maximise { -value } else { value })
    }

    /// `rerun` runs one of the cells again on seeds that had no part in the choice.
    pub fn choose(&self, cells: &[Cell], replications: usize, rerun: impl FnMut(usize) -> Cell) -> Best {
        let contest = Contest {
            goal: self,
            conditions: self.conditions.iter().map(Condition::compile).collect(),
            cells,
            replications,
            estimator: Estimator::new(replications, RISK),
        };
        let mut best = Best {
            metric: self.metric.clone(),
            maximise: self.maximise,
            conditions: self.conditions.iter().map(|condition| condition.text.clone()).collect(),
            ..Best::default()
        };
        let ranking = contest.ranking();
        let flattered = contest.flattered(&ranking);
        let mut sound = ranking.iter().copied().filter(|&index| !flattered[index]);
        let Some(winner) = sound.next() else { return Best { unranked: ranking, ..best } };

        // Bonferroni's correction: whichever cell is truly best is lost from the ties at most 5% of the time.
        let screen = Estimator::new(replications, RISK / (ranking.len() - 1).max(1) as f64);
        let contenders = ranking.iter().filter(|&&index| {
            let gap = screen.difference(&cells[index], &cells[winner], |run| self.cost(run));
            index != winner && gap.is_some_and(|gap| gap.mean <= gap.half_width.unwrap_or(0.0))
        });
        (best.unranked, best.ties) = contenders.partition(|&&index| flattered[index]);
        best.winner = Some(winner);
        best.edges = edges(cells, &cells[winner]);
        best.confirmation = Some(contest.confirm(winner, sound.next(), rerun));
        best
    }
}

struct Contest<'a> {
    goal: &'a Goal,
    conditions: Vec<Evaluator<'a>>,
    cells: &'a [Cell],
    replications: usize,
    estimator: Estimator,
}

impl Contest<'_> {
    fn meets_conditions(&self, metric: impl Fn(&str) -> Option<f64>) -> bool {
        self.conditions.iter().all(|condition| condition.check(&metric).passed)
    }

    fn qualifies(&self, cell: &Cell) -> bool {
        cell.runs.len() == self.replications && self.meets_conditions(|name| cell.metrics.get(name))
    }

    /// The cells that qualify, best first.
    fn ranking(&self) -> Vec<usize> {
        let qualified = self.cells.iter().enumerate().filter(|(_, cell)| self.qualifies(cell));
        let mut costs: Vec<(usize, f64)> =
            qualified.filter_map(|(index, cell)| Some((index, self.goal.cost(&cell.metrics)?))).collect();
        costs.sort_by(|(_, one), (_, other)| one.total_cmp(other));
        costs.into_iter().map(|(index, _)| index).collect()
    }

    /// For each cell, whether its rank, or its meeting the conditions, may rest on left-out work.
    fn flattered(&self, ranking: &[usize]) -> Vec<bool> {
        let ranked = || ranking.iter().map(|&index| &self.cells[index]);
        let partial = |name: &str| ranked().find_map(|cell| PartialMetric::new(name, &cell.metrics));
        let least = |figure: &dyn Fn(&Cell) -> Option<f64>| {
            let figures = ranked().filter_map(|cell| Some((cell, figure(cell)?)));
            figures.min_by(|(_, one), (_, other)| one.total_cmp(other)).map(|(cell, _)| cell)
        };
        let mut flattered = vec![false; self.cells.len()];
        let mut mark = |is_flattered: &dyn Fn(&Cell) -> bool| {
            ranking.iter().for_each(|&index| flattered[index] |= is_flattered(&self.cells[index]));
        };

        if let Some(metric) = partial(&self.goal.metric) {
            for rival in (0..YARDSTICKS).filter_map(|which| least(&|cell| metric.yardsticks(cell)[which])) {
                mark(&|cell| metric.flatters(cell, rival, &self.estimator));
            }
        }
        for metric in self.goal.conditions.iter().flat_map(|it| &it.metrics).filter_map(|name| partial(name))
        {
            // A floor stands in for unfinished work, which leaves only failed work to compare.
            if metric.floor().is_some() {
                if let Some(rival) = least(&|cell| metric.failed_share(cell)) {
                    mark(&|cell| metric.fails_more(cell, rival, &self.estimator));
                }
            } else if let Some(rival) = least(&|cell| metric.yardsticks(cell)[0]) {
                mark(&|cell| metric.flatters(cell, rival, &self.estimator));
            }
        }
        mark(&|cell| !self.meets_conditions(|name| with_unfinished_work(&cell.metrics, name)));
        flattered
    }

    fn confirm(
        &self,
        winner: usize,
        runner_up: Option<usize>,
        mut rerun: impl FnMut(usize) -> Cell,
    ) -> Confirmation {
        let winner = rerun(winner);
        let is_beaten = runner_up.map(rerun).filter(|rival| self.qualifies(rival)).is_some_and(|rival| {
            let gap = self.estimator.difference(&winner, &rival, |run| self.goal.cost(run));
            gap.is_some_and(|gap| gap.mean > gap.half_width.unwrap_or(0.0))
        });
        let mean = winner.metrics.get(&self.goal.metric);
        Confirmation {
            runs: winner.runs.len(),
            mean,
            ci95: winner.ci95.get(&self.goal.metric),
            holds: mean.is_some() && self.qualifies(&winner) && !is_beaten,
        }
    }
}

/// A metric, raised to its floor if it has one.
fn with_unfinished_work(metrics: &Metrics, name: &str) -> Option<f64> {
    let floor = PartialMetric::new(name, metrics).and_then(|metric| metrics.get(&metric.floor()?));
    metrics.get(name).map(|value| floor.map_or(value, |floor| floor.max(value)))
}

/// The swept paths with numbers for values, all on one side of the winner's.
fn edges(cells: &[Cell], winner: &Cell) -> Vec<String> {
    let is_edge = |axis: usize| {
        let own = winner.settings[axis].number()?;
        let values: Vec<f64> =
            cells.iter().map(|cell| cell.settings[axis].number()).collect::<Option<_>>()?;
        Some(values.iter().any(|&value| value < own) != values.iter().any(|&value| value > own))
    };
    let settings = winner.settings.iter().enumerate();
    settings
        .filter(|&(axis, _)| is_edge(axis) == Some(true))
        .map(|(_, setting)| setting.path.clone())
        .collect()
}

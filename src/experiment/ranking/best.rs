//! Choosing the best cell, and confirming it on fresh seeds.

use serde::{Deserialize, Serialize};

use super::contest::Contest;
use super::identical::are_identical;
use super::objective::Objective;
use super::wrong::more_accurate;
use crate::experiment::expectations::Expression;
use crate::experiment::statistics::{Estimator, RISK};
use crate::experiment::{Best, Cell, Confirmation, Doubt, SecondGoal, Setting};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Goal {
    #[serde(flatten)]
    pub first: Objective,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub second: Option<Objective>,
    pub conditions: Vec<Expression>,
}

impl Goal {
    pub fn objectives(&self) -> impl Iterator<Item = &Objective> {
        [&self.first].into_iter().chain(&self.second)
    }

    pub fn condition_metrics(&self) -> impl Iterator<Item = &str> {
        self.conditions.iter().flat_map(|condition| &condition.metrics).map(String::as_str)
    }

    /// What was asked, without any answer.
    pub fn question(&self) -> Best {
        let second = |it: &Objective| SecondGoal { metric: it.metric.clone(), maximise: it.maximise };
        Best {
            metric: self.first.metric.clone(),
            maximise: self.first.maximise,
            second: self.second.as_ref().map(second),
            conditions: self.conditions.iter().map(|condition| condition.text.clone()).collect(),
            ..Best::default()
        }
    }

    /// `rerun` runs one of the cells again on seeds that had no part in the choice, if that can be done.
    pub fn choose(
        &self,
        cells: &[Cell],
        replications: usize,
        rerun: impl FnMut(usize) -> Option<Cell>,
    ) -> Best {
        let (contest, mut best) = (Contest::new(self, cells, replications), self.question());
        let ranking = contest.ranking();
        let flattered = contest.flattered(&ranking);
        let mut sound = ranking.iter().copied().filter(|&index| !flattered[index]);
        if self.second.is_some() {
            best.unranked = contest.front(ranking.iter().copied());
            best.unranked.retain(|&index| flattered[index]);
            return Best { front: contest.front(sound), ..best };
        }
        let Some(winner) = sound.next() else { return Best { unranked: ranking, ..best } };
        let scorer = &contest.scorers[0];
        let is_unlike = |&other: &usize| scorer.counts_unlike_units([&cells[winner], &cells[other]]);
        let unlike: Vec<usize> = sound.clone().filter(is_unlike).collect();
        if !unlike.is_empty() {
            return Best { unranked: [vec![winner], unlike].concat(), has_unlike_units: true, ..best };
        }

        // Bonferroni's correction: whichever cell is truly best is lost from the ties at most 5% of the time.
        let screen = Estimator::new(replications, RISK / (ranking.len() - 1).max(1) as f64);
        let contenders = ranking.iter().filter(|&&index| {
            let gap = screen.difference(&cells[index], &cells[winner], |run| scorer.cost(run));
            let is_close = gap.is_some_and(|gap| gap.mean <= gap.half_width.unwrap_or(0.0));
            index != winner && (is_close || scorer.could_overturn([&cells[index], &cells[winner]]))
        });
        (best.unranked, best.ties) = contenders.partition(|&&index| flattered[index]);
        best.winner = Some(winner);
        best.settings = cells[winner].settings.iter().map(|it| (it.path.clone(), it.text())).collect();
        let terms = scorer.terms(&cells[winner].metrics).into_iter().map(|(name, _)| name);
        if !terms.chain(self.condition_metrics()).any(|name| name.ends_with(".wrong")) {
            best.more_accurate = more_accurate(cells, winner, &ranking);
        }
        best.edges = edges(cells, winner);
        best.confirmation = confirm(&contest, winner, sound.next(), &best.ties, rerun);
        let mut leaders = ranking.iter().take_while(|&&index| index != winner);
        if let Some(&leader) = leaders.find(|&&leader| contest.may_yet_win(leader, winner))
            && let Some(confirmation) = best.confirmation.as_mut().filter(|it| it.holds)
        {
            (confirmation.holds, confirmation.doubt) = (false, Some(Doubt::UnrankedLeader));
            confirmation.rival = Some(leader);
        }
        best
    }
}

fn confirm(
    contest: &Contest,
    winner: usize,
    runner_up: Option<usize>,
    ties: &[usize],
    mut rerun: impl FnMut(usize) -> Option<Cell>,
) -> Option<Confirmation> {
    let (fresh, cells, scorer) = (rerun(winner)?, contest.cells, &contest.scorers[0]);
    let rival = match runner_up {
        Some(runner_up) => Some(rerun(runner_up)?),
        None => None,
    };
    let is_beaten = rival.filter(|rival| contest.qualifies(rival)).is_some_and(|rival| {
        let gap = contest.estimator.difference(&fresh, &rival, |run| scorer.cost(run));
        gap.is_some_and(|gap| gap.mean > gap.half_width.unwrap_or(0.0))
    });
    let twin = ties.iter().find(|&&tie| are_identical(cells, tie, winner));
    let unsettled = ties.iter().find(|&&tie| scorer.could_overturn([&cells[tie], &cells[winner]]));
    let (doubt, rival) = (twin.map(|&twin| (Doubt::Identical, Some(twin))))
        .or(contest.doubt(&fresh).map(|doubt| (doubt, None)))
        .or(is_beaten.then_some((Doubt::Beaten, runner_up)))
        .or(unsettled.map(|&tie| (Doubt::UnsettledComputing, Some(tie))))
        .unzip();
    Some(Confirmation { rival: rival.flatten(), ..contest.confirmation(&fresh, doubt) })
}

/// The swept paths with numbers for values, all on one side of the winner's. A path is left out if another
/// of its values gave the same results, since going further would then be of no use.
fn edges(cells: &[Cell], winner: usize) -> Vec<String> {
    let twins = || (0..cells.len()).filter(|&index| are_identical(cells, index, winner));
    let is_edge = |setting: &Setting| {
        let (own, value) = (setting.number()?, |cell: &Cell| Some(cell.setting(&setting.path)?.number()));
        let values: Vec<f64> = cells.iter().filter_map(value).collect::<Option<_>>()?;
        let is_flat = twins().any(|twin| value(&cells[twin]).is_some_and(|value| value != Some(own)));
        Some(!is_flat && values.iter().any(|&value| value < own) != values.iter().any(|&value| value > own))
    };
    let edges = cells[winner].settings.iter().filter(|setting| is_edge(setting) == Some(true));
    edges.map(|setting| setting.path.clone()).collect()
}

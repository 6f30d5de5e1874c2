//! The outcome of `best` over the cells of a sweep, in words.

use super::{caveats, figure, shortened, unit};
use crate::experiment::{Best, ConditionChance, Doubt, Results};
use crate::report::format::{self, counted};

/// As in `Lowest makespan with waste < 0.1`.
pub fn question(best: &Best) -> String {
    let mut words = format!("{} {}", if best.maximise { "Highest" } else { "Lowest" }, best.metric);
    if let Some(second) = &best.second {
        words +=
            &format!(" against {} {}", if second.maximise { "highest" } else { "lowest" }, second.metric);
    }
    if !best.conditions.is_empty() {
        words += &format!(" with {}", best.conditions.join(" and "));
    }
    words
}

/// What the winner's fresh runs showed.
pub fn confirmation(results: &Results, best: &Best) -> Option<String> {
    let confirmation = best.confirmation.as_ref()?;
    let value = format::estimate(unit(results, &best.metric), confirmation.mean, confirmation.ci95);
    let runs = counted(results.replications, "run");
    let rival = named(results, confirmation.rival.as_slice());
    let doubt = confirmation.doubt.map(|doubt| match doubt {
        Doubt::Identical => format!("{rival} gives identical results"),
        Doubt::NoData if confirmation.runs < results.replications => "a run failed".to_owned(),
        Doubt::NoData => format!("some runs have no {}, as when work is left unfinished", best.metric),
        Doubt::FailsCondition => unmet(results, &confirmation.conditions).unwrap_or_else(|| {
            "its conditions hold only for the work that finished and the computing that settled; let the work drain \
             with `arrivals_until`"
                .to_owned()
        }),
        Doubt::LeftOutWork => "it leaves out more work than other settings do".to_owned(),
        Doubt::UnlikeUnits => "the settings change the size of the units that the goal counts".to_owned(),
        Doubt::Beaten => format!("it loses to the runner-up, {rival}"),
        Doubt::UnsettledComputing => format!("unsettled computing could overturn its lead over {rival}"),
        Doubt::UnrankedLeader => format!(
            "{rival} leads it, but cannot be ranked; if work is unfinished, let it drain with `arrivals_until`, and \
             for a bill have no `warmup`"
        ),
    });
    Some(match doubt {
        Some(doubt) => format!("Not confirmed on fresh seeds ({value} in {runs}): {doubt}."),
        None if best.ties.is_empty() => format!("Confirmed on fresh seeds: {value} in {runs}."),
        None => format!("On fresh seeds it gives {value} in {runs}."),
    })
}

/// Names the conditions that are false of a cell's means, with the values that they read.
pub(super) fn unmet(results: &Results, conditions: &[ConditionChance]) -> Option<String> {
    let reading = |(name, mean): (&String, &Option<f64>)| {
        format!("{name} = {}", format::value(unit(results, name), *mean))
    };
    let failed = conditions.iter().filter(|it| !it.holds);
    let failed = failed
        .map(|it| format!("{} [{}]", it.condition, Vec::from_iter(it.means.iter().map(reading)).join(", ")));
    let failed = Vec::from_iter(failed);
    (!failed.is_empty()).then(|| format!("it fails {}", failed.join(" and ")))
}

/// The outcome of `best` in words.
pub fn sentences(results: &Results, best: &Best) -> Vec<String> {
    let (metric, goal) = (&best.metric, question(best));
    let mut sentences = vec![match best.winner {
        Some(winner) => {
            let cell = &results.cells[winner];
            let (name, value) = (named(results, &[winner]), figure(cell, metric));
            match best.ties.len() {
                0 if !best.unranked.is_empty() => {
                    format!("{goal}, of the cells that can be ranked: {name}, at {value}.")
                }
                0 => format!("{goal}: {name}, at {value}."),
                _ => format!("{goal}: no cell clearly wins. The first is {name}, at {value}."),
            }
        }
        None if !best.front.is_empty() => format!("{goal}: no other cell beats these on both."),
        None if results.cells.iter().all(|cell| cell.metrics.get(metric).is_none()) => {
            format!(
                "{goal}: no cell qualifies, since none has {metric} in every run, as when work is left unfinished."
            )
        }
        None if best.unranked.is_empty() => format!("{goal}: no cell qualifies."),
        None => format!("{goal}: no cell can be named."),
    }];
    sentences.extend(best.front.iter().map(|&index| {
        let cell = &results.cells[index];
        let figures: Vec<String> = results.goals().into_iter().map(|goal| figure(cell, goal)).collect();
        format!(
            "  {}: {}{}",
            cell.title(),
            figures.join(" and "),
            caveats::of_front(results, cell).unwrap_or_default()
        )
    }));
    if !best.ties.is_empty() {
        let cells = named(results, &best.ties);
        sentences.push(format!("Not clearly worse, allowing for many comparisons: {cells}."));
    }
    sentences.extend(caveats::of_best(results, best));
    sentences.extend(caveats::winner_had_less(results, best));
    let paced = best.winner.and_then(|winner| caveats::paced_by_arrivals(metric, &results.cells[winner]));
    sentences.extend(
        paced.map(|it| format!("But {it}. For that, keep the queue full with `every` and `max_unsent`.")),
    );
    if !best.unranked.is_empty() && !best.has_unlike_units {
        let cells = named(results, &best.unranked);
        let mut metrics = [metric].into_iter().chain(&best.conditions);
        let is_unsettled = metrics.any(|text| text.contains("waste") || text.contains("cpu."))
            && best.unranked.iter().any(|&index| results.cells[index].metrics.get("unsettled") > Some(0.0));
        let cause = if is_unsettled { "left-out work or unsettled computing" } else { "left-out work" };
        sentences.push(format!("These cannot be ranked, since {cause} may flatter them: {cells}."));
    }
    if !results.failures.is_empty() {
        sentences.push("Cells with a failed run were not considered.".to_owned());
    }
    if let Some(confirmation) = confirmation(results, best) {
        sentences.push(confirmation);
        let conditions =
            best.confirmation.iter().flat_map(|it| it.conditions.iter().map(|held| (held, it.runs)));
        sentences.extend(conditions.filter(|(it, runs)| it.runs_held < *runs).map(|(it, runs)| {
            format!(
                "Conditions are on the means: {} held in {} of those {runs} runs.",
                it.condition, it.runs_held
            )
        }));
        if results.replications == 1 {
            sentences
                .push("One run a cell cannot tell a winner from chance; raise `replications`.".to_owned());
        }
    }
    if !best.edges.is_empty() {
        let paths = best.edges.join(" and ");
        sentences.push(format!(
            "The winner is on the grid's edge in {paths}, so a better value may lie beyond it, if the range goes on."
        ));
    }
    sentences
}

fn named(results: &Results, indices: &[usize]) -> String {
    shortened(indices.iter().map(|&index| results.cells[index].title()), ", ")
}

//! How each variant compares with the first, in words.

use std::collections::HashSet;

use indexmap::IndexMap;

use super::cells::Labels;
use super::{NOTABLE_SHARE, caveats, once_settled, shortened};
use crate::experiment::{Caveat, Cell, Difference, Level, Results, Unit, Verdict, left_out};
use crate::report::format::{self, Scale, percent};
use crate::report::words;

/// What a sentence calls a metric.
#[derive(Clone, Copy, PartialEq)]
pub enum Naming {
    AsTyped,
    /// For readers who have not seen the scenario. A clear difference then comes with both its values.
    InWords,
}

/// The verdicts on each leading metric in turn.
pub fn sentences(results: &Results, naming: Naming) -> Vec<String> {
    let labels = &Labels::new(results);
    let of_metric = |place: usize| {
        // That two cells are identical is said once.
        let comparisons =
            results.comparisons.iter().filter(move |it| place == 0 || it.verdict != Verdict::Identical);
        comparisons.filter_map(move |comparison| {
            let [cell, baseline] = [comparison.cell, comparison.baseline].map(|index| &results.cells[index]);
            let finding = finding(results, [cell, baseline], &comparison.differences[place], naming)?;
            let [name, baseline_name] = [cell, baseline].map(|cell| {
                let variant = cell.variant.clone().unwrap_or_default();
                match labels.of(None, cell.settings.iter().filter(|it| !it.is_shared())) {
                    own if own.is_empty() => variant,
                    own => format!("{variant} ({own})"),
                }
            });
            let point = match naming {
                Naming::AsTyped => Vec::from_iter(cell.shared_settings().map(ToString::to_string)).join(", "),
                Naming::InWords => labels.of(None, cell.shared_settings()),
            };
            let at = if point.is_empty() { "" } else { " at " };
            Some(format!("{name} against {baseline_name}{at}{point}: {finding}."))
        })
    };
    (0..results.comparisons.first().map_or(0, |it| it.differences.len())).flat_map(of_metric).collect()
}

/// `None` for a difference that has no verdict.
fn finding(
    results: &Results,
    [cell, baseline]: [&Cell; 2],
    difference: &Difference,
    naming: Naming,
) -> Option<String> {
    let (metric, verdict) = (&difference.metric, difference.verdict?);
    let name = if naming == Naming::InWords { words::of(cell, metric) } else { metric.clone() };
    // A difference between shares is in points, so that it cannot be taken for a relative change.
    let size = |mean| format::estimate(difference.unit, mean, difference.ci95).replace('%', " points");
    let [(level, ours), (_, theirs)] =
        [cell, baseline].map(|cell| left_out(metric, &cell.metrics).unwrap_or((Level::Workunits, 0.0)));
    let occurs = |metric: &str| [cell, baseline].iter().any(|cell| cell.metrics.get(metric) > Some(0.0));
    let states = match (level, occurs("chains.surplus"), occurs("workunits.dropped")) {
        (Level::Batches, ..) => "failed or in unfinished batches",
        (_, _, true) => "unfinished, failed or dropped from the log",
        (_, true, _) => "unfinished, failed or surplus",
        _ => "unfinished or failed",
    };
    let things = match level {
        Level::Batches => "the work",
        _ if level.applies_to_any(&results.cells) => level.name(),
        _ => Level::Workunits.name(),
    };
    let is_notable = (ours - theirs).abs() > NOTABLE_SHARE;
    let by_size = caveats::by_size(metric, [cell, baseline], ours - theirs);
    let shares = format!("{} of {things} {states}, against {}{by_size}", percent(ours), percent(theirs));
    let held_back = caveats::held_back(metric, [cell, baseline]);

    Some(match verdict {
        Verdict::Lower | Verdict::Higher => {
            let direction = if verdict == Verdict::Lower { "lower" } else { "higher" };
            let relative = match (difference.mean, baseline.metrics.get(metric)) {
                (Some(mean), Some(base)) if base > 0.0 && difference.unit != Unit::Share => {
                    format!(" ({})", percent(mean.abs() / base))
                }
                _ => String::new(),
            };
            let mut aside =
                if is_notable || !by_size.is_empty() { format!(", with {shares}") } else { String::new() };
            let others = [
                held_back,
                caveats::surplus([cell, baseline]).filter(|_| !is_notable),
                caveats::lighter_load(metric, [cell, baseline]),
                caveats::paced_by_arrivals(metric, cell).or(caveats::paced_by_arrivals(metric, baseline)),
                caveats::wrong_answers(metric, [cell, baseline]),
            ];
            aside.extend(others.into_iter().flatten().map(|clause| format!("; {clause}")));
            let [from, to] = [baseline, cell].map(|cell| cell.metrics.get(metric));
            let scale = Scale::covering(difference.unit, from.into_iter().chain(to));
            if naming == Naming::InWords {
                aside.insert_str(0, &format!(", from {} to {}", scale.value(from), scale.value(to)));
            }
            format!("{name} is {direction} by {}{relative}{aside}", size(difference.mean.map(f64::abs)))
        }
        Verdict::Identical => {
            "identical results in every run, so what tells them apart had no effect".to_owned()
        }
        Verdict::NoClearDifference
            if let (Some(bound), Some(_)) = (cell.upper_bound(metric), baseline.upper_bound(metric)) =>
        {
            format!(
                "no {name} seen in either, so each has under {} a run, if they come singly",
                format::number(bound)
            )
        }
        Verdict::CannotBeRanked if difference.caveat == Some(Caveat::UnsettledComputing) => {
            let [ours, theirs] = [cell, baseline].map(|cell| once_settled(cell, metric));
            format!(
                "cannot be ranked by {name}, which unsettled computing could overturn ({ours}, against {theirs})"
            )
        }
        Verdict::CannotBeRanked if difference.caveat == Some(Caveat::UnlikeUnits) => {
            format!("cannot be ranked by {name}, since {}", caveats::unlike_units(metric, [cell, baseline]))
        }
        Verdict::CannotBeRanked
            if let Some(cause) = held_back.or_else(|| caveats::billed_for_less(metric, [cell, baseline])) =>
        {
            format!("cannot be ranked by {name}, which left-out work may flatter ({cause})")
        }
        Verdict::CannotBeRanked if !is_notable && let Some(cause) = caveats::adrift([cell, baseline]) => {
            format!("cannot be ranked by {name}, since {cause}")
        }
        Verdict::NoClearDifference if (difference.mean, difference.ci95) == (Some(0.0), Some(0.0)) => {
            format!("{name} is the same in every run")
        }
        Verdict::NoClearDifference => format!("no clear difference in {name} ({})", size(difference.mean)),
        Verdict::CannotBeRanked => {
            let ages = [cell, baseline].map(|cell| cell.metrics.get("unfinished_age.mean"));
            let ages = match ages.map(|age| age.map(|age| format::value(Unit::Seconds, Some(age)))) {
                [Some(ours), Some(theirs)] if level == Level::Workunits => {
                    format!("; the unfinished are {ours} old on average, against {theirs}")
                }
                _ => String::new(),
            };
            format!("cannot be ranked by {name}, which left-out work may flatter ({shares}{ages})")
        }
        Verdict::Unknown if cell.runs.len().min(baseline.runs.len()) < results.replications => {
            "not compared, since a run failed".to_owned()
        }
        Verdict::Unknown if difference.mean.is_none() => format!("not compared, since {name} lacks data"),
        Verdict::Unknown => format!(
            "{name} differs by {}, but one run cannot tell that from chance; raise `replications`",
            size(difference.mean)
        ),
    })
}

/// Names the cells with the same results as an earlier one, unless a verdict has said so.
pub fn identical_cells(results: &Results) -> Option<String> {
    let said: HashSet<usize> =
        results.comparisons.iter().filter(|it| it.verdict == Verdict::Identical).map(|it| it.cell).collect();
    let mut groups: IndexMap<usize, Vec<usize>> = IndexMap::new();
    for (index, cell) in results.cells.iter().enumerate().filter(|(index, _)| !said.contains(index)) {
        if let Some(first) = cell.identical_to {
            groups.entry(first).or_insert_with(|| vec![first]).push(index);
        }
    }
    let numbers = |group: &Vec<usize>| {
        format!(
            "cells {}",
            shortened(group.iter().map(|&index| results.cells[index].number.to_string()), ", ")
        )
    };
    (!groups.is_empty())
        .then(|| format!("Identical results: {}.", shortened(groups.values().map(numbers), "; ")))
}

//! Words for what a verdict's own figure does not show: work weighed by its size, and wrong answers.

use crate::experiment::{
    self, Best, Cell, Results, accepts_more_wrong, has_no_steady_state, is_paced_by_arrivals, larger_units,
    left_out_by_size, offered_less, wrong_share,
};
use crate::report::format::{number, percent};

/// A difference in left-out work by size is given if it exceeds the difference by count by this share of the work.
const TELLING_SHARE: f64 = 0.01;

/// What follows the shares of left-out work by count, if their difference understates it.
pub(super) fn by_size(metric: &str, [cell, rival]: [&Cell; 2], by_count: f64) -> String {
    match left_out_by_size(metric, cell, rival).zip(left_out_by_size(metric, rival, cell)) {
        Some((ours, theirs)) if (ours - theirs).abs() > by_count.abs() + TELLING_SHARE => {
            format!("; by size {}, against {}", percent(ours), percent(theirs))
        }
        _ => String::new(),
    }
}

pub(super) fn held_back(metric: &str, cells: [&Cell; 2]) -> Option<String> {
    either_way(cells, |cell, rival| {
        let share = experiment::held_back(metric, cell, rival).filter(|_| !metric.ends_with("throughput"))?;
        Some(format!(
            "{} took in {} less work, as its arrivals were held back",
            name(cell, rival),
            percent(share)
        ))
    })
}

pub(super) fn adrift(cells: [&Cell; 2]) -> Option<String> {
    either_way(cells, |cell, rival| {
        (has_no_steady_state(cell) && !has_no_steady_state(rival))
            .then(|| format!("the backlog of {} grows for as long as work arrives", name(cell, rival)))
    })
}

pub(super) fn billed_for_less(metric: &str, cells: [&Cell; 2]) -> Option<String> {
    either_way(cells, |cell, rival| {
        let share = percent(experiment::billed_for_less(metric, cell, rival)?);
        Some(format!(
            "{} did {share} less of its work between the end of any `warmup` and the end of the run",
            name(cell, rival)
        ))
    })
}

pub(super) fn lighter_load(metric: &str, cells: [&Cell; 2]) -> Option<String> {
    either_way(cells, |cell, rival| {
        Some(format!(
            "{} was offered {} less work in the time measured",
            name(cell, rival),
            percent(offered_less(metric, cell, rival)?)
        ))
    })
}

pub(super) fn paced_by_arrivals(metric: &str, cell: &Cell) -> Option<String> {
    is_paced_by_arrivals(metric, cell).then(|| {
        "the work ran out, so that follows its arrivals and its last stragglers, and is no measure of capacity".into()
    })
}

/// Says so if the winner of `best` had less to do than another cell, unless a condition says how much is enough.
pub(super) fn winner_had_less(results: &Results, best: &Best) -> Option<String> {
    let winner = &results.cells[best.winner?];
    let gaps =
        results.cells.iter().filter_map(|rival| Some((rival, offered_less(&best.metric, winner, rival)?)));
    let (rival, share) = match &results.search {
        Some(search) => ("most of the settings".to_owned(), search.offered_less?),
        None => gaps
            .max_by(|one, other| one.1.total_cmp(&other.1))
            .map(|(rival, share)| (rival.title(), share))?,
    };
    let remark = format!("But it was offered {} less work than {rival}", percent(share));
    // Throughput counts units of work, so a condition on it does not hold their size.
    let has_smaller_units =
        results.cells.iter().any(|other| larger_units("throughput", other, winner).is_some());
    let has_quota = best.conditions.iter().any(|condition| condition.contains("throughput"));
    match (has_smaller_units, has_quota) {
        (true, _) => Some(remark + ", in smaller units."),
        (false, true) => None,
        (false, false) => {
            Some(remark + ". To say how much is enough, add a condition on throughput to `subject_to`.")
        }
    }
}

pub(super) fn wrong_answers(metric: &str, cells: [&Cell; 2]) -> Option<String> {
    let clause = |cell: &Cell, rival: &Cell| {
        accepts_more_wrong(cell, rival).then(|| format!("{} {}", name(cell, rival), more_wrong(cell, rival)))
    };
    either_way(cells, clause).filter(|_| !metric.ends_with(".wrong"))
}

pub(super) fn unlike_units(metric: &str, cells: [&Cell; 2]) -> String {
    let clause = either_way(cells, |cell, rival| {
        // A formula counts them through one of its metrics.
        let mut terms = cell.metrics.iter().map(|(name, ..)| name).filter(|&name| metric.contains(name));
        let factor = number(terms.find_map(|name| larger_units(name, cell, rival))?);
        Some(format!(
            "it counts units of work that are {factor} times as large in {} as in {}",
            name(cell, rival),
            name(rival, cell)
        ))
    });
    clause.unwrap_or_default()
}

/// The sentence that qualifies the outcome of `best`, if it needs one.
pub(super) fn of_best(results: &Results, best: &Best) -> Option<String> {
    let cells = &results.cells;
    if best.has_unlike_units {
        let pair = [&cells[best.unranked[0]], &cells[best.unranked[1]]];
        return Some(format!(
            "The cells cannot be ranked by {}, since {}. Rank them by a metric that is no count, such as makespan.",
            best.metric,
            unlike_units(&best.metric, pair)
        ));
    }
    let rival = &cells[best.more_accurate?];
    Some(format!(
        "But it {} in {}. To limit them, add a condition on chains.wrong to `subject_to`.",
        more_wrong(&cells[best.winner?], rival),
        rival.title()
    ))
}

/// What follows a cell of a trade-off, if another cell is more accurate.
pub(super) fn of_front(results: &Results, cell: &Cell) -> Option<String> {
    let is_watched = results.goals().iter().any(|goal| goal.contains(".wrong"));
    let rival = results.cells.iter().find(|rival| !is_watched && accepts_more_wrong(cell, rival))?;
    Some(format!(", but it {} in {}", more_wrong(cell, rival), rival.title()))
}

/// Surplus is no loss to a time of completion, but a reader should know how much of it there was.
pub(super) fn surplus(cells: [&Cell; 2]) -> Option<String> {
    let share = |cell: &Cell| Some(cell.metrics.get("chains.surplus")? / cell.metrics.get("chains.created")?);
    either_way(cells, |cell, rival| {
        let ours = share(cell)?;
        (ours - share(rival)? > TELLING_SHARE)
            .then(|| format!("{} dropped {} of its work as surplus", name(cell, rival), percent(ours)))
    })
}

fn more_wrong(cell: &Cell, rival: &Cell) -> String {
    let shares = [cell, rival].map(|cell| wrong_share(&cell.metrics).unwrap_or(0.0));
    let look_alike = percent(shares[0]) == percent(shares[1]);
    let [ours, theirs] =
        shares.map(|it| if look_alike { format!("{}%", number(100.0 * it)) } else { percent(it) });
    format!("accepts more wrong answers, {ours} against {theirs}")
}

fn either_way([one, other]: [&Cell; 2], clause: impl Fn(&Cell, &Cell) -> Option<String>) -> Option<String> {
    clause(one, other).or_else(|| clause(other, one))
}

/// A variant's name is enough beside a cell with the same settings.
fn name(cell: &Cell, other: &Cell) -> String {
    let variant = cell.variant.clone().filter(|_| cell.settings == other.settings);
    variant.unwrap_or_else(|| format!("cell {}", cell.number))
}

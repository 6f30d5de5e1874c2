//! Tells from the trend of its backlogs whether a workload arrives faster than it is done.

use crate::experiment::Cell;
use crate::model::{Backlog, Trend};

/// A backlog that gains less than this share of the arrivals is taken to be steady.
const LEAST_GROWTH: f64 = 0.01;
const SATURATED: f64 = 0.97;
/// A queue that keeps up with more than this share of its arrivals may be stable, and only slow to fill.
const NEAR_CAPACITY: f64 = 0.95;
/// A link that is used to more than this share of its capacity is what limits the work.
const FULL_LINK: f64 = 0.95;

/// The parts into which the time of arrivals is cut, each by its length in eighths. The last three are compared.
#[derive(Clone, Copy, PartialEq)]
enum Periods {
    Quarters = 2,
    /// These show an overload that sets in late, as when workers leave.
    Eighths = 1,
}

pub(super) fn trends(cell: &Cell, workload: usize) -> impl Iterator<Item = &Trend> {
    cell.runs.iter().filter_map(move |run| run.symptoms.trends.get(workload))
}

/// The warning for the first workload whose backlog keeps growing.
pub(super) fn overloaded(cell: &Cell) -> Option<String> {
    // Work that can never finish piles up too, and more workers may not be what it needs.
    if super::stuck(cell).is_some() {
        return None;
    }
    let of_workloads = |periods| (0..cell.workloads.len()).find_map(|it| warning(cell, it, periods));
    of_workloads(Periods::Quarters).or_else(|| of_workloads(Periods::Eighths))
}

fn warning(cell: &Cell, workload: usize, periods: Periods) -> Option<String> {
    let name = &cell.workloads[workload];
    let kept_up = |backlog| share_kept_up(cell, workload, backlog, periods);
    let unstarted = kept_up(|it| &it.unstarted);
    if unstarted.is_some() && grows_in_buffers(cell, workload, periods) {
        return (periods == Periods::Quarters).then(|| {
            format!(
                "the backlog of `{name}` grows all the while that work arrives, but in the workers' buffers, which \
                 may only be filling; run for much longer to tell whether turnaround has a steady value"
            )
        });
    }
    let (share, subject, remedy) = match (unstarted, kept_up(|it| &it.uploads)) {
        (None, Some(share)) => (share, "uploads", "speed up the workers' lines"),
        _ => (unstarted.or_else(|| kept_up(|it| &it.unsent))?, "workers", "add workers"),
    };
    let remedy =
        full_link(cell).map_or(remedy.to_owned(), |link| format!("widen the link `{link}`, which is full,"));
    let (percent, decimals) = ((100.0 * share).min(99.9), usize::from(share > 0.99));
    let kept_up = format!("the {subject} keep up with only about {percent:.decimals$}% of it");
    match (periods, share > NEAR_CAPACITY) {
        (Periods::Quarters, true) => Some(format!(
            "the backlog of `{name}` grows all the while that work arrives: {kept_up}, so turnaround has no steady \
             value or is still far from it; run for much longer to tell, {remedy} or slow the arrivals"
        )),
        (Periods::Quarters, false) => Some(format!(
            "the backlog of `{name}` grows without end while work arrives: {kept_up}, so turnaround has no steady \
             value; {remedy} or slow the arrivals"
        )),
        // A busy queue may wander that far in so short a time.
        (Periods::Eighths, true) => None,
        (Periods::Eighths, false) => Some(format!(
            "the backlog of `{name}` is still growing when work stops arriving: towards the end {kept_up}, so \
             turnaround depends on the length of the run; {remedy} or slow the arrivals"
        )),
    }
}

/// The low points of a backlog in the last three periods, and the arrivals in the first two of them, over all runs.
fn pooled(
    cell: &Cell,
    workload: usize,
    backlog: fn(&Trend) -> &Backlog,
    periods: Periods,
) -> ([f64; 3], f64) {
    let runs = || trends(cell, workload).map(|trend| backlog(trend).last_periods(periods as usize));
    let lows = [0, 1, 2].map(|period| runs().map(|it| f64::from(it[period].0)).sum());
    (lows, runs().map(|[(_, first), (_, second), _]| f64::from(first) + f64::from(second)).sum())
}

/// The share of its arrivals that left a backlog, if its low point rose in each of the last two periods by more
/// than the chance of arrivals explains.
fn share_kept_up(
    cell: &Cell,
    workload: usize,
    backlog: fn(&Trend) -> &Backlog,
    periods: Periods,
) -> Option<f64> {
    let ([first, second, last], arrivals) = pooled(cell, workload, backlog, periods);
    let growth = last - first;
    let is_steady = (second - first).min(last - second) > growth / 5.0;
    let is_clear = is_steady && growth > (3.0 * arrivals.sqrt()).max(LEAST_GROWTH * arrivals);
    // Workers that are hardly ever idle have no room to work a backlog off, so less evidence will do.
    let is_saturated = periods == Periods::Quarters
        && cell.metrics.get("utilisation") > Some(SATURATED)
        && growth > arrivals.sqrt().max(1.0);
    (is_clear || is_saturated).then(|| (1.0 - growth / arrivals).max(0.0))
}

/// Whether clients keep buffers, and the server's own queue accounts for less than half of a backlog's growth.
fn grows_in_buffers(cell: &Cell, workload: usize, periods: Periods) -> bool {
    let growth = |backlog| {
        let ([first, _, last], _) = pooled(cell, workload, backlog, periods);
        last - first
    };
    trends(cell, workload).all(|trend| trend.has_buffers)
        && growth(|it| &it.unstarted) / 2.0 > growth(|it| &it.unsent)
}

fn full_link(cell: &Cell) -> Option<&str> {
    cell.metrics
        .iter()
        .filter(|(.., value)| *value > Some(FULL_LINK))
        .find_map(|(name, ..)| name.strip_prefix("network.links.")?.strip_suffix(".utilisation"))
}

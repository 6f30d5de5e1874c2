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
/// In a shorter run, a weekly cycle of the load or of the workers could fill the last two eighths.
const FOUR_WEEKS: f64 = 28.0 * 86_400.0;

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
    if periods == Periods::Eighths && trends(cell, workload).any(|trend| trend.period < FOUR_WEEKS) {
        return None;
    }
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
    if let Some(share) = kept_up(|it| &it.unstarted_size)
        && periods == Periods::Quarters
        && share < NEAR_CAPACITY * unstarted.unwrap_or(1.0)
        && !grows_in_buffers(cell, workload, periods)
    {
        return Some(format!(
            "the backlog of `{name}` grows without end while work arrives, as its largest workunits are kept waiting: by \
             size, the workers keep up with only about {:.0}% of it, so turnaround has no steady value; add workers, or \
             use a scheduler that does not starve them",
            100.0 * share
        ));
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

/// Whether a workload with steady arrivals is so overloaded that its times only grow with the length of the run.
pub fn has_no_steady_state(cell: &Cell) -> bool {
    (0..cell.workloads.len()).any(|workload| {
        let falls_behind = |backlog| {
            share_kept_up(cell, workload, backlog, Periods::Quarters).is_some_and(|it| it < NEAR_CAPACITY)
        };
        trends(cell, workload).all(|trend| trend.is_steady)
            && (falls_behind(|it| &it.unstarted) || falls_behind(|it| &it.unstarted_size))
            && !grows_in_buffers(cell, workload, Periods::Quarters)
    })
}

/// A backlog in the last three periods, summed over all runs.
#[derive(Default)]
struct Pooled {
    lows: [f64; 3],
    /// In the first two periods, which lie between the low points of a backlog that grows.
    arrivals: f64,
    variance: f64,
}

impl Pooled {
    fn new(cell: &Cell, workload: usize, backlog: fn(&Trend) -> &Backlog, periods: Periods) -> Pooled {
        let (mut pooled, length) = (Pooled::default(), periods as usize);
        for Backlog { least_waiting, arrivals, variances, .. } in trends(cell, workload).map(backlog) {
            let first = arrivals.len() - 3 * length;
            for (low, period) in pooled.lows.iter_mut().zip(least_waiting[first..].chunks(length)) {
                *low += period.iter().copied().fold(f64::INFINITY, f64::min);
            }
            pooled.arrivals += arrivals[first..][..2 * length].iter().sum::<f64>();
            pooled.variance += variances[first..][..2 * length].iter().sum::<f64>();
        }
        pooled
    }

    fn growth(&self) -> f64 {
        self.lows[2] - self.lows[0]
    }
}

/// The share of its arrivals that left a backlog, if its low point rose in each of the last two periods by more
/// than the chance of arrivals explains.
fn share_kept_up(
    cell: &Cell,
    workload: usize,
    backlog: fn(&Trend) -> &Backlog,
    periods: Periods,
) -> Option<f64> {
    let pooled = Pooled::new(cell, workload, backlog, periods);
    let (growth, noise, [first, second, last]) = (pooled.growth(), pooled.variance.sqrt(), pooled.lows);
    let is_steady = (second - first).min(last - second) > growth / 5.0;
    let is_clear = is_steady && growth > (3.0 * noise).max(LEAST_GROWTH * pooled.arrivals);
    // Workers that are hardly ever idle have no room to work a backlog off, so less evidence will do.
    let is_saturated = periods == Periods::Quarters
        && cell.metrics.get("utilisation") > Some(SATURATED)
        && growth > noise.max(1.0);
    (is_clear || is_saturated).then(|| (1.0 - growth / pooled.arrivals).max(0.0))
}

/// Whether clients keep buffers, and the server's own queue accounts for less than half of a backlog's growth.
fn grows_in_buffers(cell: &Cell, workload: usize, periods: Periods) -> bool {
    let growth = |backlog| Pooled::new(cell, workload, backlog, periods).growth();
    trends(cell, workload).all(|trend| trend.has_buffers)
        && growth(|it| &it.unstarted) / 2.0 > growth(|it| &it.unsent)
}

fn full_link(cell: &Cell) -> Option<&str> {
    cell.metrics
        .iter()
        .filter(|(.., value)| *value > Some(FULL_LINK))
        .find_map(|(name, ..)| name.strip_prefix("network.links.")?.strip_suffix(".utilisation"))
}

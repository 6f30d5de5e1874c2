//! What a reader must know before trusting the numbers. A healthy run has no warning. Each kind is said
//! once, however many cells it concerns.

mod overload;

use std::collections::BTreeSet;

use indexmap::IndexSet;

pub use self::overload::has_no_steady_state;
use self::overload::{overloaded, trends};
use super::metrics::Over;
use super::ranking::{
    Goal, MUCH_UNSETTLED, idle_paths, inherited_share, is_in_flight, larger_units, settling_range,
};
use super::statistics::{Estimator, RISK};
use super::{
    CHANGED_SINCE_FORMAT_1, Cell, Expectation, Level, Percentile, PrecisionReached, Results, headline_times,
};
use crate::model::IdleCause;
use crate::script::Shortfall;

/// A turnaround is in doubt if more than this share of the work is unfinished.
const MUCH_UNFINISHED: f64 = 0.25;
/// A condition on a time is in doubt if more than this share of the work failed.
const MUCH_FAILED: f64 = 0.01;
/// A turnaround is also in doubt if counting the unfinished work at its age adds more than this share to it.
const MUCH_HIDDEN_TIME: f64 = 0.05;
/// A bias from the start of a run that is a smaller share of the mean is not worth a warning.
const NEGLIGIBLE_BIAS: f64 = 0.02;
/// The chance that a run in its steady state is said to need a longer warm-up.
const WARM_UP_RISK: f64 = 0.005;
/// The share of the workers that must stand idle for a cause before it is reported.
const MANY_IDLE: f64 = 0.1;

type Check<'a> = &'a dyn Fn(&Cell) -> Option<String>;

pub(super) fn warnings(results: &Results, asked: Option<&Goal>) -> Vec<String> {
    let Results { cells, not_run, skipped, .. } = results;
    let mut warnings = Vec::new();
    if *not_run > 0 {
        warnings.push(format!(
            "these results are incomplete: the experiment was stopped with {not_run} of its runs still to do"
        ));
    }
    if *skipped > 0 {
        warnings.push(format!(
            "runs not attempted, since those before them all failed in the same way: {skipped}"
        ));
    }
    let needs: IndexSet<_> =
        cells.iter().flat_map(|cell| &cell.runs).flat_map(|run| &run.shortfalls).collect();
    warnings.extend(needs.into_iter().filter_map(|need| once(cells.iter(), &|cell| unmet(cell, need))));
    warnings.extend(imprecise(results));
    warnings.extend(misfit(results));
    warnings.extend(
        idle_paths(results)
            .into_iter()
            .filter(|_| results.search.is_none())
            .map(|path| format!("`{path}` changed nothing: each of its values gave identical results")),
    );

    let goals = results.goals();
    let limited: Vec<&str> =
        asked.filter(|_| !goals.is_empty()).into_iter().flat_map(Goal::condition_metrics).collect();
    let asked = goals.iter().copied().chain(results.show.iter().map(String::as_str));
    let leading = asked.chain(limited.iter().copied()).chain(headline_times(cells));
    let leading: Vec<&str> = leading.chain(["makespan"]).collect();
    let checks: [Check; 17] = [
        &stuck,
        &unmeasured,
        &overloaded,
        &|cell| idle(cell, |cause| cause == IdleCause::Cache),
        &unfinished,
        &short_warm_up,
        &unsettled,
        &|cell| patchy(cell, &leading),
        &|cell| goals.iter().find_map(|goal| counts_links(cell, "`best` ranks by", goal)),
        &|cell| results.show.first().and_then(|metric| limits_links(cell, "`show` leads with", metric)),
        &|cell| limited.iter().find_map(|metric| limits_links(cell, "a condition of `best` reads", metric)),
        &expects_of_links,
        &|cell| hides_late_reports(cell, &leading),
        &|cell| hides_failures(cell, &limited),
        &|cell| goals.iter().chain(&limited).find_map(|metric| bills_warm_up(cell, metric)),
        &|cell| goals.iter().chain(&limited).find_map(|metric| bills_idle_end(cell, metric)),
        &|cell| limited.iter().find_map(|metric| limits_unlike_units([cell, &cells[0]], metric)),
    ];
    // A reader goes on to use the winner, so a warning names it before any other cell.
    let winner = results.best.as_ref().and_then(|best| best.winner);
    let others = (0..cells.len()).filter(|&index| Some(index) != winner);
    let in_order: Vec<&Cell> = winner.into_iter().chain(others).map(|index| &cells[index]).collect();
    warnings.extend(checks.into_iter().filter_map(|check| once(in_order.iter().copied(), check)));
    warnings
}

/// What is worth knowing, and may well be intended.
pub(super) fn notes(results: &Results) -> Vec<String> {
    let idle = once(results.cells.iter(), &|cell| idle(cell, |cause| cause != IdleCause::Cache));
    idle.into_iter().chain((results.format == 1).then(|| CHANGED_SINCE_FORMAT_1.to_owned())).collect()
}

/// What a check finds in the first cell that it concerns, and how many more it does.
fn once<'a>(cells: impl ExactSizeIterator<Item = &'a Cell>, check: Check) -> Option<String> {
    let is_alone = cells.len() == 1;
    let mut found = cells.filter_map(|cell| Some((cell, check(cell)?)));
    let (first, text) = found.next()?;
    Some(match found.count() {
        _ if is_alone => text,
        0 => format!("in {}, {text}", first.title()),
        more => format!("in {}, {text} (likewise in {more} more)", first.title()),
    })
}

fn imprecise(results: &Results) -> Option<String> {
    let PrecisionReached { metric, wanted, reached } =
        results.precision.as_ref().filter(|_| results.not_run == 0)?;
    match reached {
        None => Some(format!(
            "no cell has an interval for `{metric}`, so its precision is unknown; name another metric in `of`"
        )),
        Some(reached) if reached > wanted => Some(format!(
            "`{metric}` is known only to within {:.2}% after {} replications, short of the precision that was asked \
             for; allow more with `replications: (within: ..., max: ...)`",
            100.0 * reached,
            results.replications
        )),
        Some(_) => None,
    }
}

fn misfit(results: &Results) -> Option<String> {
    let fit = results.fit().filter(|fit| !fit.fits && results.not_run == 0)?;
    Some(format!(
        "no settings in the searched ranges fit what was observed, so do not trust the predictions; the model \
         disagrees on `{}`",
        fit.disagreeing.join("`, `")
    ))
}

fn unmet(cell: &Cell, shortfall: &Shortfall) -> Option<String> {
    let (lacking, all) =
        (cell.runs.iter().filter(|run| run.shortfalls.contains(shortfall)).count(), cell.runs.len());
    let runs = if all == 1 { "the run".to_owned() } else { format!("{lacking} of {all} runs") };
    (lacking > 0)
        .then(|| format!("`{}` needs {}, which was missing in {runs}", shortfall.script, shortfall.need))
}

fn stuck(cell: &Cell) -> Option<String> {
    let (seed, cause) = cell.runs.iter().find_map(|run| Some((run.seed, run.stuck.as_ref()?)))?;
    Some(format!("the run with seed {seed} stopped with work that could never finish: {cause}"))
}

fn unmeasured(cell: &Cell) -> Option<String> {
    let is_hidden = |scope: &str| {
        let count = |state| Level::Workunits.count(&cell.metrics, scope, state);
        let has_done_any = cell.metrics.get(&format!("{scope}throughput")) > Some(0.0);
        let is_over = scope.is_empty() && cell.metrics.get("makespan").is_some();
        (has_done_any || is_over) && count("created") == count("unfinished")
    };
    if is_hidden("") {
        return Some("no workunit was measured: all that finished were created during `warmup`".to_owned());
    }
    let name = cell.workloads.iter().find(|name| is_hidden(&format!("workloads.{name}.")))?;
    Some(format!("no workunit of `{name}` was measured: all that finished were created during `warmup`"))
}

/// The cause for which most workers stood idle, of those that are `wanted`.
fn idle(cell: &Cell, wanted: fn(IdleCause) -> bool) -> Option<String> {
    let found = || cell.runs.iter().flat_map(|run| &run.symptoms.idle).filter(|(cause, _)| wanted(*cause));
    let causes: BTreeSet<IdleCause> = found().map(|(cause, _)| *cause).collect();
    let mean =
        |cause| found().filter(|it| it.0 == cause).map(|it| it.1).sum::<f64>() / cell.runs.len() as f64;
    let (cause, idle) =
        causes.into_iter().map(|it| (it, mean(it))).max_by(|one, other| one.1.total_cmp(&other.1))?;
    let workers = cell.metrics.get("population.joined")?;
    let decimals = usize::from(idle < 10.0);
    (idle >= MANY_IDLE * workers).then(|| {
        format!(
            "on average about {idle:.decimals$} of the {workers:.0} workers stood idle beside unsent work, because {}",
            cause.explanation()
        )
    })
}

/// Work that is merely in flight at the end of a long run is no cause for a warning.
fn unfinished(cell: &Cell) -> Option<String> {
    if stuck(cell).is_some() || overloaded(cell).is_some() {
        return None;
    }
    let level = if Level::Chains.applies(cell) { Level::Chains } else { Level::Workunits };
    let workloads = cell.workloads.iter().filter(|_| cell.workloads.len() > 1);
    let scopes = workloads.map(|name| (format!("workloads.{name}."), format!(" of `{name}`")));
    [Default::default()].into_iter().chain(scopes).find_map(|(scope, whose): (String, String)| {
        let share =
            level.count(&cell.metrics, &scope, "unfinished") / level.count(&cell.metrics, &scope, "created");
        let mean = |suffix| cell.metrics.get(&format!("{scope}{}{suffix}.mean", level.turnaround()));
        let hides_time =
            mean("").zip(mean("_floor")).is_some_and(|(mean, floor)| floor > mean * (1.0 + MUCH_HIDDEN_TIME));
        (share > MUCH_UNFINISHED && !is_in_flight(cell, &scope, level) || hides_time).then(|| {
            format!(
                "turnaround leaves out the {:.1}% of the {}{whose} that are unfinished{}; end arrivals with \
                 `arrivals_until`, or raise `duration`",
                100.0 * share,
                level.name(),
                if hides_time { ", and is too low, since they are already older than its mean" } else { "" }
            )
        })
    })
}

/// Early work that is clearly faster or slower than later work shifts the mean, which no interval allows for.
fn short_warm_up(cell: &Cell) -> Option<String> {
    if stuck(cell).is_some() || overloaded(cell).is_some() || unfinished(cell).is_some() {
        return None;
    }
    let estimate = |risk, values: Vec<Option<f64>>| Estimator::new(cell.runs.len(), risk).estimate(values);
    cell.workloads.iter().enumerate().find_map(|(workload, name)| {
        let means = || trends(cell, workload).map(|trend| trend.early_and_later_turnaround);
        let gap = estimate(WARM_UP_RISK, means().map(|it| it.map(|(early, later)| early - later)).collect())?;
        let later = estimate(RISK, means().map(|it| it.map(|(_, later)| later)).collect())?.mean;
        let half_width = cell.ci95.get(&format!("workloads.{name}.chain_turnaround.mean"))?;
        // The early work is a quarter of all. The later work is somewhat biased too, so this is the least.
        let bias = gap.mean.abs() / 4.0;
        (gap.excludes_zero() && bias > half_width / 2.0 && bias > NEGLIGIBLE_BIAS * later).then(|| {
            format!(
                "the warm-up is too short for the intervals: in the first quarter of the time measured, the \
                 turnaround of `{name}` is {:.0}% {} than later; raise `warmup` if you want its steady state",
                100.0 * gap.mean.abs() / later,
                if gap.mean < 0.0 { "lower" } else { "higher" }
            )
        })
    })
}

fn unsettled(cell: &Cell) -> Option<String> {
    let share =
        cell.metrics.get("unsettled").filter(|&share| share > MUCH_UNSETTLED && stuck(cell).is_none())?;
    let (least, most) = settling_range("waste", &cell.metrics)?.into_inner();
    let [share, least, most] = [share, least, most].map(|share| 100.0 * share);
    Some(format!(
        "`waste` is unsettled: {share:.0}% of the computing was still running or unjudged at the end, so it could \
         come to anything from {least:.0}% to {most:.0}%; end arrivals with `arrivals_until`, or raise `duration`"
    ))
}

fn patchy(cell: &Cell, leading: &[&str]) -> Option<String> {
    let mut missing = leading.iter().filter(|name| cell.metrics.get(name).is_none());
    let name = missing.find(|name| cell.runs.iter().any(|run| run.metrics.get(name).is_some()))?;
    Some(format!("only some runs have `{name}`, so it has no mean; `--format csv` shows each run"))
}

/// Shorter links always look faster, and are more.
fn counts_links(cell: &Cell, subject: &str, name: &str) -> Option<String> {
    let metric = cell.metrics.describe(name)?;
    let is_of_links =
        metric.over() == Over::Finished(Level::Workunits) || metric.path.contains(&"workunits".into());
    let created = |level: Level| level.count(&cell.metrics, &metric.scope(), "created");
    let has_links = Level::Chains.applies(cell)
        && (created(Level::Chains) != created(Level::Workunits) || metric.path[0] == "workers");
    (is_of_links && has_links).then(|| {
        format!(
            "{subject} `{name}`, which counts each link of a chain by itself; `chain_turnaround`, `chains` \
             and `throughput` count whole chains"
        )
    })
}

/// A count that is zero, or that is the same for chains, misleads nobody.
fn limits_links(cell: &Cell, subject: &str, metric: &str) -> Option<String> {
    let value = cell.metrics.get(metric);
    let of_chains = metric
        .rsplit_once("workunits.")
        .and_then(|(scope, state)| cell.metrics.get(&format!("{scope}chains.{state}")));
    counts_links(cell, subject, metric).filter(|_| value != Some(0.0) && value != of_chains)
}

/// A scenario whose expectations read the like metric of chains too knows the difference.
fn expects_of_links(cell: &Cell) -> Option<String> {
    let read = || cell.expectations.iter().flat_map(Expectation::metrics);
    let has_counterpart = |name: &str| {
        let of_chains = if name.contains("workunits.") { "chains." } else { "chain_turnaround." };
        read().any(|other| other.contains(of_chains))
    };
    read().filter(|name| !has_counterpart(name)).find_map(|name| limits_links(cell, "`expect` reads", name))
}

/// A late report takes a task out of `tasks.timed_out`, so that is no count of missed deadlines.
fn hides_late_reports(cell: &Cell, leading: &[&str]) -> Option<String> {
    let expected = cell.expectations.iter().flat_map(Expectation::metrics);
    let read = || leading.iter().copied().chain(expected.clone());
    let name = read().find(|name| name.ends_with("tasks.timed_out"))?;
    let has_late = cell.metrics.get("missed_deadlines") > cell.metrics.get("tasks.timed_out");
    (has_late && !read().any(|name| name.ends_with("missed_deadlines"))).then(|| {
        format!("`{name}` leaves out the tasks that were reported after their deadline; `missed_deadlines` counts them too")
    })
}

/// A limit on a time is the easier to meet for work that was given up, even if every cell gives up as much.
fn hides_failures(cell: &Cell, limited: &[&str]) -> Option<String> {
    let expected = cell.expectations.iter().flat_map(Expectation::metrics);
    let read = || limited.iter().copied().chain(expected.clone());
    if read().any(|name| [".failed", ".done", ".killed"].iter().any(|state| name.ends_with(state))) {
        return None;
    }
    read().find_map(|name| {
        let metric = cell.metrics.describe(name).filter(|it| matches!(it.over(), Over::Finished(_) | Over::Completion(_)))?;
        let count = |state| Level::Chains.count(&cell.metrics, &metric.scope(), state);
        let share = count("failed") / count("created");
        let tolerated = match metric.path.last().map(String::as_str) {
            Some("max") => 0.0,
            Some(figure) if let Some(it) = Percentile::named(figure) => it.tolerance(MUCH_FAILED),
            _ => MUCH_FAILED,
        };
        (share > tolerated).then(|| {
            format!(
                "a condition reads `{name}`, which says nothing of the {:.1}% of the work that failed; add one on \
                 `chains.failed`",
                100.0 * share
            )
        })
    })
}

/// How much of a backlog is billed depends on how much of it was done during the warm-up.
fn bills_warm_up(cell: &Cell, name: &str) -> Option<String> {
    let share = inherited_share(cell);
    (cell.metrics.describe(name)?.over() == Over::Period && share > MUCH_UNFINISHED).then(|| {
        format!(
            "`{name}` covers only the time after `warmup`, and {:.0}% of the work done then was left over from it; \
             remove `warmup` to cover all of a job",
            100.0 * share
        )
    })
}

/// Workers cost as much after the work is done, if `duration` keeps the run going.
fn bills_idle_end(cell: &Cell, name: &str) -> Option<String> {
    let share = 1.0 - cell.metrics.get("makespan")? / cell.metrics.get("end")?;
    let is_billed_to_end = cell.runs.iter().all(|run| run.symptoms.has_duration);
    (cell.metrics.describe(name)?.over() == Over::Period && is_billed_to_end && share > MUCH_UNFINISHED).then(|| {
        format!(
            "`{name}` goes on until `duration`, though the work was done with {:.0}% of the run left; remove \
             `duration` for the bill of the work alone",
            100.0 * share
        )
    })
}

/// One limit on throughput asks for different amounts of work of cells whose workunits differ in size.
fn limits_unlike_units([cell, first]: [&Cell; 2], metric: &str) -> Option<String> {
    let is_unlike = || larger_units(metric, cell, first).or(larger_units(metric, first, cell)).is_some();
    (metric.ends_with("throughput") && is_unlike()).then(|| {
        format!(
            "a condition of `best` reads `{metric}`, which counts units of work of another size than in {}; set a \
             limit on `makespan` or `cpu.useful` instead",
            first.title()
        )
    })
}

//! Text for what an experiment adds to single runs: a table of cells, verdicts, the best cell and
//! expectations.

use indexmap::IndexSet;

use super::format::{self, Scale, counted, percent, printable};
use super::table::Table;
use crate::experiment::{
    Best, Cell, Comparison, Expectation, Level, Results, Unit, Verdict, headline_times, left_out,
};

/// These follow the headline times.
const COLUMNS: [&str; 3] = ["throughput", "waste", "workunits.unfinished"];
/// In place of `throughput` and `waste`, which a batch scheduler hardly moves.
const QUEUE_COLUMNS: [&str; 4] = ["wait.mean", "slowdown.mean", "utilisation", "workunits.unfinished"];
/// Shown if some cell has any.
const OCCASIONAL_COLUMNS: [&str; 5] =
    ["workunits.failed", "workunits.surplus", "batches.failed", "workunits.wrong", "makespan"];
/// How many cells a sentence names before it counts the rest.
const MAX_NAMED_CELLS: usize = 8;
/// A difference in left-out work that a verdict mentions even where it stands.
const NOTABLE_SHARE: f64 = 0.01;

/// For a single cell, whose own report comes first, this is only `best` and the expectations.
pub fn render(results: &Results) -> String {
    let lines = |lines: Vec<String>| lines.iter().map(|line| printable(line) + "\n").collect::<String>();
    let sections = [
        if results.cells.len() > 1 { table(results) } else { String::new() },
        lines(results.comparisons.iter().map(|comparison| sentence(results, comparison)).collect()),
        lines(results.best.iter().flat_map(|best| best_sentences(results, best)).collect()),
        lines(expectations(results)),
    ];
    sections.into_iter().filter(|section| !section.is_empty()).collect::<Vec<_>>().join("\n")
}

/// The metrics worth a column, each with one scale for all cells.
pub(super) fn columns(results: &Results) -> Vec<(&str, Scale)> {
    let cells = &results.cells;
    let values = |metric| cells.iter().filter_map(move |cell| cell.metrics.get(metric));
    let occasional = OCCASIONAL_COLUMNS.into_iter().filter(|metric| values(metric).any(|value| value > 0.0));
    let has_chains = Level::Chains.applies_to_any(cells);
    let failed_chains =
        Some("chains.failed").filter(|metric| has_chains && values(metric).any(|value| value > 0.0));
    let goal = results.best.iter().map(|best| best.metric.as_str());
    let usual = if cells.iter().any(|cell| cell.has_batch_jobs) { &QUEUE_COLUMNS[..] } else { &COLUMNS };
    let metrics: IndexSet<&str> = goal
        .chain(headline_times(cells))
        // Shorter links multiply the workunits done without getting any more work done.
        .chain(usual.iter().copied().filter(|&metric| !has_chains || metric != "throughput"))
        .chain(failed_chains)
        .chain(occasional)
        .collect();
    metrics.into_iter().map(|name| (name, Scale::covering(unit(results, name), values(name)))).collect()
}

/// The headings of the columns that name a cell.
pub(super) fn labels(cell: &Cell) -> Vec<&str> {
    let variant = cell.variant.iter().map(|_| "variant");
    ["cell"].into_iter().chain(variant).chain(cell.settings.iter().map(|it| it.path.as_str())).collect()
}

/// What stands under a cell's labels, and then under these columns.
pub(super) fn row(cell: &Cell, columns: &[(&str, Scale)]) -> Vec<String> {
    let settings = cell.settings.iter().map(|setting| setting.text());
    let figures =
        columns.iter().map(|(name, scale)| scale.digits(cell.metrics.get(name), cell.ci95.get(name)));
    [cell.number.to_string()].into_iter().chain(cell.variant.clone()).chain(settings).chain(figures).collect()
}

fn table(results: &Results) -> String {
    let (labels, columns) = (labels(&results.cells[0]), columns(results));
    let mut table = Table::new(0..labels.len());
    let headings = columns.iter().map(|(name, _)| name.trim_start_matches("workunits."));
    table.row(labels.iter().copied().chain(headings).map(str::to_owned));
    let symbols = columns.iter().map(|(_, scale)| scale.symbol);
    table.row(labels.iter().map(|_| "").chain(symbols).map(str::to_owned));
    results.cells.iter().for_each(|cell| table.row(row(cell, &columns)));
    format!("{}\n\n{}", heading(results), table.render())
}

pub(super) fn heading(results: &Results) -> String {
    let cells = &results.cells;
    let mut heading =
        format!("{}, {} each", counted(cells.len(), "cell"), counted(results.replications, "run"));
    if !results.failures.is_empty() {
        heading += &format!(" ({} failed)", counted(results.failures.len(), "run"));
    }
    if results.not_run > 0 {
        heading += &format!(" (stopped with {} still to do)", counted(results.not_run, "run"));
    }
    heading += &format!(", seed {}", results.seed);
    if results.replications > 1 {
        heading += "; means with 95% intervals";
    }
    if cells.iter().any(|cell| cell.oracle) {
        heading += "; with an oracle";
    }
    heading
}

fn unit(results: &Results, metric: &str) -> Unit {
    results.cells.iter().find_map(|cell| cell.metrics.unit(metric)).unwrap_or(Unit::Number)
}

/// A comparison's verdict in words.
pub fn sentence(results: &Results, comparison: &Comparison) -> String {
    let (cell, baseline) = (&results.cells[comparison.cell], &results.cells[comparison.baseline]);
    let [name, baseline_name] = [cell, baseline].map(|cell| cell.variant.as_deref().unwrap_or_default());
    let difference = &comparison.differences[0];
    let metric = &difference.metric;
    let size = |mean| format::estimate(difference.unit, mean, difference.ci95);
    let [(level, ours), (_, theirs)] = [cell, baseline].map(|cell| left_out(metric, &cell.metrics));
    let [ours, theirs] = [ours, theirs].map(Option::unwrap_or_default);
    let has_surplus = [cell, baseline].iter().any(|cell| level.count(&cell.metrics, "", "surplus") > 0.0);
    let states = if has_surplus { "unfinished, failed or surplus" } else { "unfinished or failed" };
    let shares = format!("{} of {} {states}, against {}", percent(ours), level.name(), percent(theirs));

    let finding = match comparison.verdict {
        Verdict::Lower | Verdict::Higher => {
            let direction = if comparison.verdict == Verdict::Lower { "lower" } else { "higher" };
            let relative = match (difference.mean, baseline.metrics.get(metric)) {
                (Some(mean), Some(base)) if base > 0.0 => format!(" ({})", percent(mean.abs() / base)),
                _ => String::new(),
            };
            let aside = if (ours - theirs).abs() > NOTABLE_SHARE {
                format!(", with {shares}")
            } else {
                String::new()
            };
            format!("{metric} is {direction} by {}{relative}{aside}", size(difference.mean.map(f64::abs)))
        }
        Verdict::NoClearDifference => format!("no clear difference in {metric} ({})", size(difference.mean)),
        Verdict::CannotBeRanked => {
            let ages = [cell, baseline].map(|cell| cell.metrics.get("unfinished_age.mean"));
            let ages = match ages.map(|age| age.map(|age| format::value(Unit::Seconds, Some(age)))) {
                [Some(ours), Some(theirs)] if level == Level::Workunits => {
                    format!("; the unfinished are {ours} old on average, against {theirs}")
                }
                _ => String::new(),
            };
            format!("cannot be ranked by {metric}, which counts only finished work ({shares}{ages})")
        }
        Verdict::Unknown if cell.runs.len().min(baseline.runs.len()) < results.replications => {
            "not compared, since a run failed".to_owned()
        }
        Verdict::Unknown if difference.mean.is_none() => format!("not compared, since {metric} lacks data"),
        Verdict::Unknown => format!(
            "{metric} differs by {}, but one run cannot tell that from chance; raise `replications`",
            size(difference.mean)
        ),
    };
    let settings: Vec<String> = cell.settings.iter().map(ToString::to_string).collect();
    let point = if settings.is_empty() { String::new() } else { format!(" at {}", settings.join(", ")) };
    format!("{name} against {baseline_name}{point}: {finding}.")
}

/// The outcome of `best` in words.
pub fn best_sentences(results: &Results, best: &Best) -> Vec<String> {
    let (metric, unit) = (&best.metric, unit(results, &best.metric));
    let mut goal = format!("{} {metric}", if best.maximise { "Highest" } else { "Lowest" });
    if !best.conditions.is_empty() {
        goal += &format!(" with {}", best.conditions.join(" and "));
    }
    let mut sentences = vec![match best.winner {
        Some(winner) => {
            let cell = &results.cells[winner];
            let value = format::estimate(unit, cell.metrics.get(metric), cell.ci95.get(metric));
            format!("{goal}: {}, at {value}.", named(results, &[winner]))
        }
        None if best.unranked.is_empty() => format!("{goal}: no cell qualifies."),
        None => format!("{goal}: no cell can be named."),
    }];
    if !best.ties.is_empty() {
        sentences.push(format!(
            "Not clearly worse, allowing for many comparisons: {}.",
            named(results, &best.ties)
        ));
    }
    if !best.unranked.is_empty() {
        let cells = named(results, &best.unranked);
        sentences
            .push(format!("These cannot be ranked, since unfinished or failed work flatters them: {cells}."));
    }
    if !results.failures.is_empty() {
        sentences.push("Cells with a failed run were not considered.".to_owned());
    }
    if let Some(confirmation) = &best.confirmation {
        let value = format::estimate(unit, confirmation.mean, confirmation.ci95);
        let runs = counted(results.replications, "run");
        sentences.push(if confirmation.holds {
            format!("Confirmed on fresh seeds: {value} in {runs}.")
        } else {
            format!("Not confirmed on fresh seeds ({value} in {runs}): it fails a condition or loses to the runner-up.")
        });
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
    let cells = indices.iter().take(MAX_NAMED_CELLS).map(|&index| results.cells[index].title());
    let rest = indices.len().checked_sub(MAX_NAMED_CELLS).filter(|&rest| rest > 0);
    cells.chain(rest.map(|rest| format!("and {rest} more"))).collect::<Vec<_>>().join(", ")
}

pub(super) fn expectations(results: &Results) -> Vec<String> {
    let line = |cell: &Cell, expectation: &Expectation| {
        let outcome = if expectation.passed { "ok    " } else { "FAILED" };
        let place = if results.cells.len() > 1 { format!("  in {}", cell.title()) } else { String::new() };
        format!("{outcome}  {}  [{}]{place}", expectation.expression, observed(cell, expectation))
    };
    let all = results.cells.iter().flat_map(|cell| cell.expectations.iter().map(move |it| (cell, it)));
    let mut lines: Vec<String> = all.clone().map(|(cell, expectation)| line(cell, expectation)).collect();
    if !lines.is_empty() {
        let met = all.filter(|(_, expectation)| expectation.passed).count();
        lines.insert(0, format!("Expectations: {met} of {} met", lines.len()));
    }
    lines
}

/// The values that an expectation read. A failure has them exactly, lest rounding hide its cause.
pub fn observed(cell: &Cell, expectation: &Expectation) -> String {
    let values = expectation.observed.iter().filter_map(|(name, value)| {
        let Some(value) = *value else {
            return expectation.error.is_none().then(|| format!("`{name}` has no data"));
        };
        let unit = cell.metrics.unit(name).unwrap_or(Unit::Number);
        let rounded = format::estimate(unit, Some(value), cell.ci95.get(name));
        let is_exact_enough = expectation.passed || rounded.replace(',', "") == value.to_string();
        Some(if is_exact_enough {
            format!("{name} = {rounded}")
        } else {
            format!("{name} = {value} ({rounded})")
        })
    });
    values.chain(expectation.error.clone()).collect::<Vec<_>>().join(", ")
}
